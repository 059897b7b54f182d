import SealwaxFoundation

/// Seals under one key, and opens under that and older ones.
///
/// Make one and share it: it is safe from any number of threads, and copies share one budget.
///
/// Its calls work in memory and do not block, except to take a lease from a ledger or, now and then, to read the
/// ``KeyringFile`` that it came from.
///
/// ```swift
/// let keyring = Keyring(key)
/// let envelope = try keyring.seal("Buy oat milk", context: ["memos", 42])
/// let text = try keyring.openString(envelope, context: ["memos", 42])
/// ```
public struct Keyring: Sealer {
    let keys: LiveKeys

    var writer: EnvelopeWriter { EnvelopeWriter(keys: keys) }

    init(keys: LiveKeys) { self.keys = keys }

    /// A keyring that seals under `key`, with the default options.
    ///
    /// - Parameters:
    ///   - key: The key that seals and opens.
    ///   - olderKeys: Keys that only open.
    public init(_ key: SecretKey, alsoOpening olderKeys: [SecretKey] = []) {
        self.init(keys: LiveKeys(KeySet(primary: key, others: olderKeys), options: SealOptions()))
    }

    /// A keyring that seals under `key`. It throws if an option is out of range or the cipher is unavailable.
    ///
    /// - Parameters:
    ///   - key: The key that seals and opens.
    ///   - olderKeys: Keys that only open.
    ///   - options: The cipher, the nonces and the budget.
    /// - Throws: `invalidArgument` or `suiteUnavailable`.
    public init(_ key: SecretKey, alsoOpening olderKeys: [SecretKey] = [], options: SealOptions) throws {
        try options.validate()
        self.init(keys: LiveKeys(KeySet(primary: key, others: olderKeys), options: options))
    }

    /// Seals bytes into an envelope that is 56 bytes longer, and opens only with the same context.
    ///
    /// - Parameters:
    ///   - plaintext: The bytes.
    ///   - context: Where the envelope belongs.
    /// - Returns: The envelope.
    /// - Throws: `limitExceeded` for 2 GiB of plaintext or a context over 1 MiB, `budgetExhausted`, or a ledger's
    ///   error. Keys from a file or a store add `locked`, `keyringRolledBack` and `keysStale`.
    @inlinable @inline(__always)
    public func seal(_ plaintext: some DataProtocol, context: SealContext) throws -> Data {
        try checkMessageSize(plaintext.count)
        return try plaintext.withBytes { try sealToData($0, context: context) }
    }

    /// Seals bytes into an envelope whose size hides theirs. It opens as any other does.
    ///
    /// - Parameters:
    ///   - plaintext: The bytes.
    ///   - context: Where the envelope belongs.
    ///   - padding: How far to lengthen them.
    /// - Returns: The envelope.
    /// - Throws: The errors of any seal, and `invalidArgument` for a negative minimum.
    public func seal(_ plaintext: some DataProtocol, context: SealContext, padding: Padding) throws -> Data {
        try checkMessageSize(plaintext.count)
        return try plaintext.withBytes { plaintext in
            try context.withBytes { try keys.seal(plaintext, context: $0, padding: padding) }
        }
    }

    /// Opens an envelope. Nothing is returned unless all of it, and the context, verify.
    ///
    /// - Parameters:
    ///   - envelope: A whole message.
    ///   - context: Exactly the context that sealed it.
    /// - Returns: The plaintext.
    /// - Throws: `authenticationFailed` for damage or another context. `unknownKey`, `keyDisabled` or `keyDestroyed`
    ///   for its key, and `suiteUnavailable` for its cipher. `notAnEnvelope`, `truncated`, `unsupportedVersion` or
    ///   `wrongForm` for bytes that are not a message under a key. Keys from a file or a store add `locked` and
    ///   `keysStale`.
    @inlinable @inline(__always)
    public func open(_ envelope: some DataProtocol, context: SealContext) throws -> Data {
        try checkEnvelopeSize(envelope.count)
        return try envelope.withBytes { try openToData($0, context: context) }
    }

    /// Opens an envelope that holds UTF-8 text.
    ///
    /// - Parameters:
    ///   - envelope: A whole message.
    ///   - context: Exactly the context that sealed it.
    /// - Returns: The text.
    /// - Throws: As ``open(_:context:)`` does, and `decodingFailed` for other bytes.
    @inlinable @inline(__always)
    public func openString(_ envelope: some DataProtocol, context: SealContext) throws -> String {
        try checkEnvelopeSize(envelope.count)
        return try envelope.withBytes { try openToString($0, context: context) }
    }

    @usableFromInline
    func sealToData(_ plaintext: RawBytes, context: SealContext) throws -> Data {
        try context.withBytes { context in
            try Data(count: plaintext.count + MessageHeader.overhead) {
                try keys.seal(plaintext, context: context, as: keys.messageKind, into: $0)
            }
        }
    }

