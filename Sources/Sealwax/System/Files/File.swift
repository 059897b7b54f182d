internal import SealwaxLibC

/// An open file or pipe. Reads and writes go on through short transfers and signals, and cancelling ends their waits.
final class File: Sendable {
    let descriptor: Int32
    /// The path, or other words for the file in an error.
    let name: String
    /// Whether it was made here, to be flushed, and the disk can be started on it before that.
    let writesEarly: Bool
    private let isOwned: Bool
    /// Whether each transfer waits until the file is ready, and a write is no longer than a ready pipe must take.
    /// A caller's descriptor may be shared, so it is never told not to block.
    private let waitsFirst: Bool
    private let isSocket: Bool

    private init(_ descriptor: Int32, name: String, isOwned: Bool, waitsFirst: Bool = false, isNew: Bool = false) {
        self.descriptor = descriptor
        self.name = name
        self.isOwned = isOwned
        self.waitsFirst = waitsFirst
        isSocket = !isOwned && FileStatus(descriptor: descriptor)?.isSocket == true
        writesEarly = isNew && Self.canWriteEarly(descriptor)
    }

    /// Reads from a descriptor that the caller keeps and closes.
    convenience init(borrowing descriptor: Int32) {
        let mayBlock = FileStatus(descriptor: descriptor)?.isRegular == false
        self.init(descriptor, name: "file descriptor \(descriptor)", isOwned: false, waitsFirst: mayBlock)
    }

    /// Writes to a descriptor that the caller keeps and closes.
    convenience init(borrowingOutput descriptor: Int32) throws {
        let borrowed = File(borrowing: descriptor)
        try Stall(file: borrowed, direction: .write).requireOpen()
        let status = try borrowed.status()
        #if os(Linux)
            // Opening a pipe again gives flags of our own, and each write to a socket can be told not to block.
            let reopened = status.isPipe ? open(borrowed.procPath, O_WRONLY | O_NONBLOCK | O_CLOEXEC) : -1
            if reopened >= 0 || status.isSocket {
                self.init(status.isSocket ? descriptor : reopened, name: borrowed.name, isOwned: !status.isSocket)
                return
            }
        #endif
        // Such short writes are slow, so they are only for work that can be cancelled.
        let mustWait = Cancellation.isPossible && (status.isPipe || status.isSocket || isatty(descriptor) == 1)
        self.init(descriptor, name: borrowed.name, isOwned: false, waitsFirst: mustWait)
    }

    /// With a `destination`, it is a new file that will be flushed, and then take that name.
    convenience init(_ path: FilePath, flags: Int32, for destination: FilePath? = nil, waitsFirst: Bool = false) throws
    {
        let name = (destination ?? path).description
        let opened = retryingInterrupts { open(path.cString, flags | O_CLOEXEC | O_NOCTTY, 0o600) }
        guard opened >= 0 else { throw SealwaxError.io("open", name) }
        self.init(opened, name: name, isOwned: true, waitsFirst: waitsFirst, isNew: destination != nil)
    }

    /// Opens a file, a device or a named pipe. For a pipe, it waits for a writer.
    convenience init(reading path: FilePath) throws {
        let status = try? path.status()
        let isPipe = status?.isPipe == true
        // A blocking `open` could not be cancelled. A read before any writer has come would seem to be the end.
        try self.init(
            path, flags: O_RDONLY | (isPipe ? O_NONBLOCK : 0), waitsFirst: !isPipe && status?.isRegular == false)
        if isPipe { try Stall(file: self, direction: .read).waitUntilReady(whileIdle: Cancellation.check) }
    }

    /// Opens a regular file, and refuses a pipe or a device without waiting for it.
    ///
    /// If it is writable, each write is flushed within its own system call, so that no kill comes between the two.
    convenience init(regular path: FilePath, writable: Bool = false) throws {
        do {
            try self.init(path, flags: (writable ? O_RDWR | O_DSYNC : O_RDONLY) | O_NONBLOCK)
        } catch let error as SealwaxError {
            throw Platform.explainingLockedDevice(error, at: path, writing: writable)
        }
        guard try status().isRegular else {
            throw SealwaxError(.io, "\(path) is not a regular file. Check the path.").about(path: name)
        }
    }

    deinit {
        if isOwned { close(descriptor) }
    }

    /// A name for it, on Linux. `/proc/self` is the main thread's, and is empty once that has left.
    var procPath: String { "/proc/thread-self/fd/\(descriptor)" }

    func status() throws -> FileStatus {
        guard let status = FileStatus(descriptor: descriptor) else { throw SealwaxError.io("examine", name) }
        return status
    }

