import SealwaxFoundation

/// Keys kept in a ``KeyStore`` that a fleet of processes shares, with the rules and the bytes of a ``KeyringFile``.
///
/// Call ``keyring()`` once for each request. Keys that were last loaded more than ``staleness`` ago refuse to seal and
/// to open, so a change reaches every process within that time, even one that is paused or cut off.
///
/// ```swift
/// let ring = try await StoredKeyring.unlock(in: store, named: "app", with: kms)
/// let envelope = try await ring.keyring().seal(memo, context: ["memos", 42])
/// ```
///
/// If the record is replaced by an older or a diverged copy, as after a restore, the first process to load it repairs
/// it. A keyring that has sealed loads once more within the staleness, even if it is idle or has been released. If the
/// record goes missing, sealing stops until a process that has it calls ``repair(using:)``.
///
/// ## Saving
///
/// No call blocks a thread, and every wait ends with `CancellationError` if its task is cancelled. Beside its own
/// errors, a change throws `io` if the store fails, `keyDestroyed` if the keyring was erased, `invalidArgument` if it
/// was unlocked to open only, and `keyringMissing`, `keyringDamaged`, `keyringRolledBack` or `noMatchingSlot` as a file
/// does. A change that was cancelled, or whose error has ``SealwaxError/wasWritten``, may be stored all the same.
public final class StoredKeyring: Sendable {
    /// The health of a stored keyring in one process.
    public struct Status: Sendable {
        /// The seconds since the last load that succeeded began. It grows while nothing calls for a keyring, too.
        public let loadAge: TimeInterval
        /// Why the last load or lease failed. It is nil again once one has succeeded.
        public let lastFailure: SealwaxError?
    }

    let session: StoreSession

    private init(_ session: StoreSession) { self.session = session }

    /// Creates a keyring with one new key and one slot.
    ///
    /// - Parameters:
    ///   - store: Where it and its budgets are kept.
    ///   - name: Its name there.
    ///   - slot: The name of its first slot.
    ///   - custodian: The first way in.
    ///   - staleness: The seconds for which any process may use what it has loaded, from 0.01 to 86,400. A rotation
    ///     takes as long, and an outage of half as long does no harm. It is stored, so every process has the same.
    ///   - options: How it seals. A ``BudgetOptions/messagesPerKey`` is stored for every process. The ledger,
    ///     `staleness.limit` and `staleness.refusesToSeal` are not used.
    /// - Returns: The keyring, unlocked.
    /// - Throws: `keyringExists` if the name is taken, `keyDestroyed` if it was erased, `invalidArgument`, `io`, or the
    ///   custodian's own error.
    public static func create(
        in store: some KeyStore, named name: String, slot: String, custodian: some KeyCustodian,
        staleness: TimeInterval = 60, options: SealOptions = SealOptions()
    ) async throws -> StoredKeyring {
        try await create(in: store, named: name, custodian: custodian, options: options) { path in
            var first = try KeyringContents(slot: slot, custodian: custodian, path: path, options: options)
            try first.body.settings.setStaleness(staleness)
            try first.save()
            return first
        }
    }

    /// Puts an export of a stored keyring or of a file into a store, and unlocks it.
    ///
    /// - Parameters:
    ///   - export: The bytes. They are stored only if the custodian opens them and the name is free.
    ///   - store: Where the keyring and its budgets are kept.
    ///   - name: Its name there.
    ///   - custodian: A way into the export. ``KeyService/custodian(for:)`` gives a key service's.
    ///   - staleness: For an export that has none, as a file's has not.
    ///   - options: How it seals.
    /// - Returns: The keyring, unlocked.
    /// - Throws: `keyringExists` if the name is taken, `keyDestroyed` if it was erased, `io`, and the errors of
    ///   ``Keyring/init(export:with:options:)``.
    public static func restore(
        _ export: some DataProtocol, to store: some KeyStore, named name: String, with custodian: some KeyCustodian,
        staleness: TimeInterval = 60, options: SealOptions = SealOptions()
    ) async throws -> StoredKeyring {
        let document = try KeyringDocument(export: export)
        return try await create(in: store, named: name, custodian: custodian, options: options) { path in
            var contents = try KeyringContents(unlocking: document, with: custodian, in: options.environment)
            contents.document.path = path
            try contents.body.settings.check(options)
            let exported = contents.body
            guard exported.settings.staleness == nil || exported.settings.sharing != nil else { return contents }
            try contents.body.settings.setStaleness(staleness)
            contents.body.settings.sharing = nil
            try contents.save(over: exported)
            return contents
        }
    }

