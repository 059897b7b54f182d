import SealwaxFoundation

extension Opening {
    /// Opens a sealed file.
    ///
    /// It blocks, and uses up to four threads and a few MiB, so in async code call it through ``offload(_:)``.
    ///
    /// - Parameters:
    ///   - source: A sealed file, or a named pipe.
    ///   - destination: It appears only once the whole file has verified, with mode 0600.
    ///   - context: The context that sealed it.
    ///   - progress: Called on the calling thread as work goes on. Throw to cancel.
    /// - Throws: `authenticationFailed` or `truncated` for a damaged file, `io` if a file fails, and `invalidArgument`
    ///   if the destination is the source, holds keys or is no file. Also the errors of ``open(_:context:)``,
    ///   `CancellationError`, and those of `progress`.
    public func openFile(
        at source: URL, to destination: URL, context: SealContext, progress: StreamProgress.Handler? = nil
    ) throws {
        try transfer(source, destination) { try pump($0, to: $1, context: context, progress: progress) }
    }

    /// Checks every byte of a sealed file, and writes nothing. It blocks.
    ///
    /// - Parameters:
    ///   - source: A sealed file, or a named pipe.
    ///   - context: The context that sealed it.
    ///   - progress: Called on the calling thread as work goes on. Throw to cancel.
    /// - Throws: As ``openFile(at:to:context:progress:)`` does.
    public func verifyFile(at source: URL, context: SealContext, progress: StreamProgress.Handler? = nil) throws {
        try pump(File(reading: FilePath(source)), to: nil, context: context, progress: progress)
    }

    /// Opens a stream from one file descriptor to another. It blocks, and closes neither.
    ///
    /// Only verified chunks are written, but **the whole is verified only when this returns**.
    ///
    /// - Parameters:
    ///   - input: A file, a pipe or a socket that is open for reading.
    ///   - output: One that is open for writing. After an error, discard what it was given.
    ///   - context: The context that sealed it.
    ///   - progress: Called on the calling thread as work goes on. Throw to cancel.
    /// - Throws: As ``openFile(at:to:context:progress:)`` does, and `io` once a socket passes its own time limit.
    public func open(
        from input: Int32, to output: Int32, context: SealContext, progress: StreamProgress.Handler? = nil
    ) throws {
        try transfer(input, output) { try pump($0, to: $1, context: context, progress: progress) }
    }

    /// Checks every byte of the stream that a file descriptor gives. It blocks, and neither writes nor closes anything.
    ///
    /// - Parameters:
    ///   - input: A file, a pipe or a socket that is open for reading.
    ///   - context: The context that sealed it.
    ///   - progress: Called on the calling thread as work goes on. Throw to cancel.
    /// - Throws: As ``open(from:to:context:progress:)`` does.
    public func verify(from input: Int32, context: SealContext, progress: StreamProgress.Handler? = nil) throws {
        try pump(File(borrowing: input), to: nil, context: context, progress: progress)
    }

    /// Opens a sealed file for reading at any place. It blocks while it verifies the header and the last chunk.
    ///
    /// - Parameters:
    ///   - url: The sealed file.
    ///   - context: The context that sealed it.
    /// - Returns: A reader whose `count` has been verified. It keeps the file open.
    /// - Throws: As ``openFile(at:to:context:progress:)`` does.
    public func reader(for url: URL, context: SealContext) throws -> SealedFileReader {
        try SealedFileReader(url, reader: openingStream(context: context).reader)
    }

    /// Opens a stream that arrives as a sequence of pieces.
    ///
    /// Every piece has verified, but **the whole is verified only when the sequence ends without throwing**.
    ///
    /// - Parameters:
    ///   - sealed: Pieces of any sizes. It is read only as output is asked for.
    ///   - context: The context that sealed it.
    /// - Returns: The plaintext in pieces. Iterating throws as ``OpeningStream`` does.
    public func open<Pieces: AsyncSequence>(stream sealed: Pieces, context: SealContext) -> AsyncSealwaxSequence<Pieces>
    where Pieces.Element: DataProtocol {
        AsyncSealwaxSequence(base: sealed) { try openingStream(context: context) }
    }

    /// Opens a sealed stream that is kept elsewhere, for reading at any place.
    ///
    /// It fetches the header and the last chunk, so that the length is true. It does not block: a passphrase's Argon2id
    /// runs on a thread of its own.
    ///
    /// - Parameters:
    ///   - size: The size of the sealed stream, as `Content-Length` gives it.
    ///   - context: The context that sealed it.
    ///   - fetch: Gives exactly the sealed bytes in a range. The reader keeps it.
    /// - Returns: A reader whose `count` has been verified.
    /// - Throws: `truncated` or `authenticationFailed` for a wrong size, and the errors of ``open(_:context:)`` and of
    ///   ``AsyncSealedReader/read(_:)``.
    public func reader(
        size: UInt64, context: SealContext, fetch: @escaping AsyncSealedReader.Fetch
    ) async throws -> AsyncSealedReader {
        try await AsyncSealedReader(size: size, reader: openingStream(context: context).reader, fetch: fetch)
    }

    private func pump(_ input: File, to output: File?, context: SealContext, progress: StreamProgress.Handler?) throws {
        let reader = try openingStream(context: context).reader
        let total = try input.remainingSize()
        let preamble = try reader.readPreamble(from: input)
        try Pipeline(direction: .opening, key: reader.chunkKey(from: preamble), input: input, output: output).run {
            try progress?(StreamProgress(completedBytes: UInt64(preamble.count) + $0, totalBytes: total))
        }
    }
}
