internal import CSealwaxSodium

/// The state of libsodium itself.
enum Sodium {
    /// Must come before anything that depends on the processor or the generator.
    static func start() { _ = isStarted }

    /// Its AES-GCM has no software path and does not check the processor: without this, it dies of SIGILL.
    static let hasAESGCM: Bool = isStarted && crypto_aead_aes256gcm_is_available() == 1

    /// Newer versions want AVX as well, so this can hold where `hasAESGCM` does not.
    static let seesAESInstructions: Bool =
        hasAESGCM || (sodium_runtime_has_aesni() == 1 && sodium_runtime_has_pclmul() == 1)

    static var seesAVX2: Bool { isStarted && sodium_runtime_has_avx2() == 1 }

    static var version: String { String(cString: sodium_version_string()) }
    static var headerVersion: String { SODIUM_VERSION_STRING }

    /// Compares in constant time, and faster than the function for any length.
    @inline(__always)
    static func tagsMatch(_ first: RawBytes, _ second: RawBytes) -> Bool {
        precondition(first.count == CipherSuite.tagSize && second.count == CipherSuite.tagSize)
        return crypto_verify_16(first.pointer, second.pointer) == 0
    }

    private static let isStarted: Bool = {
        let status = sodium_init()
        precondition(status >= 0, "libsodium could not start, so nothing can be sealed safely.")
        return true
    }()
}

/// Both ciphers through libsodium.
struct SodiumEngine: Engine {
    static var library: (name: CipherEngine, version: String)? { (.libsodium, Sodium.version) }
    static var scheduleSize: Int { MemoryLayout<crypto_aead_aes256gcm_state>.size }
    static var hasAESHardware: Bool { Sodium.hasAESGCM }

    static func canRun(_ algorithm: CipherSuite.Algorithm) -> Bool {
        // This also starts libsodium, which then picks its fastest ChaCha20.
        Sodium.hasAESGCM || algorithm == .chaCha20Poly1305
    }

    @inline(__always)
    func run(_ call: CipherCall, key: CipherKey) -> Bool {
        let (input, output, count) = (call.input.pointer, call.output.pointer, UInt64(call.input.count))
        let (extra, extraCount) = (call.associatedData.pointer, UInt64(call.associatedData.count))
        let (nonce, tag) = (call.nonce.pointer, call.tag.pointer)
        if key.algorithm == .chaCha20Poly1305 {
            return key.withBytes { key in
                call.isSealing
                    ? crypto_aead_chacha20poly1305_ietf_encrypt_detached(
                        output, tag, nil, input, count, extra, extraCount, nil, nonce, key.pointer) == 0
                    : crypto_aead_chacha20poly1305_ietf_decrypt_detached(
                        output, nil, input, count, tag, extra, extraCount, nonce, key.pointer) == 0
            }
        }
        return key.withSchedule(of: .sodium, alignment: 16) { state, key in
            precondition(Sodium.hasAESGCM, "Cipher checks this as it takes a key.")
            crypto_aead_aes256gcm_beforenm(state, key.pointer)
        } body: { state in
            call.isSealing
                ? crypto_aead_aes256gcm_encrypt_detached_afternm(
                    output, tag, nil, input, count, extra, extraCount, nil, nonce, state) == 0
                : crypto_aead_aes256gcm_decrypt_detached_afternm(
                    output, nil, input, count, tag, extra, extraCount, nonce, state) == 0
        }
    }
}
