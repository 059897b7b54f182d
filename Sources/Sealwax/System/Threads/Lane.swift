internal import SealwaxLibC

/// Work on this many bytes or more runs outside the lanes, since short messages would wait behind it.
let smallestWorkOutsideLanes: Int = 2 << 20

/// One of a few mutexes for each processor, so that threads neither wait nor share cache lines.
///
/// The whole process shares them, and a fork waits for them all, since a child has no thread to leave them. A thread
/// that is in a lane runs no user's code, and if it enters again, it gets the same lane.
struct Lane {
    /// They last as long as the process, so that finding one counts no reference.
    nonisolated(unsafe) static let all: UnsafeMutableBufferPointer<Lane> = {
        let lanes = UnsafeMutableBufferPointer<Lane>.allocate(capacity: min(4 * Host.processorCount, 128))
        for index in lanes.indices {
            let memory = UnsafeMutableRawPointer.allocate(byteCount: 128, alignment: 128)
            lanes[index] = Lane(index: index, mutex: memory.bindMemory(to: pthread_mutex_t.self, capacity: 1))
            lanes[index].reset()
        }
        return lanes
    }()
    /// The index of the lane that a thread is in, or was in last.
    private static let preference: pthread_key_t = makeThreadKey()

    let index: Int
    private let mutex: UnsafeMutablePointer<pthread_mutex_t>

    /// Every thread starts at the first lane, and moves on only when it finds that one busy.
    @inline(__always)
    static func enter() -> Lane {
        let preferred = all[Int(bitPattern: pthread_getspecific(preference))]
        return pthread_mutex_trylock(preferred.mutex) == 0 ? preferred : preferred.enterAnother()
    }

    func enter() { pthread_mutex_lock(mutex) }

    @inline(__always)
    func leave() { pthread_mutex_unlock(mutex) }

    /// Makes it free. A forked child cannot leave it, since the mutex knows its holder by the parent's thread ID.
    func reset() {
        var attributes = pthread_mutexattr_t()
        pthread_mutexattr_init(&attributes)
        pthread_mutexattr_settype(&attributes, Int32(PTHREAD_MUTEX_RECURSIVE))
        pthread_mutex_init(mutex, &attributes)
        pthread_mutexattr_destroy(&attributes)
    }

    private func enterAnother() -> Lane {
        for step in 1..<Self.all.count {
            let lane = Self.all[(index + step) % Self.all.count]
            guard pthread_mutex_trylock(lane.mutex) == 0 else { continue }
            pthread_setspecific(Self.preference, UnsafeRawPointer(bitPattern: lane.index))
            return lane
        }
        enter()
        return self
    }
}

/// A piece of scratch state for each ``Lane``, which belongs to the thread that is in that lane.
final class PerLane<Scratch>: @unchecked Sendable {
    private let slots: UnsafeMutableBufferPointer<Scratch?> = .allocate(capacity: Lane.all.count)

    init() { slots.initialize(repeating: nil) }

    deinit { slots.deinitialize().deallocate() }

    @inline(__always)
    subscript(lane: Lane) -> Scratch? {
        get { slots[lane.index] }
        set { slots[lane.index] = newValue }
    }

    /// Empties every lane of each, waiting for those in use.
    static func clear(_ all: [PerLane]) {
        for lane in Lane.all {
            lane.enter()
            let dropped = all.compactMap { $0[lane].take() }
            lane.leave()
            // Wiping thousands of schedules must not block the lane.
            withExtendedLifetime(dropped) {}
        }
    }
}