    @usableFromInline
    func openToData(_ envelope: RawBytes, context: SealContext) throws -> Data {
        try keys.open(envelope, context: context)
    }

    @usableFromInline
    func openToString(_ envelope: RawBytes, context: SealContext) throws -> String {
        let header = try MessageHeader(reading: envelope, expecting: .message)
        return try context.withBytes { try keys.openText(envelope, header: header, context: $0) }
    }

    /// Whether a message or a stream is under any key but the primary. It reads only the header.
    ///
    /// The cipher does not count: hosts with and without AES would reseal each other's work for ever.
    ///
    /// - Parameter envelope: A message or a stream, or at least its header.
    /// - Returns: False if it is under the primary key.
    /// - Throws: `notAnEnvelope`, `truncated`, `unsupportedVersion` or `wrongForm` for the header, and `locked` or
    ///   `keysStale`.
    public func needsReseal(_ envelope: some DataProtocol) throws -> Bool {
        let id = try Self.keyID(of: envelope)
        if try id == primaryKeyID { return false }
        // Another process may have promoted that key. A failed reload is reported by the reseal that follows.
        try? keys.refresh()
        return try id != primaryKeyID
    }

    /// The key of the keyring file that an envelope needs, whatever this keyring's purpose.
    ///
    /// A purpose's envelopes name a purpose key, which the file does not list. Use this to learn which of the file's
    /// keys is still in use before you disable it. It reads only the header, and may read the keyring file.
    ///
    /// - Parameter envelope: A message or a stream, or at least its header.
    /// - Returns: Nil if the envelope is from another keyring or another purpose, or from a purpose of a destroyed key.
    /// - Throws: `notAnEnvelope`, `truncated`, `unsupportedVersion` or `wrongForm` for the header, and `locked`.
    public func rootKeyID(of envelope: some DataProtocol) throws -> KeyID? {
        let id = try Self.keyID(of: envelope)
        if let known = try keys.confirmed().find(id) { return known.root }
        try keys.refresh()
        return try keys.snapshot().find(id)?.root
    }

    /// Opens a message and seals it again under the primary key.
    ///
    /// It first checks for a newer keyring file, so that it never moves data back to a key that has been retired. A
    /// column's cell keeps its form.
    ///
    /// - Parameters:
    ///   - envelope: A whole message.
    ///   - context: Exactly the context that sealed it.
    /// - Returns: A new envelope of the same size. Store it only if the old one is still there.
    /// - Throws: As opening and sealing do, and as ``KeyringFile/reload()`` does. `invalidArgument` for a cell that has
    ///   a token, which only its ``SealedColumn`` can move.
    public func reseal(_ envelope: some DataProtocol, context: SealContext) throws -> Data {
        try keys.refresh()
        return try keys.resealMessage(envelope, context: context) { writer }
    }

    /// A keyring of keys for one purpose, whose envelopes no other purpose opens.
    ///
    /// It rotates and locks along with its parent. Each purpose key has its own ID and budget, which
    /// stay in memory and in the ledger: so keep purposes to thousands, and tell rows or users apart by context.
    ///
    /// - Parameter purpose: A name of your choice. It is used as its UTF-8, not normalised.
    /// - Returns: The keyring. Deriving one that was used lately is cheap.
    public func derived(for purpose: String) -> Keyring {
        Keyring(keys: keys.derived(for: Array(copying: purpose.utf8)))
    }

    /// The ID of the key that seals. It throws while the keyring's file is locked.
    public var primaryKeyID: KeyID { get throws { try keys.confirmed().primary.id } }

    /// What the primary key has used and has left. It reads the ledger, if there is one.
    public var budget: BudgetStatus { keys.primaryBudget?.currentStatus() ?? .unavailable }

    /// The same for any of the keyring's keys.
    ///
    /// - Parameter key: One of this keyring's keys.
    /// - Returns: What that key has used and has left.
    /// - Throws: `unknownKey` or `locked`.
    public func budget(for key: KeyID) throws -> BudgetStatus { try keys.budget(for: key).currentStatus() }

    static func keyID(of envelope: some DataProtocol) throws -> KeyID {
        try envelope.firstBytes(SealedForm.stream.minimumSize).withUnsafeBytes {
            try MessageHeader(reading: $0, expecting: nil).keyID
        }
    }
}

extension Keyring: CustomStringConvertible, CustomReflectable {
    /// The primary key's ID, never a key.
    public var description: String {
        "Keyring(\((try? keys.snapshot().primary.id).map { "primary: \($0)" } ?? "locked"))"
    }

    /// Shows nothing.
    public var customMirror: Mirror { Mirror(self, children: [:]) }
}
