import SealwaxFoundation

/// One record in a user's store. Every wait for it can be cancelled, and every failure becomes an `io` error.
struct StoreRecord: Sendable {
    static let reservedPrefix: String = "sealwax."

    let store: any KeyStore
    let name: String
    let environment: any Environment

    /// Words for it in an error.
    var path: String { "\"\(name)\" in the key store" }

    func load() async throws -> Data? {
        try await environment.call(orFail: failure(to: "load")) { try await store.load(name) }
    }

    /// False if the record was no longer `old`.
    func save(_ new: Data, replacing old: Data?) async throws -> Bool {
        try await environment.call(orFail: failure(to: "save")) { try await store.save(new, as: name, replacing: old) }
    }

    /// The same for a change that must happen exactly once. A save can be stored although its answer is lost, or
    /// although a driver's second try is refused, so it then asks `showsSave` about the record.
    func save(_ new: Data, replacing old: Data?, showsSave: (Data) async throws -> Bool) async throws -> Bool {
        var doubt: SealwaxError?
        do {
            if try await save(new, replacing: old) { return true }
        } catch let unanswered as SealwaxError {
            doubt = unanswered
        }
        do {
            if let stored = try await load(), try await showsSave(stored) { return true }
        } catch let unread as SealwaxError {
            doubt = doubt ?? unread
        }
        if let doubt { throw doubt.afterUncertainSave }
        return false
    }

    private func failure(to action: String) -> String {
        "The key store could not \(action) \"\(name)\". Check it, then try again."
    }
}

extension SealwaxError {
    var afterUncertainSave: SealwaxError {
        wasWritten ? self : afterWrite("It may yet be stored: keep any old secret and any new one.")
    }
}

/// The saves of one change that a store has refused so far, and so the pause before the next.
struct Refusals {
    /// So many while the record does not change mean that the store is faulty.
    private static let mostInVain: Int = 8
    private static let longestPause: Double = 4

    private var count: Int = 0
    private var countInVain: Int = 0
    private var lastRecord: Data?

    /// Each pause is up to four times as long as the last, so that a few rounds spread any crowd out.
    mutating func pause(replacing old: Data?, in record: StoreRecord, since began: Double) throws -> Double {
        count += 1
        countInVain = old == lastRecord ? countInVain + 1 : 1
        lastRecord = old
        guard countInVain < Self.mostInVain else {
            throw SealwaxError(
                .io,
                "The key store refuses to replace \"\(record.name)\" as it loads it. "
                    + "Check that it compares exact bytes, and reads no replica.")
        }
        let roundTrip = max(record.environment.uptime - began, 0.001)
        // A record that has not changed shows no crowd.
        let rounds = countInVain > 1 ? 2 : min(count, 8)
        return min(roundTrip * Double(1 << (2 * rounds)), Self.longestPause) * record.environment.jitter
    }

    mutating func wait(replacing old: Data?, in record: StoreRecord, since began: Double) async throws {
        try await record.environment.sleep(seconds: pause(replacing: old, in: record, since: began))
    }
}
