/// A call to a store that all of a process's tasks need, and that one try makes for them all.
///
/// After a try that fails, the next waits for a pause that grows. One that is not answered gets another beside it.
final class SharedCall: Sendable {
    enum Outcome {
        case done
        /// It worked and brought nothing, so it must not be repeated at once.
        case fruitless
        /// Another process was faster. Those who wait go on waiting.
        case refused(pause: Double)
    }

    typealias Work = @Sendable () async throws -> Outcome

    private struct Try {
        let number: Int
        let began: Double
        let task: Task<Void, Never>
    }

    private struct State {
        /// The oldest first.
        var running: [Try] = []
        var startedCount: Int = 0
        var endedCount: Int = 0
        var failedCount: Int = 0
        /// The tries since the last that was done.
        var setbacks: Int = 0
        var pausedUntil: Double = -.infinity
        var failure: SealwaxError?
    }

    static let unanswered: SealwaxError = SealwaxError(
        .io, "The key store has not answered in time. Check it, then try again.")
    /// How long a caller who can do without the answer waits for a store that is slow.
    private static let patience: Double = 1
    private static let mostTries: Int = 8

    private let environment: any Environment
    private let state: AsyncMonitor<State>
    private let longestPause: Double
    private let timeToAnswer: Double

    init(staleness: Double, in environment: any Environment) {
        self.environment = environment
        state = AsyncMonitor(State(), in: environment)
        longestPause = min(1, staleness / 8)
        timeToAnswer = min(2, staleness / 8)
    }

    /// Why the last try failed, or that it has not been answered.
    var failure: SealwaxError? {
        let now = environment.uptime
        return state.quietly { state in
            guard let oldest = state.running.first, now > oldest.began + timeToAnswer else { return state.failure }
            return Self.unanswered
        }
    }

    /// For a caller who does not need the answer. It starts a try if one is due.
    func start(_ work: @escaping Work) { _ = startIfDue(work) }

    /// For a caller who would like the answer. It starts a try if one is due, and waits a little for it.
    func askPatiently(_ work: @escaping Work, waitingAtMost seconds: Double = patience) async throws {
        let ended = state.quietly { $0.endedCount }
        start(work)
        guard let began = state.quietly({ $0.running.first?.began }) else { return }
        try await state.wait(until: began + min(seconds, Self.patience)) { $0.endedCount > ended }
    }

    /// For a caller who cannot go on without the answer. It waits out any pause, and gives up when its tries fail.
    func insist(while isNeeded: () -> Bool, forAtMost seconds: Double, _ work: @escaping Work) async throws {
        let deadline = environment.uptime + longestPause + seconds
        let failedBefore = state.quietly { $0.failedCount }
        while true {
            let (ended, hasFailed) = state.quietly {
                ($0.endedCount, $0.failedCount > failedBefore && $0.running.isEmpty)
            }
            guard isNeeded(), !hasFailed, environment.uptime < deadline else { return }
            try await state.wait(until: min(startIfDue(work), deadline)) { $0.endedCount > ended }
        }
    }

    /// Returns when the next try is due.
    private func startIfDue(_ work: @escaping Work) -> Double {
        let now = environment.uptime
        let (due, abandoned): (Double, Try?) = state.quietly { state in
            guard now >= nextTry(in: state) else { return (nextTry(in: state), nil) }
            state.startedCount += 1
            let number = state.startedCount
            let task = environment.start {
                do { self.end(number, with: .success(try await work())) } catch {
                    self.end(number, with: .failure(error))
                }
            }
            state.running.append(Try(number: number, began: now, task: task))
            let abandoned = state.running.count > Self.mostTries ? state.running.removeFirst() : nil
            return (nextTry(in: state), abandoned)
        }
        abandoned?.task.cancel()
        return due
    }

    private func nextTry(in state: State) -> Double {
        let overdue = state.running.last.map { $0.began + timeToAnswer * Double(min(state.running.count, 4)) }
        return max(state.pausedUntil, overdue ?? -.infinity)
    }

    private func end(_ number: Int, with outcome: Result<Outcome, any Error>) {
        let (now, jitter) = (environment.uptime, environment.jitter)
        var overtaken: [Try] = []
        state.update { state in
            // A try that was abandoned has nothing to say.
            guard let place = state.running.firstIndex(where: { $0.number == number }) else { return }
            state.running.remove(at: place)
            state.endedCount += 1
            let pause = longestPause * Double(1 << min(state.setbacks, 4)) / 16 * (1 + jitter) / 2
            switch outcome {
            case .success(.done):
                (state.failure, state.setbacks) = (nil, 0)
            case .success(.fruitless):
                (state.failure, state.setbacks, state.pausedUntil) = (nil, state.setbacks + 1, now + pause)
            case .success(.refused(let pause)):
                state.pausedUntil = now + pause
                return
            case .failure(let error):
                state.failure = error as? SealwaxError ?? Self.unanswered
                (state.setbacks, state.pausedUntil) = (state.setbacks + 1, now + pause)
                state.failedCount += 1
                return
            }
            // Only an answer ends the older tries: a store may refuse a second call while it works on the first.
            overtaken = Array(state.running[..<place])
            state.running.removeFirst(place)
        }
        for old in overtaken { old.task.cancel() }
    }
}
