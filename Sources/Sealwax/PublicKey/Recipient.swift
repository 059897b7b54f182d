/// A public key. Anyone may hold it and seal to it, and only its ``Identity`` opens the result.
///
/// ```swift
/// let text = try Identity(key).recipient().text
/// let recipient = try Recipient(text: text)
/// ```
public struct Recipient: Hashable, CustomStringConvertible, Sendable {
    /// The mathematics behind a public key. Later releases may add kinds.
    public struct Kind: Hashable, CustomStringConvertible, Sendable {
        let kem: KEM

        /// X25519. Every build runs it, and its text has 66 characters.
        public static let x25519: Kind = Kind(kem: .x25519)

        /// X-Wing, which joins ML-KEM-768 to X25519 so as to withstand a quantum computer.
        ///
        /// It needs libsodium 1.0.22, and its text has 1,645 characters.
        public static let postQuantum: Kind = Kind(kem: .xWing)

        /// Whether this build can seal and open with it.
        public var isAvailable: Bool { kem.isAvailable }

        /// "X25519" or "X-Wing".
        public var description: String { kem == .x25519 ? "X25519" : "X-Wing" }
    }

    /// The public key's name, which every envelope sealed to it carries. It is not the ID of the secret key.
    public let id: KeyID
    /// Whether it is post-quantum.
    public let kind: Kind
    let publicKey: [UInt8]

    /// The public key on one line, with a checksum. It starts `sealwax-public-`, and is no secret.
    public var text: String { PublicKeyText.recipient.encode(publicKey, algorithm: kind.kem.rawValue) }

    /// The same as ``text``.
    public var description: String { text }

    /// Reads a public key's text. It does not block, and its errors never quote the text.
    ///
    /// - Parameter text: What ``text`` gives. White space and invisible characters are ignored anywhere in it, so it
    ///   survives being wrapped in a mail.
    /// - Throws: `invalidArgument` for a typo, a secret key or any other text, and `unsupportedVersion` for a kind
    ///   from a later release.
    public init(text: String) throws {
        let (algorithm, key) = try PublicKeyText.recipient.decode(text)
        self.init(kem: algorithm == KEM.x25519.rawValue ? .x25519 : .xWing, publicKey: key)
    }

    init(kem: KEM, publicKey: [UInt8]) {
        id = Self.id(of: kem.bytes + publicKey)
        kind = Kind(kem: kem)
        self.publicKey = publicKey
    }

    static func id(of kemAndPublicKey: [UInt8]) -> KeyID {
        SHA256.digest(of: "sealwax1 recipient id\0".utf8 + kemAndPublicKey).withUnsafeBytes(KeyID.init)
    }
}
