import SealwaxFoundation

/// Finds and opens the chunks that cover a range of a stream's plaintext. It does no I/O, so it serves a local file and
/// a remote one alike.
struct RangeOpener: Sendable {
    /// Fills the buffer with the sealed bytes at an offset from the very start of the stream.
    typealias Source = (_ offset: UInt64, _ buffer: MutableRawBytes) throws -> Void

    private static let plainChunk: UInt64 = UInt64(ChunkEngine.plainChunkSize)
    private static let sealedChunk: UInt64 = UInt64(ChunkEngine.sealedChunkSize)
    private static let tag: UInt64 = UInt64(CipherSuite.tagSize)

    /// The plaintext's length. It is true only once ``verifyLength(from:)`` has returned.
    let count: UInt64
    private let key: ChunkKey
    private let preambleSize: UInt64
    private let sealedSize: UInt64

    init(key: ChunkKey, preambleSize: Int, sealedSize: UInt64, mayBeCut: Bool = false) throws {
        self.key = key
        self.preambleSize = UInt64(preambleSize)
        self.sealedSize = sealedSize
        let chunksSize = sealedSize - min(sealedSize, self.preambleSize)
        let (lastChunk, lastSize) = chunksSize.quotientAndRemainder(dividingBy: Self.sealedChunk)
        try ChunkEngine.check(chunkCount: lastChunk + 1)
        guard mayBeCut || lastSize >= Self.tag else { throw ChunkEngine.cutShort(inChunk: lastChunk) }
        count = lastChunk * Self.plainChunk + max(lastSize, Self.tag) - Self.tag
    }

    /// The size of a whole stream: the inverse of ``count``.
    static func sealedSize(forPlaintextSize size: UInt64, wrapperSize: Int) throws -> UInt64 {
        let chunks = size / plainChunk + 1
        try ChunkEngine.check(chunkCount: chunks)
        return UInt64(wrapperSize + StreamWriter.preambleSize) + size + chunks * tag
    }

    /// The sealed bytes that ``verifyLength(from:)`` asks for.
    var lastSealedRange: Range<UInt64> { sealedRange(of: lastChunk) }

    func verifyLength(from source: Source) throws { try open(lastChunk, from: source) { _, _ in } }

    /// The sealed bytes that ``read(_:from:)`` asks for.
    func sealedRange(covering range: Range<UInt64>) throws -> Range<UInt64> {
        let sealed = try chunks(covering: range).map(sealedRange(of:)) ?? 0..<0
        try Self.check(sealed, limit: .max)
        return sealed
    }

    func read(_ range: Range<UInt64>, from source: Source) throws -> Data {
        guard let chunks = try chunks(covering: range) else { return Data() }
        return try Data(count: range.count) { output in
            try open(chunks, from: source) { start, plaintext in
                let wanted = range.clamped(to: start..<start + UInt64(plaintext.count))
                let part = plaintext.part(at: Int(wanted.lowerBound - start), count: wanted.count)
                output.put(part, at: Int(wanted.lowerBound - range.lowerBound))
            }
        }
    }

    private var lastChunk: Range<UInt64> { count / Self.plainChunk..<count / Self.plainChunk + 1 }

    /// Nil for an empty range.
    private func chunks(covering range: Range<UInt64>) throws -> Range<UInt64>? {
        guard range.upperBound <= count else {
            throw SealwaxError(
                .invalidArgument, "The range \(range) passes the end of the file. Read within 0..<\(count).")
        }
        try Self.check(range, limit: maximumMessageSize)
        return range.isEmpty ? nil : range.lowerBound / Self.plainChunk..<(range.upperBound - 1) / Self.plainChunk + 1
    }

    /// Where `Int` has 32 bits, a range's `count` traps from 2 GiB on, so this comes before any use of it.
    private static func check(_ range: Range<UInt64>, limit: Int) throws {
        let size = range.upperBound - range.lowerBound
        try SealwaxError.check("The range's size in bytes", size, atMost: limit, advice: "Read it in smaller parts.")
    }

    private func sealedRange(of chunks: Range<UInt64>) -> Range<UInt64> {
        let start = preambleSize + chunks.lowerBound * Self.sealedChunk
        return start..<min(preambleSize + chunks.upperBound * Self.sealedChunk, sealedSize)
    }

    /// Lends each verified batch, with its offset in the plaintext.
    private func open(_ chunks: Range<UInt64>, from source: Source, _ body: (UInt64, RawBytes) -> Void) throws {
        let engine = try ChunkEngine(.opening, key: key)
        let step = min(chunks.count, Pipeline.chunksPerBatch)
        let scratch = SecretBytes(count: step * (ChunkEngine.sealedChunkSize + ChunkEngine.plainChunkSize))
        try scratch.withMutableBytes { buffer in
            let plaintext = buffer.part(from: step * ChunkEngine.sealedChunkSize)
            for first in stride(from: chunks.lowerBound, to: chunks.upperBound, by: step) {
                let end = min(first + UInt64(step), chunks.upperBound)
                let place = sealedRange(of: first..<end)
                let sealed = buffer.part(at: 0, count: place.count)
                try source(place.lowerBound, sealed)
                let size = try engine.run(
                    sealed.readOnly, firstChunk: first, endsStream: end == lastChunk.upperBound, into: plaintext)
                body(first * Self.plainChunk, plaintext.readOnly.part(at: 0, count: size))
            }
        }
    }
}
