import SealwaxFoundation

/// A stored keyring for each tenant, unlocked through one root keyring, with a cache of those in use.
///
/// ```swift
/// let root = try await StoredKeyring.unlock(in: store, named: "app", with: kms)
/// let tenants = TenantKeyrings<Int>(root: root, in: store, label: "tenant")
/// try await tenants.create(7)
/// let envelope = try await tenants.keyring(for: 7).seal(memo, context: ["memos", 42])
/// ```
///
/// An ID is an integer, a `String` or a `UUID`, and a string is taken byte for byte. Tenant 7 has the record `tenant/7`,
/// whose slot `root` is sealed with the context `["tenant", 7]`. A move replaces whatever slot has that name.
///
/// It loads the root once in each staleness, and moves the tenants in memory off a root key that has been disabled.
public final class TenantKeyrings<ID: SealContextPart & Hashable & Sendable>: Sendable {
    private let root: StoredKeyring
    private let store: any KeyStore
    private let label: String
    private let capacity: Int
    private let options: SealOptions
    private let cache: Locked<TenantCache<ID>> = Locked(TenantCache())
    private let loads: Locked<[TenantCache<ID>.Key: SharedCall]> = Locked([:])

    /// Makes one for the process to keep.
    ///
    /// - Parameters:
    ///   - root: The keyring that seals each tenant's slot. If it was unlocked to open only, so are they.
    ///   - store: Where the tenants' keyrings are kept.
    ///   - label: The start of each record's name, without a `/`.
    ///   - capacity: How many keyrings stay in memory. One whose keys the store has lost stays beyond that.
    ///   - options: How the tenants' keyrings seal.
    public init(
        root: StoredKeyring, in store: some KeyStore, label: String, capacity: Int = 10_000,
        options: SealOptions = SealOptions()
    ) {
        (self.root, self.store, self.label, self.capacity, self.options) = (root, store, label, capacity, options)
        // A keyring in memory works without its root key. So that key is disabled, nothing fails for a week, it is
        // destroyed, and only a restart would show that a record still needed it.
        _ = options.environment.start { [weak self, environment = options.environment] in
            var known: [KeyringFile.KeyInfo] = []
            while let pause = self?.root.staleness, (try? await environment.sleep(seconds: pause)) != nil, let self {
                _ = try? await self.root.exported()
                let retired = self.root.keys.filter { $0.state == .disabled || $0.state == .destroyed }
                let entries = retired == known ? [] : cache.withLock { $0.entries }
                if (try? await forEach(entries, { try await secure($0.ring, of: $0.id) })) != nil { known = retired }
            }
        }
    }

    /// Gives a tenant a keyring with the root's staleness, unless it has one. If it fails, call it again.
    ///
    /// - Parameter id: The tenant. List it in your own table first, since that is where a move learns of it.
    /// - Throws: `keyDestroyed` if the tenant was erased, and the errors of a stored keyring's change.
    public func create(_ id: ID) async throws {
        // If the store has lost a keyring that is in memory, a new one would not open the tenant's rows.
        try await cached(id)?.repair()
        do {
            let ring = try await StoredKeyring.create(
                in: store, named: record(of: id).name, slot: "root", custodian: custodian(of: id),
                staleness: root.staleness, options: options)
            await keep(ring, of: id)
        } catch let error as SealwaxError where error.code == .keyringExists {}
        try await move(stored(for: id), of: id)
    }

    /// A tenant's keyring, whose keys are fresh. Call it once for each request.
    ///
    /// - Parameter id: The tenant.
    /// - Returns: What ``StoredKeyring/keyring()`` gives.
    /// - Throws: As that and ``stored(for:)`` do.
    public func keyring(for id: ID) async throws -> Keyring {
        if let session = cached(id)?.session, session.isReady { return session.holder.keyring(from: session) }
        return try await stored(for: id).keyring()
    }

    /// A tenant's stored keyring, to rotate or export it. All who ask for one that is not in memory share one load.
    ///
    /// - Parameter id: The tenant.
    /// - Returns: The keyring, unlocked.
    /// - Throws: `keyringMissing` if it was never created, `keyDestroyed` if it was erased, `keyDisabled` if its slot is
    ///   under a root key that is disabled, and `io` if the store fails or takes ten seconds.
    public func stored(for id: ID) async throws -> StoredKeyring {
        if let ring = cached(id) { return ring }
        let (key, new) = (TenantCache.Key(id: id), SharedCall(staleness: 60, in: options.environment))
        let load = loads.withLock { $0.updateValue($0[key] ?? new, forKey: key) ?? new }
        defer { loads.withLock { if $0[key] === load { $0[key] = nil } } }
        let isCold = { self.cached(id) == nil }
        try await load.insist(while: isCold, forAtMost: 10) {
            try await self.keep(self.unlock(id), of: id)
            return .done
        }
        if isCold(), let failure = load.failure { throw failure }
        return try await stored(for: id)
    }

    /// Erases a tenant's keyring, as ``StoredKeyring/erase()`` does, even one that cannot be unlocked. It can be repeated.
    ///
    /// - Parameter id: The tenant, whose ID cannot be used again.
    /// - Throws: `io` if the store fails, and `invalidArgument` if the root was unlocked to open only.
    public func erase(_ id: ID) async throws {
        // Only an unlocked keyring knows its own staleness, which may be longer than the root's.
        if (try? await stored(for: id).erase()) != nil { return }
        try root.session.requireWritable()
        try await record(of: id).erase(id: nil)
        try await root.session.waitOutStaleness()
    }

