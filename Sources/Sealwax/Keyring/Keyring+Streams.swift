import SealwaxFoundation

extension Keyring {
    /// The size of a stream's header, which is all that rewrapping changes: 88 bytes.
    public static var streamHeaderSize: Int { StreamWriter.headerSize }

    /// Starts a stream that you push plaintext into. It counts as one message in the budget.
    ///
    /// - Parameter context: Where the stream belongs.
    /// - Returns: The stream.
    /// - Throws: As sealing a message does, and `invalidArgument` with hedged nonces.
    public func sealingStream(context: SealContext) throws -> SealingStream {
        SealingStream(try StreamWriter(writer, context: context))
    }

    /// Starts a stream that you push sealed bytes into.
    ///
    /// - Parameter context: Exactly the context that sealed it.
    /// - Returns: The stream.
    /// - Throws: `limitExceeded` or `invalidArgument` for the context.
    public func openingStream(context: SealContext) throws -> OpeningStream {
        OpeningStream(try StreamReader(keys, context: context))
    }

    /// The size that a stream or a sealed file will have, as for `Content-Length`.
    ///
    /// - Parameter size: The plaintext's size in bytes.
    /// - Returns: That, 144 bytes, and 16 for each chunk.
    /// - Throws: `limitExceeded` for 4 PiB or more.
    public func sealedStreamSize(forPlaintextSize size: UInt64) throws -> UInt64 {
        try RangeOpener.sealedSize(forPlaintextSize: size, wrapperSize: 0)
    }

    /// Moves a sealed file of any size to the primary key, by writing its first 88 bytes again.
    ///
    /// This does not shut out someone who kept the old header and the old key. It waits while another thread or
    /// process rewraps the file. On Linux, a file lock of the caller's own never makes it wait, but on Apple's systems
    /// one does.
    ///
    /// - Parameter url: The sealed file. The call blocks until the change is durable.
    /// - Throws: `io`, and as opening and sealing a message do. The file then still opens, under the old key or, if the
    ///   error's `wasWritten` is true, under either.
    public func rewrapFile(at url: URL) throws { try rewrapping().rewrapFile(at: url) }

    /// The 88 bytes that move a stream to the primary key. Pass at least its first 88, and store these in their place.
    ///
    /// - Parameter header: The start of a stream.
    /// - Returns: Its new first 88 bytes.
    /// - Throws: As opening and sealing a message do.
    public func rewrap(header: some DataProtocol) throws -> Data {
        Data(try header.firstBytes(Self.streamHeaderSize).withUnsafeBytes(rewrapping().header))
    }

    /// Like a reseal, it must not act on a stale primary.
    private func rewrapping() throws -> Rewrapping {
        try keys.refresh()
        return Rewrapping(reader: keys) { writer }
    }
}

extension LiveKeys: EnvelopeReader {
    func wrapperSize(startingWith start: RawBytes) -> Int { 0 }

    func keys(opening envelope: RawBytes, as form: SealedForm) -> any MessageKeys { self }

    func confirmStream(under id: KeyID) throws { _ = try source?.primary(finishing: tree.book.root(of: id)) }

    func hasMoved(from id: KeyID, whileWriting file: File) throws -> Bool {
        guard let source else { return false }
        // Flushing a large file is slow, and would otherwise come between checking the keys and the commit.
        try file.flush()
        defer { tree.dropSubkeys() }
        return try source.primary(finishing: nil) != tree.book.root(of: id)
    }
}
