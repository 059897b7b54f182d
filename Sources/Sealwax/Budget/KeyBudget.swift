/// Shares one key's counts between threads.
final class KeyBudget: Sendable {
    enum Outcome {
        case charged
        /// Call `announceRotation`.
        case chargedAndDue
        /// Call `lease`, then charge again.
        case short
    }

    /// What does not change, and is the same for all the keys of a keyring.
    struct Terms {
        let options: BudgetOptions
        let environment: any Environment
        /// A seal cannot wait for a store, so there the leases are taken ahead of need, and no ledger is used.
        var isInStore: Bool = false
        /// A bare box has no subkeys, so its key takes every nonce.
        var usesSubkeys: Bool = true

        var ledger: (any BudgetLedger)? { isInStore ? nil : options.ledger ?? options.ledgerUnderStoredLimit }
    }

    let keyID: KeyID
    let terms: Terms
    private let created: Int64?
    private let counts: Locked<KeyCounts>

    init(_ keyID: KeyID, created: Int64? = nil, terms: Terms, storedLimit: UInt64? = nil) {
        self.keyID = keyID
        self.created = created
        self.terms = terms
        var first = KeyCounts()
        first.obey(storedLimit, under: terms)
        counts = Locked(first)
    }

    deinit { terms.ledger?.takeBack(from: [self]) }

    private var ledger: (any BudgetLedger)? { withCounts { $0.hasRecord } ? terms.ledger : nil }
    var needsTopUp: Bool { withCounts { $0.needsTopUp } }
    var unixTime: Int64 { Int64(terms.environment.unixTime) }

    /// Takes up the limit that the keyring stores. If rotation is then no longer due, it will be announced anew.
    func obey(storedLimit: UInt64?) {
        withCounts { counts in
            counts.obey(storedLimit, under: terms)
            if !isRotationDue(counts) { counts.hasAnnouncedRotation = false }
        }
    }

    /// Charges a message of each size and gives their salts in order, or charges none. The caller is in a lane.
    @inline(__always)
    func charge(_ sizes: some Collection<Int>, salts: (UInt64) -> Void) -> Outcome {
        counts.withLockIgnoringForks { counts in
            counts.noticeFork()
            guard counts.covers(UInt64(sizes.count)) else { return .short }
            let (messages, bytes) = (terms.options.messagesPerSubkey, terms.options.bytesPerSubkey)
            for size in sizes {
                salts(counts.salt(forMessageOf: UInt64(size), maximumMessages: messages, maximumBytes: bytes))
            }
            if counts.recorded.firstUse == nil { counts.recorded.firstUse = unixTime }
            return claimAnnouncement(&counts) ? .chargedAndDue : .charged
        }
    }

    /// Charges one message, for a caller that is in no lane and needs no salt.
    func chargeOne(size: Int) throws {
        while true {
            let lane = Lane.enter()
            let outcome = charge(CollectionOfOne(size)) { _ in }
            lane.leave()
            switch outcome {
            case .charged: return
            case .chargedAndDue: return announceRotation()
            case .short: try lease(atLeast: 1)
            }
        }
    }

    /// For a charge that ran short. If it returns, charge again.
    func lease(atLeast count: UInt64) throws {
        if let ledger {
            if try lease(atLeast: count, from: ledger) { return }
        } else if try isCoveredNow(count) {
            return
        }
        // A limit that has fallen, or other processes, can use a key up with no seal here having found rotation due.
        if withCounts(claimAnnouncement) { announceRotation() }
        let (used, limit) = withCounts { ($0.messages, $0.limit) }
        var error = SealwaxError(
            .budgetExhausted,
            "Key \(keyID) has used \(used) of its \(limit) messages, and cannot seal \(count) more. "
                + "Rotate to a new key; this one still opens.")
        (error.limit, error.value) = (limit, used.addingClamped(count))
        throw error.about(key: keyID)
    }

    func announceRotation() { terms.options.onRotationDue?(keyID, status(ledgerError: nil)) }

    func countFailedOpen() { withCounts { $0.failedOpens = $0.failedOpens.addingClamped(1) } }

    /// Reads the ledger, if there is one, so that the use of other processes shows.
    func currentStatus() -> BudgetStatus {
        guard let ledger, !isInsideLedger else { return status(ledgerError: withCounts { $0.failure }) }
        do {
            let record = try call(ledger) { ($0, 0) }.record
            withCounts { $0.observe(record) }
            return status(ledgerError: nil)
        } catch {
            return status(ledgerError: error as? SealwaxError)
        }
    }

    func withCounts<Output>(_ body: (inout KeyCounts) throws -> Output) rethrows -> Output {
        try counts.withLock { counts in
            counts.noticeFork()
            return try body(&counts)
        }
    }

    /// Whether a store's lease, or a higher limit, has come since the seal ran short. It throws if one may yet come.
    private func isCoveredNow(_ count: UInt64) throws -> Bool {
        try withCounts { counts in
            if counts.covers(count) { return true }
            let fits = counts.messages.addingClamped(count) <= counts.limit
            // Even a key that seems used up is asked about again, since other processes may have given leases back.
            counts.refusedBatch = max(counts.refusedBatch, fits ? count : 1)
            guard fits else { return false }
            let message = "Key \(keyID) has too little left of its lease. Call keyring() for another, then try again."
            let error = SealwaxError(.keysStale, message).about(key: keyID)
            throw counts.failure.map { error.followed(by: $0, $0.message) } ?? error
        }
    }

    /// Whether rotation is due, and the caller is the one to announce it.
    @inline(__always)
    private func claimAnnouncement(_ counts: inout KeyCounts) -> Bool {
        guard !counts.hasAnnouncedRotation, isRotationDue(counts) else { return false }
        counts.hasAnnouncedRotation = true
        return true
    }

    @inline(__always)
    private func isRotationDue(_ counts: borrowing KeyCounts) -> Bool {
        if counts.messages >= counts.rotationThreshold { return true }
        guard let age = terms.options.rotationAge, let birth = created ?? counts.recorded.firstUse else { return false }
        return Double(unixTime) - Double(birth) >= age
    }

    private func status(ledgerError: SealwaxError?) -> BudgetStatus {
        let now = withCounts { $0 }
        let total = now.recorded.adding(now.unreported)
        let sealed = Double(now.messages)
        let bySalt = sealed * Double(terms.options.messagesPerSubkey - 1) / 0x1p97 + sealed * sealed / 0x1p161
        let collisions = terms.usesSubkeys ? bySalt : sealed * sealed / 0x1p97
        let isCutOff = ledgerError != nil && now.isLimited
        return BudgetStatus(
            messages: now.messages, bytes: total.bytes, failedOpens: total.failedOpens,
            remaining: isCutOff ? now.allowance : now.limit - min(now.limit, now.messages),
            rotationDue: isRotationDue(now), collisionProbability: collisions, ledgerError: ledgerError)
    }
}
