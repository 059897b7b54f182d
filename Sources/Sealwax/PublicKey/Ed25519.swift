internal import CSealwaxSodium

/// A key pair for RFC 8032's signatures. It checks every length that C takes on trust.
struct Ed25519: Sendable {
    static var publicKeySize: Int { 32 }
    static var signatureSize: Int { 64 }

    let publicKey: [UInt8]
    /// libsodium's form: the seed, and then the public key.
    private let privateKey: SecretBytes

    init(seed: SecretBytes) {
        precondition(seed.count == SecretKey.size)
        Sodium.start()
        var publicKey = [UInt8](repeating: 0, count: Self.publicKeySize)
        privateKey = SecretBytes(count: seed.count + publicKey.count) { privateKey in
            _ = seed.withBytes { crypto_sign_ed25519_seed_keypair(&publicKey, privateKey.pointer, $0.pointer) }
        }
        self.publicKey = publicKey
    }

    func sign(_ message: [UInt8]) -> [UInt8] {
        [UInt8](count: Self.signatureSize) { signature in
            _ = privateKey.withBytes {
                crypto_sign_ed25519_detached(signature.pointer, nil, message, UInt64(message.count), $0.pointer)
            }
        }
    }

    static func verify(_ signature: [UInt8], of message: [UInt8], by publicKey: [UInt8]) -> Bool {
        signature.count == signatureSize && publicKey.count == publicKeySize
            && crypto_sign_ed25519_verify_detached(signature, message, UInt64(message.count), publicKey) == 0
    }
}
