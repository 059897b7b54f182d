// A ledger is the user's code, so it is called under no mutex.
extension KeyBudget {
    /// The keys whose ledgers this thread is inside. A ledger that came back for the same key would never end.
    private static let keysInsideLedger: TaskLocal<[KeyID]> = TaskLocal(wrappedValue: [])
    /// How long a seal waits for another thread's grant. That thread may be waiting, in the ledger, for our caller.
    private static var secondsToWaitForGrants: Double { 10 }

    var isInsideLedger: Bool { Self.keysInsideLedger.get().contains(keyID) }

    /// Takes one lease. Threads that run short together take one each, rather than wait for a user's code.
    ///
    /// - Returns: False if the key is used up.
    func lease(atLeast count: UInt64, from ledger: any BudgetLedger) throws -> Bool {
        guard !isInsideLedger else {
            throw SealwaxError(
                .invalidArgument,
                "The budget's ledger sealed with a keyring that it counts for. Give the ledger a keyring of its own.")
        }
        let time = unixTime
        let (request, ceiling) = withCounts { ($0.requestLease(toSeal: count, at: time), $0.ceiling) }
        guard let request, try send(request, to: ledger) == 0 else { return true }

        // The ledger granted its last messages to another thread, and then refused us, before that thread had added
        // them to the allowance. They are ours to spend too.
        let deadline = terms.environment.uptime + Self.secondsToWaitForGrants
        try Cancellation.wait { withCounts { $0.grantsUnderWay == 0 } || terms.environment.uptime > deadline }
        return withCounts { $0.ceiling > ceiling }
    }

    /// Updates the record, and returns what `change` gave in the transaction that was stored.
    func call(_ ledger: any BudgetLedger, _ change: (KeyUsage) -> Lease) throws -> Lease {
        var stored: Lease?
        do {
            try Self.keysInsideLedger.withValue(Self.keysInsideLedger.get() + [keyID]) {
                try ledger.update(keyID) { record in
                    stored = change(record)
                    return stored?.record ?? record
                }
            }
        } catch let error where !(error is CancellationError) {
            throw SealwaxError(wrapping: error, as: .io, "The budget's ledger failed. Repair it, then try again.")
        }
        if let stored { return stored }
        throw SealwaxError(.ledgerDamaged, "The ledger returned without reading the key's record. Repair its update.")
    }

    /// Returns how many messages were granted.
    private func send(_ request: LeaseRequest, to ledger: any BudgetLedger) throws -> UInt64 {
        var isGranting = false
        defer { if isGranting { withCounts { $0.grantsUnderWay -= 1 } } }
        do {
            let lease = try call(ledger) { stored in
                let lease = request.applied(to: stored)
                if lease.granted > 0, !isGranting {
                    isGranting = true
                    withCounts { $0.grantsUnderWay += 1 }
                }
                return lease
            }
            withCounts { $0.accept(lease, for: request) }
            return lease.granted
        } catch {
            withCounts { $0.abandon(request) }
            throw error
        }
    }
}

extension BudgetLedger {
    /// Takes back the leases of a keyring that is being released. Nobody expects that to block, so after a quarter of
    /// a second, or a failure, the smaller leases are forfeited, as a kill would forfeit them.
    func takeBack(from budgets: [KeyBudget]) {
        let changes = budgets.filter { $0.withCounts { $0.hasRecord } }.map { budget in
            budget.withCounts { counts in
                counts.endLease()
                return (key: budget.keyID, request: counts.request(needed: 0, wanted: 0, at: budget.unixTime))
            }
        }
        .filter { $0.request.returned > 0 || $0.request.report != KeyUsage() }
        .sorted { $0.request.returned > $1.request.returned }
        guard !changes.isEmpty, let environment = budgets.first?.terms.environment else { return }
        if let file = self as? FileLedger {
            try? file.update(changes.map(\.key)) { changes[$0].request.applied(to: $1).record }
            return
        }
        let deadline = environment.uptime + 0.25
        for (key, request) in changes {
            let wasStored = (try? update(key) { request.applied(to: $0).record }) != nil
            guard wasStored, environment.uptime < deadline else { return }
        }
    }
}
