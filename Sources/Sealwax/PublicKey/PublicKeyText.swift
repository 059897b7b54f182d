/// How a public key is written: a prefix, and then in base64url its algorithm's number, its bytes and a checksum.
struct PublicKeyText: Sendable {
    /// TLS's number for it, which no KEM has.
    static let ed25519: UInt16 = 0x0807
    static let sender: PublicKeyText = PublicKeyText(
        prefix: "sealwax-sender-", owner: "sender", sizes: [ed25519: Ed25519.publicKeySize])
    static let recipient: PublicKeyText = PublicKeyText(
        prefix: "sealwax-public-", owner: "recipient",
        sizes: Dictionary(uniqueKeysWithValues: KEM.allCases.map { ($0.rawValue, $0.publicKeySize) }))

    private static let checksumSize: Int = 4

    private let prefix: String
    private let owner: String
    /// The size of a key, for each algorithm that this release knows.
    private let sizes: [UInt16: Int]

    func encode(_ key: [UInt8], algorithm: UInt16) -> String {
        let named = algorithm.withBigEndianBytes(Array.init) + key
        return prefix + Base64URL.encode(named + Recipient.id(of: named).bytes.prefix(Self.checksumSize))
    }

    func decode(_ text: String) throws -> (algorithm: UInt16, key: [UInt8]) {
        try text.withUTF8Bytes { text in
            try PastedText.withoutBlanks(text) { text in
                guard let found = key(in: text) else { throw SealwaxError(.invalidArgument, fault(in: text)) }
                if sizes[found.algorithm] != nil { return found }
                let number = Hex.encode(found.algorithm.withBigEndianBytes(Array.init))
                throw SealwaxError.fromLaterRelease("The public key is of kind 0x\(number)")
            }
        }
    }

    /// Nil unless the text is one key and nothing else, with a good checksum.
    private func key(in text: RawBytes) -> (algorithm: UInt16, key: [UInt8])? {
        guard text.starts(with: prefix.utf8), let payload = Base64URL.decode(text.part(from: prefix.utf8.count)),
            payload.count >= 2 + Self.checksumSize
        else { return nil }
        let algorithm: UInt16 = payload.withUnsafeBytes { $0.bigEndian(at: 0) }
        let key = Array(payload.dropFirst(2).dropLast(Self.checksumSize))
        if let size = sizes[algorithm], size != key.count { return nil }
        return text.elementsEqual(encode(key, algorithm: algorithm).utf8) ? (algorithm, key) : nil
    }

    /// The cause and the next step. It never quotes the text.
    private func fault(in text: RawBytes) -> String {
        if PastedText.isKeyringFile(text) {
            return "The text is a keyring file, not a public key. Ask its owner for the public key."
        }
        if text.has(SecretKey.textPrefix) {
            return "The text is a secret key, not a public one. Keep it secret, and use its public key instead."
        }
        if let other = [Self.sender, Self.recipient].first(where: { text.has($0.prefix) }), !text.has(prefix) {
            return "The text is a \(other.owner)'s public key, not a \(owner)'s. Ask for the one that starts \(prefix)."
        }
        let fault =
            switch text.count(of: prefix) {
            case 0: text.isEmpty ? "is empty" : "does not start with \(prefix), as a \(owner)'s public key does"
            case 2...: "has several public keys"
            case _ where !text.starts(with: prefix.utf8): "has a quotation mark or other text before the public key"
            default: "fails its checksum: a character is wrong or missing, or there is other text after the public key"
            }
        return "The text \(fault). Give one \(owner)'s public key, whole and alone."
    }
}
