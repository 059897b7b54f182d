/// State that tasks wait on, as threads do on a ``Monitor``.
final class AsyncMonitor<State>: Sendable {
    private let environment: any Environment
    private let guarded: Locked<(state: State, waiters: [AsyncStream<Void>.Continuation])>

    init(_ state: State, in environment: any Environment) {
        self.environment = environment
        guarded = Locked((state, []))
    }

    /// Reads or changes the state in a way that nobody waits for.
    func quietly<Output>(_ body: (inout State) -> Output) -> Output { guarded.withLock { body(&$0.state) } }

    /// Changes the state and wakes those who wait, in the order that they came.
    func update(_ body: (inout State) -> Void) {
        quietly(body)
        for waiter in guarded.withLock({ exchange(&$0.waiters, with: []) }) { waiter.yield() }
    }

    /// Returns when the state is ready, or at the deadline in ``Environment/uptime``. It throws only if cancelled.
    func wait(until deadline: Double, for isReady: (State) -> Bool) async throws {
        let seconds = deadline - environment.uptime
        guard seconds > 0, !quietly({ isReady($0) }) else { return }
        let (changes, waiter) = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
        var timer: Task<Void, Never>?
        if seconds.isFinite {
            timer = environment.start { [environment] in
                try? await environment.sleep(seconds: seconds)
                waiter.finish()
            }
        }
        defer { timer?.cancel() }
        var change = changes.makeAsyncIterator()
        repeat {
            // It is listed before it looks, so that no change falls between the two.
            guarded.withLock { $0.waiters.append(waiter) }
            if quietly({ isReady($0) }) { return }
        } while await change.next() != nil && !quietly({ isReady($0) })
        try Task.checkCancellation()
    }
}

extension Environment {
    /// Calls a user's async code in a task of its own, since that code may stall without ever noticing a cancellation.
    /// Cancelling the caller ends the wait, and is passed on. Its error may quote a secret, so it stays out of `message`.
    func call<Output: Sendable>(
        orFail message: @autoclosure () -> String, _ work: @escaping @Sendable () async throws -> Output
    ) async throws -> Output {
        try Task.checkCancellation()
        let (answers, answer) = AsyncStream<Result<Output, any Error>>.makeStream()
        let task = start { do { answer.yield(.success(try await work())) } catch { answer.yield(.failure(error)) } }
        defer { task.cancel() }
        for await result in answers {
            return try result.mapError { SealwaxError(.io, message(), underlying: $0) }.get()
        }
        throw CancellationError()
    }
}
