#if OpenSSL
    internal import CSealwaxOpenSSL

    /// Both ciphers through libcrypto. Setting up a context costs more than sealing 1 KiB, so it is kept.
    ///
    /// It serves one thread and calls nothing back, so Swift's checks of exclusive access would only cost time.
    /// The thread's queue of errors belongs to the program, so each call leaves it as it was, even after a bad tag.
    final class OpenSSLEngine: Engine {
        @exclusivity(unchecked) private var context: OpaquePointer?
        @exclusivity(unchecked) private var contextAlgorithm: CipherSuite.Algorithm?
        @exclusivity(unchecked) private var hasKey: Bool = false

        // libcrypto wipes a context as it frees it.
        deinit { EVP_CIPHER_CTX_free(context) }

        static var library: (name: CipherEngine, version: String)? {
            (.openSSL, String(cString: OpenSSL_version(OPENSSL_VERSION_STRING)))
        }
        static var scheduleSize: Int { 0 }
        static var hasAESHardware: Bool {
            canRun(.aes256GCM) && (Sodium.seesAESInstructions || sealwax_has_arm_aes() == 1)
        }

        static func canRun(_ algorithm: CipherSuite.Algorithm) -> Bool { implementation(of: algorithm) != nil }

        @inline(__always)
        static func wins(_ algorithm: CipherSuite.Algorithm, size: Int) -> Bool {
            (size >= breakEvenSize || !SodiumEngine.canRun(algorithm)) && canRun(algorithm)
        }

        /// The key is scheduled at the first call that needs it, since short messages never come here.
        func forgetKey() { hasKey = false }

        @inline(__always)
        func run(_ call: CipherCall, key: CipherKey) throws -> Bool {
            ERR_set_mark()
            defer { ERR_pop_to_mark() }
            try start(call, key: key)
            var length: Int32 = 0
            let extra = call.associatedData
            let input = call.input
            if !extra.isEmpty { try check(EVP_CipherUpdate(context, nil, &length, extra.pointer, Int32(extra.count))) }
            if !input.isEmpty {
                try check(EVP_CipherUpdate(context, call.output.pointer, &length, input.pointer, Int32(input.count)))
            }
            guard call.isSealing else {
                try check(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, Int32(call.tag.count), call.tag.pointer))
                return EVP_CipherFinal_ex(context, call.output.pointer, &length) == 1
            }
            try check(EVP_CipherFinal_ex(context, call.tag.pointer, &length))
            try check(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, Int32(call.tag.count), call.tag.pointer))
            return true
        }

        @inline(__always)
        private func start(_ call: CipherCall, key: CipherKey) throws {
            if context == nil { context = EVP_CIPHER_CTX_new() }
            guard let context else { return try check(0) }
            let algorithm = key.algorithm
            let cipher: OpaquePointer? = contextAlgorithm == algorithm ? nil : Self.implementation(of: algorithm)
            try key.withBytes { key in
                let newKey: UnsafePointer<UInt8>? = hasKey ? nil : key.pointer
                try check(EVP_CipherInit_ex2(context, cipher, newKey, call.nonce.pointer, call.isSealing ? 1 : 0, nil))
            }
            contextAlgorithm = algorithm
            hasKey = true
        }

        @inline(__always)
        private func check(_ status: Int32) throws {
            if status != 1 { throw failure() }
        }

        private func failure() -> SealwaxError {
            contextAlgorithm = nil
            hasKey = false
            let reason =
                ERR_reason_error_string(ERR_peek_last_error()).map(String.init(cString:)) ?? "no memory"
            return SealwaxError(.systemFailure, "OpenSSL failed: \(reason). Check its configuration and free memory.")
        }

        /// Below this many bytes libsodium is faster, since each libcrypto call has a fixed cost.
        private static let breakEvenSize: Int = OPENSSL_version_major() >= 4 ? 192 : 640

        // Fetched once, immutable, and kept for the life of the process.
        private nonisolated(unsafe) static let aes: OpaquePointer? = fetch("AES-256-GCM")
        private nonisolated(unsafe) static let chaCha: OpaquePointer? = fetch("ChaCha20-Poly1305")

        private static func implementation(of algorithm: CipherSuite.Algorithm) -> OpaquePointer? {
            algorithm == .aes256GCM ? aes : chaCha
        }

        private static func fetch(_ name: String) -> OpaquePointer? {
            ERR_set_mark()
            defer { ERR_pop_to_mark() }
            return EVP_CIPHER_fetch(nil, name, nil)
        }
    }
#else
    typealias OpenSSLEngine = AbsentEngine
#endif