    /// Opens a keyring. It never writes.
    ///
    /// - Parameters:
    ///   - store: Where it is kept.
    ///   - name: Its name there.
    ///   - custodian: A way in. It runs off the cooperative pool, so it may block.
    ///   - options: How it seals.
    ///   - opensOnly: Pass true for a process that never seals or saves, and so needs only to read the store.
    ///   - checkpoint: What ``checkpoint()`` gave. It exposes a restore that no process outlived, and a planted record.
    /// - Returns: The keyring, unlocked.
    /// - Throws: `io` if the store fails, `keyDestroyed` if the keyring was erased, and the errors of
    ///   ``KeyringFile/unlock(at:with:sharing:options:expectingID:)``. With a checkpoint, `keyringRolledBack` for another
    ///   keyring, and for a record that lacks a removal or a key of that time, or has undone a `destroy`.
    public static func unlock(
        in store: some KeyStore, named name: String, with custodian: some KeyCustodian,
        options: SealOptions = SealOptions(), opensOnly: Bool = false, atLeast checkpoint: String? = nil
    ) async throws -> StoredKeyring {
        try await unlock(in: store, named: name, options: options, opensOnly: opensOnly, checkpoint) { _ in custodian }
    }

    /// Opens a keyring through a key service, which is called again only if its slot is replaced. It never writes.
    ///
    /// - Parameters:
    ///   - store: Where it is kept.
    ///   - name: Its name there.
    ///   - service: The service that made one of its slots.
    ///   - options: How it seals.
    ///   - opensOnly: Pass true for a process that never seals or saves, and so needs only to read the store.
    ///   - checkpoint: What ``checkpoint()`` gave. It exposes a restore that no process outlived, and a planted record.
    /// - Returns: The keyring, unlocked.
    /// - Throws: As with a custodian, and `io` if the service fails.
    public static func unlock(
        in store: some KeyStore, named name: String, with service: KeyService, options: SealOptions = SealOptions(),
        opensOnly: Bool = false, atLeast checkpoint: String? = nil
    ) async throws -> StoredKeyring {
        try await unlock(in: store, named: name, options: options, opensOnly: opensOnly, checkpoint) {
            try await service.custodian(for: $0)
        }
    }

    private static func unlock(
        in store: some KeyStore, named name: String, options: SealOptions, opensOnly: Bool, _ checkpoint: String?,
        custodian: (KeyringDocument) async throws -> any KeyCustodian
    ) async throws -> StoredKeyring {
        let record = try StoreRecord(forKeyringNamed: name, in: store, options: options)
        let (checkpoint, began) = (try checkpoint.map(Checkpoint.text), record.environment.uptime)
        let document = try KeyringDocument(record.keyring(in: await record.load()), path: record.path)
        let custodian = try await custodian(document)
        let first = try await record.open(document, with: custodian)
        if let checkpoint { try first.body.require(checkpoint: checkpoint, path: record.path) }
        return StoredKeyring(
            try StoreSession(
                first, began: began, record: record, custodian: custodian, options: options, opensOnly: opensOnly))
    }

