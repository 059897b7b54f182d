internal import CSealwaxSodium

enum Argon2id {
    static let saltSize: Int = 16

    static func key(from passphrase: SecretBytes, under header: PassphraseHeader) throws -> SecretKey {
        precondition(header.salt.count == saltSize)
        let cost = header.cost
        try Platform.requireMemory(kibibytes: cost.memoryKiB)
        Sodium.start()
        return try SecretKey { key in
            try passphrase.withBytes { passphrase in
                guard let memory = Int(exactly: UInt64(cost.memoryKiB) * 1024),
                    crypto_pwhash_argon2id(
                        key.pointer, UInt64(key.count), passphrase.characters, UInt64(passphrase.count), header.salt,
                        UInt64(cost.passes), memory, crypto_pwhash_argon2id_alg_argon2id13()) == 0
                else {
                    let message = "Argon2id could not get \(cost.memoryKiB) KiB of memory. Free some, then try again."
                    throw SealwaxError(.systemFailure, message)
                }
            }
        }
    }
}
