/// Keeps each key's counts beyond one process. ``FileLedger`` serves one host; a fleet can use its database.
///
/// Keyrings lease messages from it in blocks, so it is rarely called. In SQL, an update is this transaction:
///
/// ```sql
/// BEGIN;
/// INSERT INTO key_usage VALUES ($1, 0, 0, 0, NULL) ON CONFLICT DO NOTHING;
/// SELECT messages, bytes, failed_opens, first_use FROM key_usage WHERE key = $1 FOR UPDATE;
/// UPDATE key_usage SET messages = $2, bytes = $3, failed_opens = $4, first_use = $5 WHERE key = $1;
/// COMMIT;
/// ```
///
/// Insert the row first: `FOR UPDATE` locks nothing while there is none, and two processes would both take the first
/// lease. Commit apart from the transaction that is sealing, or its rollback would undo a lease that has been spent.
///
/// Bytes and failed opens reach the ledger with the next lease, or when the keyring is released. That release gives
/// back each key's lease, the largest first, and forfeits those that it has not reached after a quarter of a second.
/// A keyring that finds a record with fewer messages than it has leased itself adds its own back.
public protocol BudgetLedger: Sendable {
    /// Replaces the key's record with what `change` makes of it, as one durable transaction.
    ///
    /// Pass `KeyUsage()` for a key that has no record. If the record cannot be read or stored, throw: never start
    /// again from zero. `change` may be called again when a transaction is retried, and a record that it leaves
    /// equal need not be written.
    ///
    /// It is called on the thread that seals, under no mutex, and from several threads at once. It may read a keyring's
    /// `budget`, but must not seal with a keyring that it counts for.
    ///
    /// - Parameters:
    ///   - key: Whose record it is.
    ///   - change: Makes the new record from the stored one. It does not block.
    /// - Throws: Anything. A seal reports it as `io`, unless it is a ``SealwaxError``.
    func update(_ key: KeyID, with change: (KeyUsage) -> KeyUsage) throws
}

/// A key's record in a ``BudgetLedger``.
public struct KeyUsage: Hashable, Codable, Sendable {
    /// The messages sealed or leased.
    public var messages: UInt64
    /// The bytes of plaintext and context reported so far.
    public var bytes: UInt64
    /// The failed opens reported so far.
    public var failedOpens: UInt64
    /// The time of the first lease, in Unix seconds.
    public var firstUse: Int64?

    /// A record, by default of a key that has never been used.
    ///
    /// - Parameters:
    ///   - messages: The messages sealed or leased.
    ///   - bytes: The bytes of plaintext and context.
    ///   - failedOpens: The failed opens.
    ///   - firstUse: The time of the first lease, in Unix seconds.
    public init(messages: UInt64 = 0, bytes: UInt64 = 0, failedOpens: UInt64 = 0, firstUse: Int64? = nil) {
        self.messages = messages
        self.bytes = bytes
        self.failedOpens = failedOpens
        self.firstUse = firstUse
    }
}
