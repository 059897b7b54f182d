import SealwaxFoundation

/// Keeps a process's copy of a stored keyring fresh, and leased. It loads and waits; the holder decides.
final class StoreSession: Sendable {
    let record: StoreRecord
    let holder: SharedHolder
    let opensOnly: Bool
    /// The key service or the root, which is asked again when the slot that it opened has been replaced.
    let source: (any RenewableCustodian)?
    let changes: TaskQueue
    private let loads: SharedCall
    /// For the primary, once a keyring has been handed out.
    private let leases: Locked<StoreLeases?> = Locked(nil)
    /// The task that loads once more, since something has been sealed.
    private let lastLook: Locked<Task<Void, Never>?> = Locked(nil)

    /// For a keyring that has just been read or written, as of `began`.
    init(
        _ first: KeyringContents, began: Double, record: StoreRecord, custodian: any KeyCustodian, options: SealOptions,
        opensOnly: Bool = false
    ) throws {
        (self.record, self.opensOnly, source) = (record, opensOnly, custodian as? any RenewableCustodian)
        holder = try SharedHolder(first, began: began, options: options, isInStore: true)
        loads = SharedCall(staleness: first.body.settings.storeStaleness, in: options.environment)
        changes = TaskQueue(in: options.environment)
    }

    var environment: any Environment { record.environment }
    var staleness: Double { holder.read(\.staleness) }

    var lastFailure: SealwaxError? {
        // A change that succeeds mends a failed load too.
        let (failure, isDue) = holder.read { ($0.failure?.error ?? $0.refusal, needsLoad($0, at: environment.uptime)) }
        return failure ?? (isDue ? loads.failure : nil) ?? leases.withLock { $0 }?.failure
    }

    /// Whether the keys and the lease are good for a request as they are. It is the whole cost of most calls.
    var isReady: Bool {
        let now = environment.uptime
        guard let primary = holder.read({ needsLoad($0, at: now) ? nil : $0.primary }) else { return false }
        if opensOnly { return true }
        guard let budget = leases.withLock({ $0 })?.budget else { return false }
        return budget.keyID == primary && !budget.needsTopUp
    }

    func makeReady() async throws {
        try await loadIfDue()
        guard !opensOnly else { return }
        try await leases(for: holder.contents().body).topUp()
        // A wait for the lease must not hand out keys that expired during it.
        if holder.read(\.expiry) < environment.uptime { try await loadIfDue() }
    }

    /// Keyrings that were handed out move to a new primary the moment it is taken up, so its lease comes first.
    func leaseAhead(for next: KeyringContents) async {
        guard leases.withLock({ $0 != nil }), next.body.primary != holder.read(\.primary) else { return }
        await leases(for: next.body).prepare(waitingAtMost: staleness / 4)
    }

    func requireWritable() throws {
        guard opensOnly else { return }
        throw SealwaxError.refusal("The keyring \(record.path) was unlocked to open only. Unlock it without opensOnly.")
    }

    private func leases(for body: KeyringBody) -> StoreLeases {
        let (primary, staleness) = (body.primary, staleness)
        return leases.withLock { leases in
            if let leases, leases.budget.keyID == primary { return leases }
            let budget = holder.tree.book.budget(for: primary, root: primary, created: body[primary]?.created)
            let new = StoreLeases(budget, in: record.store, staleness: staleness)
            leases = new
            return new
        }
    }

    // MARK: Loading

    /// One load serves all callers. If it fails or stalls, the keys in memory serve until they expire.
    func loadIfDue() async throws {
        _ = try holder.contents()
        guard holder.read({ needsLoad($0, at: environment.uptime) }) else { return }
        let hasExpired = { [self] in
            holder.read { holder in
                // A rotation that was cut short long ago may be leaving a key that a removed slot knows.
                let overdue = opensOnly || holder.failure != nil ? .infinity : holder.promotionIsDue + holder.staleness
                return holder.contents != nil && min(holder.expiry, overdue) < environment.uptime
            }
        }
        if !hasExpired() { try await loads.askPatiently(loadForAll, waitingAtMost: staleness / 4) }
        try await loads.insist(while: hasExpired, forAtMost: staleness, loadForAll)

        let now = environment.uptime
        try holder.read { holder in
            if holder.contents != nil, let error = holder.failure?.error {
                // No later load can succeed, so serving on would only let the keys expire in the middle of a request.
                if error.code == .noMatchingSlot { throw error }
                // A record that was read and refused says more than that the keys are stale.
                if error.code != .io, now > holder.expiry { throw error }
            }
            try holder.requireFresh(at: now)
        }
    }

