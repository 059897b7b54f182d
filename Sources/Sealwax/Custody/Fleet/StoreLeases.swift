import SealwaxFoundation

/// Keeps one key's count in a store, and under a limit a lease ahead of need, since a seal cannot wait for one.
final class StoreLeases: Sendable {
    /// How long a caller waits for a lease without which it could not seal.
    private static let longestWait: Double = 10

    let budget: KeyBudget
    private let record: StoreRecord
    private let call: SharedCall
    /// The callers who are waiting, each of whom may want to seal.
    private let waiting: Locked<UInt64> = Locked(0)
    private let refusals: Locked<Refusals> = Locked(Refusals())

    init(_ budget: KeyBudget, in store: any KeyStore, staleness: Double) {
        self.budget = budget
        // The name has only the key's ID, so that a keyring restored under another name goes on counting.
        let name = "\(StoreRecord.reservedPrefix)budget.\(budget.keyID)"
        record = StoreRecord(store: store, name: name, environment: budget.terms.environment)
        call = SharedCall(staleness: staleness, in: budget.terms.environment)
    }

    var failure: SealwaxError? { call.failure }

    private var callers: UInt64 { waiting.withLock { $0 } }
    private var isLimited: Bool { budget.withCounts { $0.isLimited } }

    /// Reports the count or renews the lease if that is due, and waits only under a limit. It throws only if cancelled.
    func topUp() async throws {
        guard budget.needsTopUp else { return }
        guard isLimited else { return call.start(lease) }
        waiting.withLock { $0 += 1 }
        defer { waiting.withLock { $0 -= 1 } }
        let isShort = { self.budget.withCounts { $0.isShort(for: self.callers) } }
        if !isShort() { try await call.askPatiently(lease) }
        try await call.insist(while: isShort, forAtMost: Self.longestWait, lease)
    }

    /// For a key that is about to become the primary of keyrings that have been handed out.
    func prepare(waitingAtMost seconds: Double) async {
        guard isLimited, budget.needsTopUp else { return }
        try? await call.askPatiently(lease, waitingAtMost: seconds)
    }

    /// A save that is never answered grants nothing, so it can waste messages but never add any.
    @Sendable private func lease() async throws -> SharedCall.Outcome {
        guard budget.withCounts({ $0.needsTopUp || $0.isShort(for: callers) }) else { return .done }
        var unanswered: LeaseRequest?
        defer { if let unanswered { budget.withCounts { $0.abandon(unanswered) } } }
        do {
            let began = record.environment.uptime
            let stored = try await record.load()
            let text = try stored.map { try LedgerText(Array($0), path: record.path) } ?? .empty
            let usage = text.usage(of: budget.keyID)
            let request = budget.withCounts { $0.requestTopUp(for: callers, at: budget.unixTime) }
            unanswered = request
            let lease = request.applied(to: usage)
            let next = Data(text.setting(lease.record, of: budget.keyID).bytes)
            if lease.record != usage, try await !record.save(next, replacing: stored) {
                return .refused(
                    pause: try refusals.withLock { try $0.pause(replacing: stored, in: record, since: began) })
            }
            refusals.withLock { $0 = Refusals() }
            budget.withCounts { $0.accept(lease, for: request) }
            unanswered = nil
            return .done
        } catch {
            budget.withCounts { $0.failure = error as? SealwaxError ?? SharedCall.unanswered }
            throw error
        }
    }
}
