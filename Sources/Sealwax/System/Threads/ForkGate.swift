internal import SealwaxLibC

#if os(Linux)
    internal import CSealwaxLinux
#endif

/// Makes a fork wait until no thread is inside a lane or a ``Locked``, since a child has no thread to leave them.
///
/// Apple's systems do not support a child that goes on without `exec`, so there it only counts forks.
struct ForkGate: @unchecked Sendable {
    static let shared: ForkGate = {
        #if os(Linux)
            sealwax_watch_forks()
        #else
            pthread_atfork(nil, nil) { ForkGate.shared.forks.pointee += 1 }
        #endif
        return ForkGate()
    }()

    let lanes: UnsafeBufferPointer<Lane> = Lane.makeAll()
    /// The index of the lane that a thread tries first.
    let preferredLane: pthread_key_t = makeThreadKey()
    /// Written only in a new child, which has a single thread.
    private let forks: UnsafeMutablePointer<Int> = .allocate(capacity: 1)
    #if os(Linux)
        private let gate: UnsafeMutablePointer<pthread_rwlock_t> = UnsafeMutableRawPointer.allocate(
            byteCount: 256, alignment: 128
        )
        .bindMemory(to: pthread_rwlock_t.self, capacity: 1)
        private let isClosing: UnsafeMutablePointer<Bool> = .allocate(capacity: 1)
        /// Not null on a thread that is inside.
        private let inside: pthread_key_t = makeThreadKey()
    #endif

    init() {
        forks.initialize(to: 0)
        #if os(Linux)
            isClosing.initialize(to: false)
            pthread_rwlock_init(gate, nil)
        #endif
    }

    var generation: Int { forks.pointee }

    /// `body` must not enter a lane.
    @inline(__always)
    func holdingOffForks<Output>(_ body: () throws -> Output) rethrows -> Output {
        #if os(Linux)
            let isOutermost = enter()
            defer { if isOutermost { leave() } }
        #endif
        return try body()
    }
}

#if os(Linux)
    extension ForkGate {
        /// The lanes come first, so no thread that waits at the gate is in a lane that the fork still needs.
        func close() {
            for lane in lanes { lane.enter() }
            sealwax_store_flag(isClosing, true)
            pthread_rwlock_wrlock(gate)
            // The thread that forks may still use a `Locked`.
            pthread_setspecific(inside, gate)
        }

        func reopen() {
            leave()
            letThreadsIn()
        }

        func reopenInChild() {
            forks.pointee += 1
            // The gate remembers its writer by an ID that the child's thread does not have.
            pthread_rwlock_init(gate, nil)
            pthread_setspecific(inside, nil)
            letThreadsIn()
        }

        private func letThreadsIn() {
            sealwax_store_flag(isClosing, false)
            for lane in lanes { lane.leave() }
        }

        /// False if the thread is inside already. Others give way to a fork, which readers would otherwise starve.
        private func enter() -> Bool {
            guard pthread_getspecific(inside) == nil else { return false }
            while sealwax_load_flag(isClosing) { usleep(100) }
            pthread_rwlock_rdlock(gate)
            pthread_setspecific(inside, gate)
            return true
        }

        private func leave() {
            pthread_setspecific(inside, nil)
            pthread_rwlock_unlock(gate)
        }
    }
#endif
