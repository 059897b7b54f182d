/// State that tasks wait on, as threads do on a ``Monitor``.
final class AsyncMonitor<State>: Sendable {
    private struct Guarded {
        var state: State
        var waiters: [Int: AsyncStream<Void>.Continuation] = [:]
        var lastWaiter: Int = 0
    }

    private let environment: any Environment
    private let guarded: Locked<Guarded>

    init(_ state: State, in environment: any Environment) {
        self.environment = environment
        guarded = Locked(Guarded(state: state))
    }

    /// Reads or changes the state in a way that nobody waits for.
    func quietly<Output>(_ body: (inout State) -> Output) -> Output { guarded.withLock { body(&$0.state) } }

    /// Changes the state and wakes those who wait, in the order that they came.
    func update(_ body: (inout State) -> Void) {
        let waiters = guarded.withLock { guarded in
            body(&guarded.state)
            return guarded.waiters
        }
        for (_, waiter) in waiters.sorted(by: { $0.key < $1.key }) { waiter.yield() }
    }

    /// Returns when the state is ready, or at the deadline in ``Environment/uptime``. It throws only if cancelled.
    func wait(until deadline: Double, for isReady: (State) -> Bool) async throws {
        let seconds = deadline - environment.uptime
        guard seconds > 0, !quietly({ isReady($0) }) else { return }
        let (changes, waiter) = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
        let place = guarded.withLock { guarded in
            guarded.lastWaiter += 1
            guarded.waiters[guarded.lastWaiter] = waiter
            return guarded.lastWaiter
        }
        var timer: Task<Void, Never>?
        if seconds.isFinite {
            timer = environment.start { [environment] in
                try? await environment.sleep(seconds: seconds)
                waiter.finish()
            }
        }
        defer {
            timer?.cancel()
            guarded.withLock { $0.waiters[place] = nil }
        }
        // The state may have changed before this waiter was listed.
        waiter.yield()
        for await _ in changes where quietly({ isReady($0) }) { return }
        try Task.checkCancellation()
    }
}

extension Environment {
    /// Calls a user's async code in a task of its own, since that code may stall without ever noticing a cancellation.
    /// Cancelling the caller ends the wait, and is passed on.
    func call<Output: Sendable>(
        _ work: @escaping @Sendable () async throws -> Output, explaining explain: (any Error) -> SealwaxError
    ) async throws -> Output {
        try Task.checkCancellation()
        let (answers, answer) = AsyncStream<Result<Output, any Error>>.makeStream()
        let task = start { do { answer.yield(.success(try await work())) } catch { answer.yield(.failure(error)) } }
        defer { task.cancel() }
        for await result in answers { return try result.mapError(explain).get() }
        throw CancellationError()
    }
}
