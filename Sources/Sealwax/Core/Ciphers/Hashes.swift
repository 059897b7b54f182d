internal import CSealwaxSodium

#if OpenSSL
    internal import CSealwaxOpenSSL
#endif

enum SHA256 {
    static let size: Int = 32

    /// Hashes the parts, joined.
    static func hash(_ parts: RawBytes..., into digest: MutableRawBytes) {
        precondition(digest.count == size)
        var state = crypto_hash_sha256_state()
        crypto_hash_sha256_init(&state)
        for part in parts { crypto_hash_sha256_update(&state, part.pointer, UInt64(part.count)) }
        crypto_hash_sha256_final(&state, digest.pointer)
    }

    /// For bytes that are no secret.
    static func digest(of bytes: [UInt8]) -> [UInt8] {
        [UInt8](count: size) { digest in bytes.withUnsafeBytes { hash($0, into: digest) } }
    }
}

/// HMAC-SHA256 under one key. It keeps the hashed key blocks, which halves the cost of a short message.
///
/// OpenSSL's SHA-256 uses the processor's instructions, which libsodium's and IPsecMB 1.3's do not.
struct HMACSHA256: Sendable {
    #if OpenSSL
        private typealias State = sealwax_hmac_state
    #else
        private typealias State = crypto_auth_hmacsha256_state
    #endif

    private let keyed: SecretBytes

    init(key: RawBytes) {
        keyed = SecretBytes(count: MemoryLayout<State>.size) { state in
            #if OpenSSL
                sealwax_hmac_init(state.bound(to: State.self), key.pointer, key.count)
                // Without SHA instructions, OpenSSL leaves a schedule on the stack from which the key can be worked out.
                sodium_stackzero(1024)
            #else
                crypto_auth_hmacsha256_init(state.bound(to: State.self), key.pointer, key.count)
            #endif
        }
    }

    /// Authenticates the parts that `message` feeds in, and writes the first `output.count` bytes of the code.
    @inline(__always)
    func authenticate(into output: MutableRawBytes, message: (_ feed: (RawBytes) -> Void) -> Void) {
        withScratch(MemoryLayout<State>.size + SHA256.size) { scratch in
            keyed.withBytes { scratch.put($0) }
            let state = scratch.bound(to: State.self)
            let code = scratch.part(from: MemoryLayout<State>.size)
            #if OpenSSL
                message { sealwax_hmac_update(state, $0.pointer, $0.count) }
                sealwax_hmac_final(state, code.pointer)
            #else
                message { crypto_auth_hmacsha256_update(state, $0.pointer, UInt64($0.count)) }
                crypto_auth_hmacsha256_final(state, code.pointer)
            #endif
            output.put(code.readOnly.part(at: 0, count: output.count))
        }
    }
}

enum BLAKE2b256 {
    /// Hashes the parts that `message` feeds in, and writes the first `output.count` bytes of the digest.
    static func hash(key: RawBytes, into output: MutableRawBytes, message: (_ feed: (RawBytes) -> Void) -> Void) {
        let size = 32
        let alignment = 64
        Sodium.start()
        withScratch(size + alignment + crypto_generichash_blake2b_statebytes()) { scratch in
            // The state needs more alignment than Swift gives a type or the stack.
            let address = Int(bitPattern: scratch.pointer + size)
            let state = OpaquePointer(scratch.pointer + size + (0 &- address) & (alignment - 1))
            crypto_generichash_blake2b_init(state, key.pointer, key.count, size)
            message { crypto_generichash_blake2b_update(state, $0.pointer, UInt64($0.count)) }
            crypto_generichash_blake2b_final(state, scratch.pointer, size)
            output.put(scratch.readOnly.part(at: 0, count: size).part(at: 0, count: output.count))
        }
    }
}
