import SealwaxFoundation

extension Keyring {
    /// The size of the envelope for a plaintext of this size: 56 bytes more.
    ///
    /// - Parameter size: The plaintext's count of bytes.
    /// - Returns: The size without padding.
    /// - Throws: `invalidArgument` if it is negative, and `limitExceeded` from 2 GiB.
    public static func sealedSize(forPlaintextSize size: Int) throws -> Int {
        try SealwaxError.require(size >= 0, "The plaintext's size", size, choose: "0 bytes or more")
        try checkMessageSize(size)
        return size + MessageHeader.overhead
    }

    /// The size of the plaintext in an envelope of this size.
    ///
    /// - Parameter size: The envelope's count of bytes.
    /// - Returns: The size of the buffer that opening needs. A padded envelope holds less.
    /// - Throws: `truncated` or `limitExceeded` if no envelope has that size.
    public static func plaintextSize(forSealedSize size: Int) throws -> Int {
        guard size >= MessageHeader.overhead else { throw SealwaxError.truncated(size) }
        try checkEnvelopeSize(size)
        return size - MessageHeader.overhead
    }

    /// Seals into the start of your buffer, and returns the envelope's size. Contiguous input allocates nothing.
    ///
    /// A buffer that is too short, or that overlaps the plaintext, is refused and left as it was.
    ///
    /// - Parameters:
    ///   - plaintext: The bytes.
    ///   - buffer: Room for ``sealedSize(forPlaintextSize:)`` bytes.
    ///   - context: Where the envelope belongs.
    /// - Returns: The count of bytes written.
    /// - Throws: As sealing a message does, and `invalidArgument` for the buffer.
    @inlinable @inline(__always)
    public func seal(
        _ plaintext: some DataProtocol, into buffer: UnsafeMutableRawBufferPointer, context: SealContext
    ) throws -> Int {
        try checkMessageSize(plaintext.count)
        return try plaintext.withBytes { try sealToBuffer($0, buffer, context: context) }
    }

    /// Opens into the start of your buffer, and returns the plaintext's size. Contiguous input allocates nothing.
    ///
    /// A buffer that is too short, or that overlaps the envelope, is refused and left as it was. If the envelope
    /// does not open, the buffer is all zeros. Let no other thread read it meanwhile.
    ///
    /// - Parameters:
    ///   - envelope: A whole message.
    ///   - buffer: Room for ``plaintextSize(forSealedSize:)`` bytes.
    ///   - context: Exactly the context that sealed it.
    /// - Returns: The count of plaintext bytes at its start.
    /// - Throws: As opening a message does, and `invalidArgument` for the buffer.
    @inlinable @inline(__always)
    public func open(
        _ envelope: some DataProtocol, into buffer: UnsafeMutableRawBufferPointer, context: SealContext
    ) throws -> Int {
        try checkEnvelopeSize(envelope.count)
        return try envelope.withBytes { try openToBuffer($0, buffer, context: context) }
    }

    @usableFromInline
    func sealToBuffer(_ plaintext: RawBytes, _ buffer: MutableRawBytes, context: SealContext) throws -> Int {
        let output = try Self.take(
            plaintext.count + MessageHeader.overhead, of: buffer, for: plaintext)
        try context.withBytes { try keys.seal(plaintext, context: $0, as: keys.messageKind, into: output) }
        return output.count
    }

    @usableFromInline
    func openToBuffer(_ envelope: RawBytes, _ buffer: MutableRawBytes, context: SealContext) throws -> Int {
        let size = max(envelope.count - MessageHeader.overhead, 0)
        let output = try Self.take(size, of: buffer, for: envelope)
        do {
            let header = try MessageHeader(reading: envelope, expecting: .message)
            return try context.withBytes { try keys.open(envelope, header: header, context: $0, into: output) }
        } catch {
            buffer.wipe()
            throw error
        }
    }

    @inline(__always)
    private static func take(_ size: Int, of buffer: MutableRawBytes, for input: RawBytes) throws -> MutableRawBytes {
        guard buffer.count >= size else {
            throw SealwaxError(.invalidArgument, "The buffer has \(buffer.count) bytes. Pass one of at least \(size).")
        }
        guard !input.overlaps(buffer) else {
            throw SealwaxError(.invalidArgument, "The buffer overlaps the input. Pass separate memory.")
        }
        return buffer.part(at: 0, count: size)
    }
}
