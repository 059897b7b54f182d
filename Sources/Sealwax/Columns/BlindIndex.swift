import SealwaxFoundation

/// Makes tokens that let a database find a sealed value without seeing it.
///
/// Equal values give equal tokens. So anyone who reads the column learns which rows share a value and how common
/// each is, and anyone who can also add rows can test guesses. Use it for nearly unique values such as addresses,
/// never for a country or a diagnosis. A ``SealedColumn`` makes such tokens itself, and rotates them with its cells.
///
/// ```swift
/// let byEmail = BlindIndex(key: key, table: "users", column: "email")
/// let lookup = byEmail.token(normalizing: "a@example.com")    // store it beside the envelope, and search by it
/// ```
public struct BlindIndex: Sendable {
    private let hmac: HMACSHA256
    private var size: Int = 16

    /// Makes an index with 16-byte tokens.
    ///
    /// - Parameters:
    ///   - key: A key that rotation leaves alone, such as a keyring file's named key.
    ///   - table: The table's name. Each table and column gets unrelated tokens, so neither name may change.
    ///   - column: The column's name.
    public init(key: SecretKey, table: String, column: String) {
        var place: [UInt8] = []
        for name in [table, column] { name.withUTF8Bytes { SealContext.encode($0) { place += $0 } } }
        hmac = key.derived(.index, from: place).withBytes(HMACSHA256.init(key:))
    }

    /// Makes an index with tokens of another size.
    ///
    /// - Parameters:
    ///   - key: A key that rotation leaves alone, such as a keyring file's named key.
    ///   - table: The table's name. Each table and column gets unrelated tokens, so neither name may change.
    ///   - column: The column's name.
    ///   - tokenSize: From 4 to 32 bytes. Short tokens collide, so compare the opened values.
    /// - Throws: `invalidArgument` for any other size.
    public init(key: SecretKey, table: String, column: String, tokenSize: Int) throws {
        try SealwaxError.require((4...32).contains(tokenSize), "A token's size", tokenSize, choose: "4 to 32 bytes")
        self.init(key: key, table: table, column: column)
        size = tokenSize
    }

    /// Makes the token for some bytes.
    ///
    /// - Parameter value: The plaintext to look for.
    /// - Returns: A token that is the same whenever the bytes are.
    public func token(for value: some DataProtocol) -> Data {
        Data([UInt8](count: size) { hmac.authenticate(into: $0) { feed in value.forEachRegion(feed) } })
    }

    /// Makes one token for the composed and the decomposed spellings of a text, which keyboards produce alike.
    ///
    /// - Parameter value: The text to look for. Fold its case first, if that should not matter.
    /// - Returns: The token of its UTF-8 in Unicode's Normalization Form C.
    public func token(normalizing value: some StringProtocol) -> Data {
        SecretBytes(normalizing: String(value)).withBytes { token(for: $0) }
    }
}