    /// For a caller who needs what is stored now. Once it returns, the store has every key that has sealed here.
    func loadAfresh() async throws {
        // A seal that comes after this asks again, and so starts a look of its own.
        let look = lastLook.withLock { $0.take() }
        if look != nil { holder.tree.withdrawConfirmations() }
        holder.tree.dropSubkeys()
        let asked = environment.uptime
        let isOlder = { self.holder.read { $0.contents != nil && $0.loadBegan <= asked } }
        try await loads.insist(while: isOlder, forAtMost: max(staleness, 10), loadForAll)
        _ = try holder.contents()
        if isOlder() { throw holder.read { $0.failure?.error } ?? loads.failure ?? SharedCall.unanswered }
        look?.cancel()
    }

    /// A rotation that is due is finished by whoever may write.
    private func needsLoad(_ holder: KeyringHolder, at now: Double) -> Bool {
        holder.needsLoad(at: now) || (!opensOnly && now >= holder.promotionIsDue)
    }

    @Sendable private func loadForAll() async throws -> SharedCall.Outcome {
        let now = environment.uptime
        let (isForUnknownKey, revision) = holder.read { (now < $0.loadIsDue && $0.hasMetUnknownKey, $0.revision) }
        // It does not wait for its turn among the changes, since one of those may hang for longer than the keys last.
        _ = try await write(inTurn: false) { _ in }
        // Anyone can send an envelope that names an unknown key, and must not be able to storm the store.
        return isForUnknownKey && holder.read(\.revision) == revision ? .fruitless : .done
    }

    /// The store may have been restored since the last load, and what is sealed now needs a key that it may lack.
    /// The task keeps this session alive, through an outage of up to 50 times the staleness.
    private func lookOnceMore() async {
        for _ in 0..<100 {
            do {
                try await environment.sleep(seconds: staleness / 2)
                return try await loadAfresh()
            } catch {
                guard let error = error as? SealwaxError, error.code == .io || error.underlying != nil else { return }
            }
        }
    }
}

// Seals and opens cannot wait for a store, so they judge by what was last loaded.
extension StoreSession: KeySource {
    /// How long a finished file or stream waits for a load.
    private static var longestWaitOfFile: Double { 10 }

    func confirm(_ use: KeyUse) throws -> Double {
        if use == .sealing { try requireWritable() }
        let now = environment.uptime
        let expiry = try holder.read { holder in
            try holder.requireFresh(at: now)
            if use == .sealing, let refusal = holder.refusal { throw refusal }
            return holder.expiry
        }
        if use == .sealing { lastLook.withLock { $0 = $0 ?? environment.start { await self.lookOnceMore() } } }
        return expiry
    }

    /// The next call for a keyring loads.
    func refresh(afterUnknownKey: Bool) { if afterUnknownKey { holder.update { $0.hasMetUnknownKey = true } } }

    /// While the data was written, or the process was paused, its key may have been destroyed. Only fresh keys can tell.
    func primary(finishing streamKey: KeyID?) throws -> KeyID {
        if holder.read(\.expiry) < environment.uptime {
            let hasEnded = Locked(false)
            let load = environment.start {
                try? await self.loadIfDue()
                hasEnded.withLock { $0 = true }
            }
            defer { load.cancel() }
            let deadline = environment.uptime + Self.longestWaitOfFile
            try environment.block { hasEnded.withLock { $0 } || environment.uptime > deadline }
        }
        _ = try confirm(.sealing)
        return try holder.read { try $0.primary(finishing: streamKey) }
    }
}