    private static func create(
        in store: some KeyStore, named name: String, custodian: some KeyCustodian, options: SealOptions,
        contents: @escaping @Sendable (_ path: String) throws -> KeyringContents
    ) async throws -> StoredKeyring {
        let record = try StoreRecord(forKeyringNamed: name, in: store, options: options)
        let (first, began) = try await record.create {
            try await record.environment.offload { try contents(record.path) }
        }
        return StoredKeyring(
            try StoreSession(first, began: began, record: record, custodian: custodian, options: options))
    }

    /// A keyring whose keys are fresh. Call it once for each request.
    ///
    /// In the first half of the staleness it loads nothing, unless an envelope has named a key that it lacks. After
    /// that, one load serves all callers, and if that fails or stalls it serves the keys that it has until their time
    /// is up. It waits for a lease on the budget only if the keyring has a limit, and a failure
    /// to get one stops only sealing.
    ///
    /// - Returns: A keyring that throws `keysStale` once its keys or such a lease have run out, until this call succeeds.
    /// - Throws: `keyDestroyed` if the keyring was erased, and `noMatchingSlot` if its slot is gone: see
    ///   ``repair(using:)``. Once the time is up: `keysStale` if the store fails, and `keyringMissing`,
    ///   `keyringDamaged` or `keyringRolledBack` for the record.
    public func keyring() async throws -> Keyring {
        if !session.isReady { try await session.makeReady() }
        return session.holder.keyring(from: session)
    }

    /// How well this process is keeping up with the store, for a health check. It does not call the store.
    public var status: Status {
        Status(
            loadAge: session.environment.uptime - session.holder.read { $0.loadBegan },
            lastFailure: session.lastFailure)
    }

    /// The keyring's public ID, which no save changes.
    public var id: String { session.holder.read { $0.document.fileID.base64URL } }

    /// The seconds for which any process may use what it has loaded.
    public var staleness: TimeInterval { session.staleness }

    /// Every key that it has ever had, in the order that they came to it, as last loaded.
    public var keys: [KeyringFile.KeyInfo] { session.holder.read(\.body).keys.map(KeyringFile.KeyInfo.init) }

    /// The ways in, as last loaded.
    public var slots: [KeyringFile.SlotInfo] { KeyringFile.SlotInfo.all(in: session.holder.read(\.body)) }

    /// The record's bytes, still sealed, for a backup. They are also a keyring file.
    ///
    /// - Parameter reloading: Pass false for the last good bytes that this process saw.
    /// - Returns: Bytes that both kinds of keyring restore and combine.
    /// - Throws: `keyDestroyed` if it was erased, and when reloading `io` and the errors of the record.
    public func exported(reloading: Bool = true) async throws -> Data {
        if reloading { try await session.loadAfresh() }
        return try session.holder.contents().export()
    }

    /// The key stored under a name. It loads the record before it says nil.
    ///
    /// - Parameter name: The name that it was stored under.
    /// - Returns: Nil if there is none. Ask for each request: a key that you keep outlives an erasure.
    /// - Throws: As ``keyring()`` does, `keyDisabled`, and `io` if it had to load.
    public func key(named name: String) async throws -> SecretKey? {
        try await session.loadIfDue()
        if let key = try session.holder.contents().key(named: name) { return key }
        try await session.loadAfresh()
        return try session.holder.contents().key(named: name)
    }

    /// Replaces the keyring with a record that says it is erased, and waits out the staleness. No process then has a usable key.
    ///
    /// Every later use, and creating a keyring of this name, throws `keyDestroyed`. **A backup of the store, or an
    /// export, brings the keys back** for as long as any of its slots can be opened. If you cancel, call it again.
    ///
    /// - Throws: `keyringRolledBack` if the record is another keyring, and the errors of a change.
    public func erase() async throws { try await session.erase() }
}

extension StoredKeyring: CustomStringConvertible, CustomReflectable {
    /// The name.
    public var description: String { "StoredKeyring(\(session.record.name))" }

    /// Shows nothing.
    public var customMirror: Mirror { Mirror(self, children: [:]) }
}