    /// The bytes between the position and the end, where that is known.
    func remainingSize() throws -> UInt64? {
        let status = try status()
        guard status.isRegular else { return nil }
        return status.size - min(status.size, position)
    }

    var position: UInt64 { UInt64(clamping: lseek(descriptor, 0, SEEK_CUR)) }

    /// Fills the buffer, or stops short at the end of the input. `whileIdle` throws to end a wait.
    func read(into buffer: MutableRawBytes, whileIdle: () throws -> Void = Cancellation.check) throws -> Int {
        try transfer(buffer.count, .read, whileIdle: whileIdle) { done in
            SealwaxLibC.read(descriptor, buffer.pointer + done, buffer.count - done)
        }
    }

    func read(into buffer: MutableRawBytes, at offset: UInt64) throws -> Int {
        try transfer(buffer.count, .read, whileIdle: Cancellation.check) { done in
            pread(descriptor, buffer.pointer + done, buffer.count - done, off_t(clamping: offset + UInt64(done)))
        }
    }

    /// At most `limit` bytes from the position on.
    func read(upTo limit: Int) throws -> [UInt8] {
        try [UInt8](unsafeUninitializedCapacity: limit) { (buffer, count) in
            count = try read(into: MutableRawBytes(buffer).part(at: 0, count: limit))
        }
    }

    /// Adds to `start` until `missingCount` asks for no more, or the input ends.
    func read(after start: [UInt8] = [], until missingCount: ([UInt8]) throws -> Int) throws -> [UInt8] {
        var bytes = start
        while case let missing = try missingCount(bytes), missing > 0 {
            let more = try read(upTo: missing)
            bytes += more
            if more.count < missing { break }
        }
        return bytes
    }

    /// Writes all the bytes, at the position or at `offset`. `whileIdle` throws to end a wait.
    func write(_ bytes: RawBytes, at offset: Int? = nil, whileIdle: () throws -> Void = Cancellation.check) throws {
        let written = try transfer(bytes.count, .write, whileIdle: whileIdle) { done in
            let rest = bytes.part(from: done)
            if let offset { return pwrite(descriptor, rest.pointer, rest.count, off_t(offset + done)) }
            let count = waitsFirst ? min(rest.count, Int(PIPE_BUF)) : rest.count
            // Darwin refuses F_SETNOSIGPIPE on a socket that is no longer connected, and `write` would then signal.
            if isSocket { return send(descriptor, rest.pointer, count, Int32(MSG_DONTWAIT | MSG_NOSIGNAL)) }
            return SealwaxLibC.write(descriptor, rest.pointer, count)
        }
        guard written == bytes.count else { throw SealwaxError.io("write", name, number: ENOSPC) }
    }

    /// Returns once the contents would survive a power cut.
    func flush() throws {
        if try Platform.flushThroughDriveCache(self) { return }
        guard retryingInterrupts({ fsync(descriptor) }) == 0 else { throw SealwaxError.io("flush", name) }
    }

    /// Runs `body` so that writing to a closed pipe is an error, not a signal that ends the process.
    /// Threads that `body` starts inherit this.
    func withoutPipeSignal<Output>(_ body: () throws -> Output) rethrows -> Output {
        #if canImport(Darwin)
            let previous = fcntl(descriptor, F_GETNOSIGPIPE)
            _ = fcntl(descriptor, F_SETNOSIGPIPE, 1)
            defer { _ = fcntl(descriptor, F_SETNOSIGPIPE, max(previous, 0)) }
        #else
            var blocked = sigset_t()
            var previous = sigset_t()
            sigemptyset(&blocked)
            sigaddset(&blocked, SIGPIPE)
            pthread_sigmask(SIG_BLOCK, &blocked, &previous)
            defer {
                var noWait = timespec()
                if sigismember(&previous, SIGPIPE) == 0 { retryingInterrupts { sigtimedwait(&blocked, nil, &noWait) } }
                pthread_sigmask(SIG_SETMASK, &previous, nil)
            }
        #endif
        return try body()
    }

    private func transfer(
        _ count: Int, _ direction: Stall.Direction, whileIdle: () throws -> Void, _ step: (Int) -> Int
    ) throws -> Int {
        var done = 0
        var stall = Stall(file: self, direction: direction)
        while done < count {
            if waitsFirst { try stall.waitUntilReady(whileIdle: whileIdle) }
            let moved = step(done)
            if moved == 0 { break }
            if moved > 0 {
                done += moved
                stall.start = Host.uptime
            } else if errno == EAGAIN {
                try stall.waitBriefly(whileIdle: whileIdle)
            } else if errno != EINTR {
                throw SealwaxError.io(direction.rawValue, name)
            }
        }
        return done
    }
}
