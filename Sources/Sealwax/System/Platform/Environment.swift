/// Time, waiting and tasks, as a keyring gets them. Tests pass in their own, and so run the code that ships under a seed.
protocol Environment: Sendable {
    /// Seconds on a clock that never goes back, and that runs on while the machine sleeps.
    var uptime: Double { get }
    /// Unix seconds, with their fraction.
    var unixTime: Double { get }
    /// A random number from 0 up to 1, which keeps processes from retrying in step.
    var jitter: Double { get }

    /// Draws a keyring's new keys, IDs and salts. No nonce comes from here.
    func fill(_ buffer: MutableRawBytes)
    /// Throws only if the task is cancelled.
    func sleep(seconds: Double) async throws
    /// Blocks the thread until another has made this true, or the work is cancelled.
    func block(until isDone: () -> Bool) throws
    /// Starts work that outlives its caller.
    func start(_ work: @escaping @Sendable () async -> Void) -> Task<Void, Never>
    /// Runs work that blocks, off the cooperative pool.
    func offload<Output: Sendable>(_ work: @escaping @Sendable () throws -> Output) async throws -> Output
}

struct SystemEnvironment: Environment {
    var uptime: Double { Host.uptime }
    var unixTime: Double { Host.unixTime }
    var jitter: Double { .random(in: 0..<1) }

    func fill(_ buffer: MutableRawBytes) { Random.fill(buffer) }

    func sleep(seconds: Double) async throws { try await Task.sleep(for: .seconds(seconds)) }

    func block(until isDone: () -> Bool) throws { try Cancellation.wait(until: isDone) }

    func start(_ work: @escaping @Sendable () async -> Void) -> Task<Void, Never> { Task(operation: work) }

    func offload<Output: Sendable>(_ work: @escaping @Sendable () throws -> Output) async throws -> Output {
        try await Sealwax.offload(work)
    }
}
