internal import SealwaxLibC

/// State that one thread at a time may use, and only briefly: never across I/O, a user's code or a wait for a lane.
///
/// The standard library's `Mutex` needs iOS 18.
final class Locked<State>: @unchecked Sendable {
    private static var cacheLine: Int { 64 }

    /// It starts a cache line, which it shares with the state and with nothing else.
    let mutex: UnsafeMutablePointer<pthread_mutex_t>
    let guarded: UnsafeMutablePointer<State>
    private let memory: UnsafeMutableRawPointer

    init(_ first: State) {
        // An aligned allocation costs several plain ones, so this aligns by hand.
        let size = MemoryLayout<(pthread_mutex_t, State)>.stride.roundedUp(toMultipleOf: Self.cacheLine)
        memory = .allocate(byteCount: Self.cacheLine + size, alignment: 16)
        let start = memory + (-Int(bitPattern: memory) & (Self.cacheLine - 1))
        mutex = start.bindMemory(to: pthread_mutex_t.self, capacity: 1)
        let place = UnsafeMutableRawPointer(mutex + 1).alignedUp(for: State.self)
        guarded = place.initializeMemory(as: State.self, repeating: first, count: 1)
        pthread_mutex_init(mutex, nil)
    }

    deinit {
        guarded.deinitialize(count: 1)
        pthread_mutex_destroy(mutex)
        memory.deallocate()
    }

    /// It is held only within a lane, so that no forked child finds it taken.
    @inline(__always)
    func withLock<Output>(_ body: (inout State) throws -> Output) rethrows -> Output {
        let lane = Lane.enter()
        defer { lane.leave() }
        return try withLockIgnoringForks(body)
    }

    /// For a caller that is in a lane already, and for state that a forked child never uses.
    @inline(__always)
    func withLockIgnoringForks<Output>(_ body: (inout State) throws -> Output) rethrows -> Output {
        if pthread_mutex_trylock(mutex) != 0 { lockContended() }
        defer { pthread_mutex_unlock(mutex) }
        return try body(&guarded.pointee)
    }

    /// Most holders leave within nanoseconds, and going to sleep costs microseconds.
    private func lockContended() {
        for _ in 0..<100 where pthread_mutex_trylock(mutex) == 0 { return }
        pthread_mutex_lock(mutex)
    }
}