    /// Seals each tenant's slot under the root's primary, and then checks every record. No row is touched.
    ///
    /// It passes over tenants that are moved or erased, so call it again if it stops. Once it has returned for all your
    /// tenants, the root's older keys can be disabled.
    ///
    /// - Parameter ids: The tenants.
    /// - Throws: `io` at once, or else the first error that a tenant met, after all have had their turn. `keyringMissing`
    ///   means that one must be created or restored, and `keyInUse` that a record failed the check.
    public func moveToRootPrimary(_ ids: some Collection<ID>) async throws {
        _ = try await root.exported()
        try await forEach(ids) { if try await !isMoved($0) { try await secure(stored(for: $0), of: $0) } }
        _ = try await root.exported()
        for id in ids where try await !isMoved(id) {
            throw SealwaxError(.keyInUse, "Tenant \(id) still has a slot under an older root key. Move it again.")
        }
    }

    /// After a restore, puts back what the store has lost of the root, and then of each tenant in memory.
    ///
    /// Each ends under the root's primary. If another process has created one anew, that keyring is given its keys.
    ///
    /// - Throws: `io` at once, or else the first error that a keyring met, after all have had their turn.
    public func repair() async throws {
        try await root.repair()
        try await forEach(cache.withLock { $0.entries }) { try await secure($0.ring, of: $0.id, puttingBack: true) }
    }

    // MARK: The cache

    private func cached(_ id: ID) -> StoredKeyring? { cache.withLock { $0.use(id) } }

    /// Makes room first. The store may have been restored since a keyring was last loaded, and left it the only copy of
    /// a key, so none goes until the store has been seen to have its keys.
    private func keep(_ ring: StoredKeyring, of id: ID) async {
        while let (id, old) = cache.withLock({ $0.surplus(at: capacity) }), (try? await secure(old, of: id)) != nil {
            cache.withLock { $0.remove(old, of: id) }
        }
        _ = cache.withLock { $0.use(id, orAdd: ring) }
    }

    /// Returns once the store has all of this keyring's keys, behind the root's primary, or says that it is erased.
    private func secure(_ ring: StoredKeyring, of id: ID, puttingBack: Bool = false) async throws {
        do {
            if puttingBack { try await ring.repair() }
            _ = try await ring.exported()
            try await move(ring, of: id)
        } catch let error as SealwaxError where error.code == .keyringRolledBack {
            // The store lost the record, and another process then created the tenant anew. Or a slot that the root has
            // removed made this one, under a root key that it still knows, and must not be given the tenant's keys.
            let other = try await unlock(id)
            let behind = try await root.keyring().rootKeyIDs(ofSlotsIn: other.exported(reloading: false))
            if root.session.holder.read(\.body).keys.contains(where: { $0.isExposed && behind.contains($0.id) }) {
                throw error
            }
            try await other.importKeys(from: ring.exported(reloading: false), using: custodian(of: id))
            cache.withLock { $0.remove(ring, of: id) }
        } catch let error as SealwaxError where error.code == .keyDestroyed {}
    }

    /// One tenant's fault must not keep the others from their turn, but an outage would only fail them all slowly.
    private func forEach<Item>(_ items: some Sequence<Item>, _ body: (Item) async throws -> Void) async throws {
        var errors: [SealwaxError] = []
        for item in items {
            do { try await body(item) } catch let error as SealwaxError where error.code != .io { errors.append(error) }
        }
        if let first = errors.first { throw first }
    }

    // MARK: One tenant's record

    private func record(of id: ID) throws -> StoreRecord {
        let record = try StoreRecord(forKeyringNamed: "\(label)/\(id)", in: store, options: options)
        let isPlain = (id is any BinaryInteger || id is String || id is UUID) && !label.utf8.contains(UInt8(ascii: "/"))
        if isPlain, record.name != root.session.record.name { return record }
        let advice = "Use an integer, a String or a UUID, under a label that has no \"/\" and is not the root's."
        throw SealwaxError.refusal("The name \"\(record.name)\" could be another keyring's. \(advice)")
    }

    private func custodian(of id: ID) async throws -> some KeyCustodian {
        try await root.keyring().custodian(context: [label, id])
    }

    private func unlock(_ id: ID, isRetry: Bool = false) async throws -> StoredKeyring {
        let (name, key, opensOnly) = try await (record(of: id).name, custodian(of: id), root.session.opensOnly)
        do {
            return try await .unlock(in: store, named: name, with: key, options: options, opensOnly: opensOnly)
        } catch let error as SealwaxError where !isRetry && [.keyDisabled, .noMatchingSlot].contains(error.code) {
            // The record was read, and only then was it moved and its root key disabled. Or a repair has brought that
            // key back since the root was last loaded.
            _ = try await root.exported()
            return try await unlock(id, isRetry: true)
        }
    }

    /// The root is loaded after each save too: a slot is sealed, the process is paused, the root rotates and its
    /// tenants are moved and checked, and only then does the save arrive.
    private func move(_ ring: StoredKeyring, of id: ID) async throws {
        while !root.session.opensOnly {
            _ = try await root.exported()
            let behind = ring.session.holder.read(\.body.keysBehindSlots)
            if try await behind.contains(root.keyring().primaryKeyID) { return }
            try await ring.setSlot("root", custodian: custodian(of: id), rotating: false)
        }
    }

    /// Whether the record, as it is stored now, needs no older key of the root.
    private func isMoved(_ id: ID) async throws -> Bool {
        guard let stored = try await record(of: id).load() else { return false }
        let keys = try await root.keyring()
        return try ErasedRecord.matches(stored) || keys.rootKeyIDs(ofSlotsIn: stored) == [keys.primaryKeyID]
    }
}
