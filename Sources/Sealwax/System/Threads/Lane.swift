internal import SealwaxLibC

/// Work on this many bytes or more runs outside the lanes, since short messages would wait behind it.
let smallestWorkOutsideLanes: Int = 2 << 20

/// One of a few mutexes for each processor, so that threads neither wait nor share cache lines.
///
/// The whole process shares them, so that a fork can wait for them all. A thread that is in a lane enters no other, and
/// runs no user's code.
struct Lane {
    let index: Int
    private let mutex: UnsafeMutablePointer<pthread_mutex_t>

    /// They last as long as the process, so that finding one counts no reference.
    static func makeAll() -> UnsafeBufferPointer<Lane> {
        let lanes = UnsafeMutableBufferPointer<Lane>.allocate(capacity: min(4 * Host.processorCount, 128))
        for index in lanes.indices {
            let memory = UnsafeMutableRawPointer.allocate(byteCount: 128, alignment: 128)
            lanes[index] = Lane(index: index, mutex: memory.bindMemory(to: pthread_mutex_t.self, capacity: 1))
            pthread_mutex_init(lanes[index].mutex, nil)
        }
        return UnsafeBufferPointer(lanes)
    }

    /// Every thread starts at the first lane, and moves on only when it finds that one busy.
    @inline(__always)
    static func enter() -> Lane {
        let preferred = ForkGate.shared.lanes[Int(bitPattern: pthread_getspecific(ForkGate.shared.preferredLane))]
        return pthread_mutex_trylock(preferred.mutex) == 0 ? preferred : preferred.enterAnother()
    }

    func enter() { pthread_mutex_lock(mutex) }

    @inline(__always)
    func leave() { pthread_mutex_unlock(mutex) }

    private func enterAnother() -> Lane {
        let lanes = ForkGate.shared.lanes
        for step in 1..<lanes.count {
            let lane = lanes[(index + step) % lanes.count]
            guard pthread_mutex_trylock(lane.mutex) == 0 else { continue }
            pthread_setspecific(ForkGate.shared.preferredLane, UnsafeRawPointer(bitPattern: lane.index))
            return lane
        }
        enter()
        return self
    }
}

/// A piece of scratch state for each ``Lane``, which belongs to the thread that is in that lane.
final class PerLane<Scratch>: @unchecked Sendable {
    private let slots: UnsafeMutableBufferPointer<Scratch?> = .allocate(capacity: ForkGate.shared.lanes.count)

    init() { slots.initialize(repeating: nil) }

    deinit { slots.deinitialize().deallocate() }

    @inline(__always)
    subscript(lane: Lane) -> Scratch? {
        get { slots[lane.index] }
        set { slots[lane.index] = newValue }
    }

    /// Empties every lane of each, waiting for those in use.
    static func clear(_ all: [PerLane]) {
        for lane in ForkGate.shared.lanes {
            lane.enter()
            let dropped = all.compactMap { $0[lane].take() }
            lane.leave()
            // Wiping thousands of schedules must not block the lane.
            withExtendedLifetime(dropped) {}
        }
    }
}
