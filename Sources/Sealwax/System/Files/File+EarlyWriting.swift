// Left alone, the system starts the disk only when a new file is flushed, and until then keeps all of it in memory.
// Only Linux has a call to start it sooner.
#if os(Linux)
    internal import CSealwaxLinux
    internal import SealwaxLibC

    extension File {
        private static let step: Int64 = 8 << 20
        private static let lead: Int64 = 64 << 20
        /// SYNC_FILE_RANGE_WRITE, and that with both of its waits.
        private static let start: UInt32 = 2
        private static let startAndWait: UInt32 = 7

        /// Whether the system has the call, and a sandbox allows it. Ask while the file is empty: later on, the same
        /// errors can report a failed write, which the kernel does only once, so that the flush at the end would succeed.
        static func canWriteEarly(_ descriptor: Int32) -> Bool {
            retryingInterrupts { sync_file_range(descriptor, 0, 0, start) } == 0
                || ![ENOSYS, EOPNOTSUPP, EINVAL, ESPIPE, EPERM].contains(errno)
        }

        /// Call it when `count` bytes have been written up to `end`. For a new file, it starts the disk on each 8 MiB
        /// that they complete, and waits for those that lie 64 MiB behind. It makes nothing durable.
        func writeEarly(count: Int, upTo end: UInt64) throws {
            guard writesEarly else { return }
            for index in (Int64(end) - Int64(count)) / Self.step..<Int64(end) / Self.step {
                try writeOut(from: index * Self.step, flags: Self.start)
                let behind = index * Self.step - Self.lead
                guard behind >= 0 else { continue }
                try writeOut(from: behind, flags: Self.startAndWait)
                // Giving the pages back lets the next writes use them again. It is only advice.
                posix_fadvise(descriptor, off_t(clamping: behind), off_t(Self.step), POSIX_FADV_DONTNEED)
            }
        }

        private func writeOut(from offset: Int64, flags: UInt32) throws {
            let result = retryingInterrupts {
                sync_file_range(descriptor, numericCast(offset), numericCast(Self.step), flags)
            }
            guard result == 0 else { throw SealwaxError.io("write", name) }
        }
    }
#else
    extension File {
        static func canWriteEarly(_ descriptor: Int32) -> Bool { false }

        func writeEarly(count: Int, upTo end: UInt64) throws {}
    }
#endif
