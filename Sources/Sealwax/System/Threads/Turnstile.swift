/// Lets long work run on one thread at a time. Unlike a mutex, its wait can be cancelled, and a fork leaves it open.
package struct Turnstile: Sendable {
    /// The fork generation of the thread inside, which in a child is an earlier one.
    private let occupant: Locked<Int?> = Locked(nil)

    package init() {}

    package func pass<Output>(_ body: () throws -> Output) throws -> Output {
        let generation = Host.forkGeneration
        try Cancellation.wait { occupant.withLock { exchange(&$0, with: generation) != generation } }
        defer { occupant.withLock { $0 = nil } }
        return try body()
    }
}
