internal import SealwaxLibC

/// State that threads wait on.
final class Monitor<State>: @unchecked Sendable {
    private let state: Locked<State>
    private let changed: UnsafeMutablePointer<pthread_cond_t> = .allocate(capacity: 1)

    init(_ first: State) {
        state = Locked(first)
        pthread_cond_init(changed, nil)
    }

    deinit {
        pthread_cond_destroy(changed)
        changed.deallocate()
    }

    /// Changes the state and wakes those who wait.
    func update(_ body: (inout State) -> Void) {
        state.withLockIgnoringForks(body)
        pthread_cond_broadcast(changed)
    }

    /// Runs `attempt` until it gives a result: after each update, and each second, so that it can see a cancellation.
    func wait<Output>(for attempt: (inout State) throws -> Output?) rethrows -> Output {
        pthread_mutex_lock(state.mutex)
        defer { pthread_mutex_unlock(state.mutex) }
        while true {
            if let result = try attempt(&state.guarded.pointee) { return result }
            var deadline = timespec()
            clock_gettime(CLOCK_REALTIME, &deadline)
            deadline.tv_sec += 1
            pthread_cond_timedwait(changed, state.mutex, &deadline)
        }
    }
}
