/// Runs a file or a pipe through the chunk engine on several cores.
///
/// Each worker takes its turn to read a batch, runs the cipher while the others read and write, and takes its turn to
/// write. So a batch stays in one core's cache, and memory is two buffers for each worker.
struct Pipeline: Sendable {
    private struct Turns {
        var isReading: Bool = false
        var hasReadAll: Bool = false
        var nextToRead: UInt64 = 0
        var nextToWrite: UInt64 = 0
        var bytesDone: UInt64 = 0
        var failure: (any Error)?
    }

    static let chunksPerBatch: Int = 16
    /// Reading and writing are serial, so more workers would only wait.
    private static let maximumWorkers: Int = 4

    let direction: ChunkEngine.Direction
    let key: ChunkKey
    let input: File
    /// Nil to verify only.
    let output: File?
    /// Runs when the input has been read to its end, before the last chunk is made. It throws to prevent that.
    var atEndOfInput: @Sendable () throws -> Void = {}
    private let turns: Monitor<Turns> = Monitor(Turns())

    /// Returns when every thread has ended. `report` gets the input bytes done, on the calling thread.
    func run(report: (UInt64) throws -> Void) throws {
        var helpers: [WorkerThread]?
        work { done in
            // Input that fits in one batch never comes here, and so starts no thread.
            helpers = helpers ?? startHelpers()
            try report(done)
        }
        for helper in helpers ?? [] { helper.join() }
        try report(wait(then: { $0.bytesDone }))
    }

    private func startHelpers() -> [WorkerThread] {
        (1..<min(Host.processorCount, Self.maximumWorkers)).compactMap { _ in WorkerThread { self.work { _ in } } }
    }

    /// Runs batches until there are no more, or any worker has failed. `betweenBatches` gets the input bytes done.
    private func work(betweenBatches: (UInt64) throws -> Void) {
        do {
            let engine = try ChunkEngine(direction, key: key)
            let read = SecretBytes(count: Self.chunksPerBatch * direction.inputChunkSize)
            let made = SecretBytes(count: Self.chunksPerBatch * direction.outputChunkSize)
            try read.withMutableBytes { read in
                try made.withMutableBytes { made in
                    while let batch = try takeReadingTurn() {
                        try run(batch, engine: engine, read: read, made: made, betweenBatches)
                    }
                }
            }
            // Another worker may still be writing to a full pipe, and only the calling thread sees a cancellation.
            try wait(until: { $0.nextToWrite == $0.nextToRead }, then: { _ in })
        } catch {
            turns.update { $0.failure = $0.failure ?? error }
        }
    }

    /// The number of the batch that this worker may now read, or nil if the input has ended.
    private func takeReadingTurn() throws -> UInt64? {
        try wait { turns in
            !turns.isReading
        } then: { turns in
            guard !turns.hasReadAll else { return nil }
            turns.isReading = true
            return turns.nextToRead
        }
    }

    private func run(
        _ batch: UInt64, engine: ChunkEngine, read: MutableRawBytes, made: MutableRawBytes,
        _ betweenBatches: (UInt64) throws -> Void
    ) throws {
        let count = try input.read(into: read, whileIdle: checkForFailure)
        let isLast = count < read.count
        if isLast { try atEndOfInput() }
        turns.update {
            $0.isReading = false
            $0.hasReadAll = isLast
            $0.nextToRead = batch + 1
        }

        // A failure waits for its turn too, so that the error is always about the first damage.
        let size = Result {
            try engine.run(
                read.readOnly.part(at: 0, count: count), firstChunk: batch * UInt64(Self.chunksPerBatch),
                endsStream: isLast, into: made)
        }

        let done = try wait(until: { $0.nextToWrite == batch }, then: { $0.bytesDone + UInt64(count) })
        let result = made.readOnly.part(at: 0, count: try size.get())
        try output?.write(result, whileIdle: checkForFailure)
        turns.update {
            $0.nextToWrite = batch + 1
            $0.bytesDone = done
        }
        // After the turn, so that the others write meanwhile. The count leaves out a preamble, which only delays it.
        try output?.writeEarly(count: result.count, upTo: batch * UInt64(made.count) + UInt64(result.count))
        if !isLast { try betweenBatches(done) }
    }

    private func checkForFailure() throws { try wait(then: { _ in }) }

    /// Runs `step` under the mutex once `isReady`. It throws if any worker has failed, or the work is cancelled.
    private func wait<Output>(
        until isReady: (Turns) -> Bool = { _ in true }, then step: (inout Turns) -> Output
    ) throws -> Output {
        try turns.wait { turns in
            if let failure = turns.failure { throw failure }
            try Cancellation.check()
            return isReady(turns) ? .some(step(&turns)) : .none
        }
    }
}
