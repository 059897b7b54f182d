import SealwaxFoundation

extension Sealing {
    /// Seals a file of any size.
    ///
    /// It blocks, and uses up to four threads and a few MiB, so in async code call it through ``offload(_:)``.
    ///
    /// A destination that is a symbolic link keeps its link, and the new file belongs to the caller. A change to the
    /// source is noticed by its size and its modification time.
    ///
    /// - Parameters:
    ///   - source: A file or a named pipe. For a log that may grow, use ``seal(from:to:context:progress:)``.
    ///   - destination: It appears complete, with mode 0600, or is left as it was.
    ///   - context: Where the stream belongs. Opening needs the same one.
    ///   - progress: Called on the calling thread as work goes on. Throw to cancel.
    /// - Throws: `io` if a file fails or the source changes meanwhile, and `invalidArgument` if the destination is the
    ///   source, holds keys or is no file. Also the errors of sealing, `CancellationError`, and those of `progress`.
    public func sealFile(
        at source: URL, to destination: URL, context: SealContext, progress: StreamProgress.Handler? = nil
    ) throws {
        try transfer(source, destination) {
            try pump($0, mayGrow: false, to: $1, context: context, progress: progress).bringUpToDate($1)
        }
    }

    /// Seals all that can be read from one file descriptor to another. It blocks, and closes neither.
    ///
    /// It never changes a descriptor's flags, and waits for one that does not block. A pipe whose reader has gone gives
    /// an `io` error and no signal, and `SO_RCVTIMEO` or `SO_SNDTIMEO` one with `ETIMEDOUT`.
    ///
    /// - Parameters:
    ///   - input: A file, a pipe or a socket that is open for reading.
    ///   - output: One that is open for writing. After an error, discard what it was given.
    ///   - context: Where the stream belongs. Opening needs the same one.
    ///   - progress: Called on the calling thread as work goes on. Throw to cancel.
    /// - Throws: As ``sealFile(at:to:context:progress:)`` does, and `io` once a socket passes its own time limit.
    public func seal(
        from input: Int32, to output: Int32, context: SealContext, progress: StreamProgress.Handler? = nil
    ) throws {
        try transfer(input, output) {
            try pump($0, mayGrow: true, to: $1, context: context, progress: progress).confirmKey()
        }
    }

    /// Seals a sequence of pieces as one stream.
    ///
    /// - Parameters:
    ///   - plaintext: Pieces of any sizes. It is read only as output is asked for.
    ///   - context: Where the stream belongs. Opening needs the same one.
    /// - Returns: The sealed bytes in pieces. Iterating throws as ``SealingStream`` does.
    public func seal<Pieces: AsyncSequence>(
        stream plaintext: Pieces, context: SealContext
    ) -> AsyncSealwaxSequence<Pieces> where Pieces.Element: DataProtocol {
        AsyncSealwaxSequence(base: plaintext) { try sealingStream(context: context) }
    }

    /// The stream is started only once both ends are open, since that charges a budget and may run Argon2id.
    private func pump(
        _ input: File, mayGrow: Bool, to output: File, context: SealContext, progress: StreamProgress.Handler?
    ) throws -> StreamWriter {
        let before = try input.status()
        let requireIntact: @Sendable () throws -> Void = { try input.requireIntact(since: before, mayGrow: mayGrow) }
        let writer = try sealingStream(context: context).claimWriter()
        let total = try input.remainingSize()
        try writer.preamble.withUnsafeBytes { try output.write($0) }
        // A descriptor's output cannot be taken back, so a source that has changed must not get its last chunk.
        try Pipeline(direction: .sealing, key: writer.key, input: input, output: output, atEndOfInput: requireIntact)
            .run {
                try progress?(StreamProgress(completedBytes: $0, totalBytes: total))
            }
        try requireIntact()
        return writer
    }
}
