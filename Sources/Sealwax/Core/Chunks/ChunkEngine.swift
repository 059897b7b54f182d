/// Seals or opens a run of chunks. Files, pipes, pushes, sequences and ranges all use it.
///
/// A run depends only on the key and its arguments, so runs may come in any order. Each thread needs its own engine.
/// The last chunk is always short, so a full chunk can be handled without reading ahead.
struct ChunkEngine {
    enum Direction {
        case sealing
        case opening

        var inputChunkSize: Int { self == .sealing ? plainChunkSize : sealedChunkSize }
        var outputChunkSize: Int { self == .sealing ? sealedChunkSize : plainChunkSize }
    }

    static var plainChunkSize: Int { 16_384 }
    static var sealedChunkSize: Int { plainChunkSize + CipherSuite.tagSize }
    static var maximumChunks: UInt64 { 1 << 38 }

    let direction: Direction
    private let key: ChunkKey
    private let cipher: Cipher

    init(_ direction: Direction, key: ChunkKey) throws {
        self.direction = direction
        self.key = key
        cipher = try key.makeCipher()
    }

    static func check(chunkCount: UInt64) throws {
        try SealwaxError.check(
            "The stream's count of chunks", chunkCount, atMost: maximumChunks,
            advice: "Split the data into several streams.")
    }

    /// Transforms whole chunks, and then the short one if this run ends the stream. Returns the bytes written.
    @discardableResult
    func run(_ input: RawBytes, firstChunk: UInt64, endsStream: Bool, into output: MutableRawBytes) throws -> Int {
        let inStep = direction.inputChunkSize
        let outStep = direction.outputChunkSize
        precondition(endsStream || input.count.isMultiple(of: inStep))
        let chunks = input.count / inStep + (endsStream ? 1 : 0)
        try Self.check(chunkCount: firstChunk + UInt64(chunks))
        var written = 0
        for chunk in 0..<chunks {
            let piece = input.part(at: chunk * inStep, count: min(inStep, input.count - chunk * inStep))
            let size = piece.count + outStep - inStep
            guard size >= 0 else { throw Self.cutShort(inChunk: firstChunk + UInt64(chunk)) }
            try transform(piece, chunk: firstChunk + UInt64(chunk), into: output.part(at: written, count: size))
            written += size
        }
        return written
    }

    private func transform(_ input: RawBytes, chunk: UInt64, into output: MutableRawBytes) throws {
        try key.withNonce(ofChunk: chunk) { nonce in
            if direction == .sealing {
                return try cipher.seal(input, nonce: nonce, associatedData: .empty, into: output)
            }
            guard try cipher.open(input, nonce: nonce, associatedData: .empty, into: output) else {
                // Bytes added after the last chunk make it fail, and may make it seem a full one with more to come.
                throw Self.failure(.authenticationFailed, inChunk: chunk, "is damaged, cut or out of place")
            }
        }
    }

    static func cutShort(inChunk chunk: UInt64) -> SealwaxError {
        failure(.truncated, inChunk: chunk, "is cut short")
    }

    private static func failure(_ code: SealwaxError.Code, inChunk chunk: UInt64, _ fault: String) -> SealwaxError {
        let start = chunk * UInt64(plainChunkSize)
        var error = SealwaxError(
            code,
            "Chunk \(chunk) of the stream, from byte \(start) of the plaintext, \(fault), or bytes were added after "
                + "the stream's end. Keep this copy until you have one that opens: its other chunks can still be read, "
                + "and removing added bytes mends it.")
        error.damagedRange = start..<start + UInt64(plainChunkSize)
        return error
    }
}
