import SealwaxFoundation

/// Reads ranges of a sealed file's plaintext, from any number of threads, by opening only the chunks that they need.
///
/// It keeps the file open, and the file's own key, until it is released.
///
/// ```swift
/// let reader = try keyring.reader(for: sealed, context: ["backup"])
/// let start = try reader.read(0..<min(4096, reader.count))
/// ```
public final class SealedFileReader: Sendable {
    /// The plaintext's length. It is authenticated, unless the reader was made with ``init(rescuing:with:)``.
    public var count: UInt64 { opener.count }
    private let file: File
    private let opener: RangeOpener

    init(_ url: URL, reader: StreamReader, verifiesLength: Bool = true) throws {
        file = try File(regular: FilePath(url))
        let preamble = try reader.readPreamble(from: file)
        opener = try RangeOpener(
            key: reader.chunkKey(from: preamble), preambleSize: preamble.count, sealedSize: file.status().size,
            mayBeCut: !verifiesLength)
        if verifiesLength { try opener.verifyLength(from: fill) }
    }

    /// Opens a file whose end may be damaged or cut off, to read the parts that are left. It blocks to read the header.
    ///
    /// Every read is verified as usual, but ``count`` is only what the file's size suggests. When a read fails, go on
    /// from the end of the error's ``SealwaxError/damagedRange``.
    ///
    /// - Parameters:
    ///   - url: The sealed file.
    ///   - stream: What `openingStream(context:)` gives. It supplies the keys and the context, and is not changed.
    /// - Throws: `io`, and the errors of ``Opening/open(_:context:)`` for the header.
    public convenience init(rescuing url: URL, with stream: OpeningStream) throws {
        try self.init(url, reader: stream.reader, verifiesLength: false)
    }

    /// Reads part of the plaintext. It blocks while it reads the file.
    ///
    /// - Parameter range: Offsets in the plaintext, within `0..<count`.
    /// - Returns: The plaintext in the range, verified.
    /// - Throws: `invalidArgument` for a range past the end, `limitExceeded` for one of 2 GiB or more,
    ///   `authenticationFailed` for damage, `truncated` if the file has been cut, and `io`.
    public func read(_ range: Range<UInt64>) throws -> Data { try opener.read(range, from: fill) }

    private func fill(from offset: UInt64, _ buffer: MutableRawBytes) throws {
        guard try file.read(into: buffer, at: offset) == buffer.count else { throw SealwaxError.streamCutShort }
    }
}
