import SealwaxFoundation

/// What a ``SealedColumn`` can find by a token: `String` and `Data`. Make no other type conform.
public protocol IndexableValue: Codable {}

extension String: IndexableValue {}
extension Data: IndexableValue {}

extension SealedColumn where Value: IndexableValue {
    /// Seals a value for one row, with a token by which a database can find it. Store the two together.
    ///
    /// The token is a ``BlindIndex``'s, under the key that sealed the cell, and **shows which rows are equal**. It is
    /// made from the folded value. A text's composed and decomposed spellings give one token.
    ///
    /// - Parameters:
    ///   - value: What the cell holds, exactly as it is spelled.
    ///   - row: The row's ID, which must never change.
    ///   - keyring: The keys. If they are a file's, it first checks for a newer file.
    /// - Returns: The cell, and a token of 16 bytes.
    /// - Throws: As ``seal(_:row:with:)`` and ``KeyringFile/reload()`` do.
    public func sealIndexed(
        _ value: Value, row: some SealContextPart, with keyring: Keyring
    ) throws -> (envelope: Data, token: Data) {
        try cellAndToken(of: value, padding: padding, row: row, with: keyring)
    }

    /// Every token that a row with this value can have. Search for any of them: `WHERE token = ANY($1)`.
    ///
    /// Disabled keys count too, so a row that a rotation missed is found, and opening it throws `keyDisabled`. Nothing
    /// binds a token to its row, so open what you find and compare it.
    ///
    /// - Parameters:
    ///   - value: What to find. The column folds it.
    ///   - keyring: The keys. If they are a file's, it first checks for a newer file.
    /// - Returns: One token for each key that is not destroyed, the primary's first.
    /// - Throws: `locked` or `keysStale`, and as ``KeyringFile/reload()`` does.
    public func tokens(for value: Value, with keyring: Keyring) throws -> [Data] {
        try keyring.keys.refresh()
        let (keys, token) = (try keyring.keys.confirmed(), try tokenMaker(for: value))
        let others = keyring.keys.secrets(in: keys).filter { $0.id != keys.primary.id }.map(token)
        // Sorted, so that the same keys give the same list in every process.
        return [token(keys.primary)] + others.sorted { $0.lexicographicallyPrecedes($1) }
    }

    /// Moves a cell and its token to the primary key, for the pass that follows a rotation.
    ///
    /// - Parameters:
    ///   - cell: The sealed bytes.
    ///   - token: The token that is stored beside them.
    ///   - row: The ID that the cell was sealed for.
    ///   - keyring: The keys. If they are a file's, it first checks for a newer file.
    /// - Returns: A cell of the same size and its token, or nil if both are under the primary key already. Store them
    ///   only if the old cell is still there.
    /// - Throws: `invalidArgument` if this column would not have made the token, as when its folding is missing. Also
    ///   the errors of opening and of sealing.
    public func resealed(
        _ cell: some DataProtocol, token: Data, row: some SealContextPart, with keyring: Keyring
    ) throws -> (envelope: Data, token: Data)? {
        let value = try open(cell, row: row, with: keyring)
        // Any key's token will do: a keyring may have resealed a cell that records no form, and left its token behind.
        let tokens = try tokens(for: value, with: keyring)
        guard tokens.contains(token) else {
            throw SealwaxError(
                .invalidArgument,
                "This column would not have made the row's token. Declare the folding that made it, or to replace "
                    + "the token, open the cell and call sealIndexed.")
        }
        let header = try cell.withBytes { try MessageHeader(reading: $0, expecting: .message) }
        if token == tokens[0], try header.keyID == keyring.primaryKeyID { return nil }
        let padding = Padding.keepingSize(cell.count, of: header.kind.prefix)
        return try cellAndToken(of: value, padding: padding, row: row, with: keyring)
    }

    private func cellAndToken(
        of value: Value, padding: Padding?, row: some SealContextPart, with keyring: Keyring
    ) throws -> (envelope: Data, token: Data) {
        try keyring.keys.refresh()
        let form: CellForm = form == .text ? .textWithToken : .bytesWithToken
        let envelope = try seal(value, as: form, padding: padding, row: row, with: keyring)
        // A rotation may land just before the seal or just after it, so only the cell can say which key sealed it.
        let key = try keyring.keys.snapshot().key(Keyring.keyID(of: envelope))
        return (envelope, try tokenMaker(for: value)(key))
    }

    /// Folds and normalises the value once, however many keys there are.
    private func tokenMaker(for value: Value) throws -> (SecretKey) -> Data {
        let bytes: SecretBytes =
            switch folding?(value) ?? value {
            case let text as String: SecretBytes(normalizing: text)
            case let data as Data: data.withUnsafeBytes(SecretBytes.init(copying:))
            default: throw SealwaxError(.invalidArgument, "A \(Value.self) has no token. Use a String or Data.")
            }
        return { key in bytes.withBytes { BlindIndex(key: key, table: table, column: column).token(for: $0) } }
    }
}
