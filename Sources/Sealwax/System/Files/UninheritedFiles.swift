internal import SealwaxLibC

/// The open files that a forked child lets go of at once.
///
/// A file lock belongs to the open file. If a parent died with one, a child that had the file would keep it for ever.
/// Apple's systems support no child that goes on without `exec`, which closes them all.
enum UninheritedFiles {
    private static let state: Locked<(descriptors: [Int32], forks: Int)> = Locked(([], 0))

    /// Gives a file that no child has open. Remove it before it is closed.
    static func add(_ open: () throws -> File) throws -> File {
        while true {
            let forks = state.withLock { $0.forks }
            let file = try open()
            let wasAdded = state.withLock { state in
                // A child forked since then may have the file already.
                if state.forks == forks { state.descriptors.append(file.descriptor) }
                return state.forks == forks
            }
            if wasAdded { return file }
        }
    }

    static func remove(_ file: File) {
        withExtendedLifetime(file) { state.withLock { $0.descriptors.removeAll { $0 == file.descriptor } } }
    }

    /// Call it while the fork holds every ``Lane``.
    static func countFork() { state.withLock { $0.forks += 1 } }

    static func dropInChild() {
        for descriptor in state.withLock({ $0.descriptors }) {
            // The number stays in use, since the thread that forked may go on to release and close it.
            close(descriptor)
            let placeholder = open("/dev/null", O_RDONLY | O_CLOEXEC)
            guard placeholder >= 0, placeholder != descriptor else { continue }
            _ = fcntl(placeholder, F_DUPFD_CLOEXEC, descriptor)
            close(placeholder)
        }
        state.withLock { $0.descriptors = [] }
    }
}
