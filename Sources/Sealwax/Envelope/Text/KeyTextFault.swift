/// What was found where a key should be, and the next step. It gives the size or the shape, never the content.
enum KeyTextFault {
    private static let advice: String = "Copy the key's exported text again; for a password, use Passphrase."

    /// For text, without the white space around it, that is not a key.
    static func describe(text: RawBytes) -> String {
        if PastedText.isKeyringFile(text) {
            return "is a keyring file, not a key. Unlock it as a KeyringFile, with the secret of one of its slots."
        }
        if text.starts(with: "-----BEGIN".utf8) { return "is a PEM or armored block, not a symmetric key. \(advice)" }
        if text.split(separator: UInt8(ascii: "-")).map(\.count) == [6, 6, 6, 6, 6, 6] {
            return "is a recovery code, not a key. Read it as a RecoveryCode, which unlocks a keyring file."
        }
        let keys = text.split { !$0.isBase64Digit }.count { SecretKey(exactly: RawBytes(rebasing: $0)) != nil }
        return switch keys {
        case 0: "\(shape(of: text)). \(advice)"
        case 1: "has quotation marks, NAME=, a comment or other text beside the key. Remove all but the key itself."
        default: "has more than one line or word, with \(keys) keys. Give one key alone."
        }
    }

    /// For a file that is too large or is not text, of which these are the first bytes.
    static func describe(file bytes: RawBytes) -> String {
        if PastedText.isKeyringFile(bytes) { return describe(text: bytes) }
        if Prefix.isKnown(bytes) { return "is sealed data, not a key. Give the key that sealed it." }
        if bytes.count > SecretKey.maximumFileSize { return "is too large for a key. \(advice)" }
        return "holds \(bytes.count) raw bytes, and a raw key has 32, with no line feed after them. \(advice)"
    }

    private static func shape(of text: RawBytes) -> String {
        if text.isEmpty { return "is empty" }
        if text.has("sealwax-public-") || text.has("sealwax-sender-") { return "is a public key, not a secret one" }
        if text.has(SecretKey.textPrefix) { return "fails the key's checksum: a character is wrong, missing or added" }
        for prefix in ["0x", "\\x"] where text.starts(with: prefix.utf8) && text.dropFirst(2).allSatisfy(\.isHexDigit) {
            return "starts with \(prefix), which is not part of a key"
        }
        return encoding(of: text) ?? "is not a key, nor 32 bytes in hex or base64 on one line"
    }

    /// Shorter text is more likely a password, whose length should stay out of logs.
    private static func encoding(of text: RawBytes) -> String? {
        guard (22...SecretKey.maximumFileSize).contains(text.count) else { return nil }
        if text.allSatisfy(\.isHexDigit) { return "has \(text.count) hex digits, and a key has 64" }
        // It may be wrapped, as the `base64` command does.
        let digits = text.lazy.filter { !"=\r\n".utf8.contains($0) }
        return SecretBytes(count: digits.count * 3 / 4).withMutableBytes { decoded in
            guard Base64URL.decode(eitherAlphabet: digits, into: decoded) else { return nil }
            if SecretKey(exactly: PastedText.trimmed(decoded.readOnly)) != nil {
                return "is a key's text that was encoded again in base64, so it needs decoding once"
            }
            return text.contains(UInt8(ascii: "\n")) ? nil : "is \(decoded.count) bytes in base64, and a key has 32"
        }
    }
}
