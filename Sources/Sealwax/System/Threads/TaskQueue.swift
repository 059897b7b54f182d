/// Lets tasks take turns, so that they do not all race for one record. It is no mutex: a task that stalls is passed,
/// and one that is cancelled lets the next go early.
final class TaskQueue: Sendable {
    private enum Turn { case waiting, running, over }

    private static let longestTurn: Double = 2

    private let environment: any Environment
    private let last: Locked<AsyncMonitor<Turn>?> = Locked(nil)

    init(in environment: any Environment) { self.environment = environment }

    func inTurn<Output>(_ body: () async throws -> Output) async throws -> Output {
        let turn = AsyncMonitor(Turn.waiting, in: environment)
        defer { turn.update { $0 = .over } }
        if let earlier = last.withLock({ exchange(&$0, with: turn) }) {
            try await earlier.wait(until: .infinity) { $0 != .waiting }
            try await earlier.wait(until: environment.uptime + Self.longestTurn) { $0 == .over }
        }
        turn.update { $0 = .running }
        return try await body()
    }
}
