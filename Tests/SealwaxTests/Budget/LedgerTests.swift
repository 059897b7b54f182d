import Foundation
import Testing

@testable import Sealwax

/// A ledger as a fleet would write one, which also remembers the size of each lease.
final class MemoryLedger: BudgetLedger {
    struct Offline: Error {}

    let records: Locked<[KeyID: KeyUsage]>
    let leases = Locked<[UInt64]>([])
    let isOffline = Locked(false)

    init(_ records: [KeyID: KeyUsage] = [:]) { self.records = Locked(records) }

    func update(_ key: KeyID, with change: (KeyUsage) -> KeyUsage) throws {
        if isOffline.withLock({ $0 }) { throw Offline() }
        records.withLock { records in
            let old = records[key] ?? KeyUsage()
            _ = change(old)  // As a transaction that is retried would.
            let new = change(old)
            records[key] = new
            if new.messages > old.messages { leases.withLock { $0.append(new.messages - old.messages) } }
        }
    }
}

struct LedgerTests {
    @Test func leasesStartSmallAndGrowToTheirCap() throws {
        let ledger = MemoryLedger()
        let ring = try keyring {
            $0.budget.ledger = ledger
            $0.budget.messagesPerKey = 25_600
        }
        for _ in 0..<300 { _ = try ring.seal("", context: []) }
        #expect(ledger.leases.withLock { $0 } == [16, 32, 64, 100, 100])
        #expect(try ring.seal(batch: Array(repeating: BatchRecord(Data(), context: []), count: 250)).count == 250)
        #expect(ledger.leases.withLock { $0.max() } == 100)
        #expect(ring.budget.messages == 550)
    }

    @Test(arguments: [1, 255, 3000] as [UInt64])
    func keyringsShareOneLimitExactly(limit: UInt64) throws {
        let ledger = MemoryLedger()
        let rings = try (0..<3).map { _ in
            try keyring {
                $0.budget.ledger = ledger
                $0.budget.messagesPerKey = limit
            }
        }
        let counts = try onThreads(9) { thread in
            var count: UInt64 = 0
            while try rings[thread % 3].sealWhileBudgetLasts("") != nil { count += 1 }
            return count
        }
        #expect(counts.reduce(0, +) == limit)
    }

    @Test func countsOutliveTheKeyring() throws {
        let folder = try Folder()
        func make() throws -> Keyring { try keyring { $0.budget.ledger = try FileLedger(at: folder["ledger"]) } }
        for _ in 0..<2 {
            let ring = try make()
            for _ in 0..<20 {
                #expect(code { try ring.open(ring.seal("memo", context: []), context: [1]) } == .authenticationFailed)
            }
        }
        let status = try make().budget
        #expect(status.messages == 40)
        #expect(status.bytes == 160)
        #expect(status.failedOpens == 40)
        #expect(try folder.read("ledger").text.hasPrefix("sealwax-ledger 1\n\(vectorKey.id) 40 160 40 "))
        #expect(try folder.attribute(.posixPermissions, of: "ledger") == 0o600)
    }

    @Test func aRecordThatCountsLessThanThisKeyringIsNotBelieved() throws {
        let folder = try Folder()
        let ring = try keyring {
            $0.budget.ledger = try FileLedger(at: folder["ledger"])
            $0.budget.messagesPerKey = 300
        }
        var sealed = try ring.seal(batch: Array(repeating: BatchRecord(Data(), context: []), count: 20)).count
        let ledger = MemoryLedger()
        let other = try keyring {
            $0.budget.ledger = ledger
            $0.budget.messagesPerKey = 1000
        }
        for _ in 0..<900 { _ = try other.memo() }
        ledger.records.withLock { $0 = [:] }
        #expect(other.budget.messages == 900)
        #expect((0..<1000).count { _ in (try? other.memo()) != nil } == 100)

        try FileManager.default.removeItem(at: folder["ledger"])
        let remade = try FileLedger(at: folder["ledger"])
        _ = try ring.memo()
        sealed += 1
        try remade.update(vectorKey.id) { usage in
            #expect(usage.messages == sealed)
            return usage
        }
    }

    /// A ledger that runs a test's code inside each of its transactions.
    private final class CallingLedger: BudgetLedger {
        let inner = MemoryLedger()
        let hook = Locked<(@Sendable () throws -> Void)?>(nil)

        func update(_ key: KeyID, with change: (KeyUsage) -> KeyUsage) throws {
            try hook.withLock { $0 }?()
            try inner.update(key, with: change)
        }
    }

    @Test(.timeLimit(.minutes(20)))
    func aLedgerMayReadTheBudgetAndIsToldNotToSeal() throws {
        let ledger = CallingLedger()
        let ring = try keyring { $0.budget.ledger = ledger }
        defer { ledger.hook.withLock { $0 = nil } }
        for inner in [ring, ring.derived(for: "audit")] {
            ledger.hook.withLock { $0 = { _ = try inner.memo() } }
            #expect(code(of: ring.memo) == .invalidArgument)
        }
        ledger.hook.withLock { $0 = { #expect(ring.budget.messages <= 1) } }
        #expect(code(of: ring.memo) == nil)
        #expect(ring.budget.messages == 1)
    }

    @Test(.timeLimit(.minutes(20)))
    func aSealInsideATransactionDoesNotWaitForAReaderOfTheBudget() throws {
        let ledger = CallingLedger()
        let ring = try keyring { $0.budget.ledger = ledger }
        let database = NSRecursiveLock()
        let readerIsWaiting = DispatchSemaphore(value: 0)
        ledger.hook.withLock {
            $0 = {
                readerIsWaiting.signal()
                database.withLock {}
            }
        }
        database.lock()
        let reader = try #require(WorkerThread { _ = ring.budget })
        readerIsWaiting.wait()
        #expect(code(of: ring.memo) == nil)
        database.unlock()
        reader.join()
    }

    @Test func aFailingLedgerStopsSealingButNotOpening() throws {
        let ledger = MemoryLedger()
        let ring = try keyring { $0.budget.ledger = ledger }
        ledger.isOffline.withLock { $0 = true }
        let error = try #require(failure { try ring.seal("", context: []) })
        #expect(error.code == .io)
        #expect(error.underlying is MemoryLedger.Offline)
        #expect(ring.budget.ledgerError?.code == .io)
        #expect(ring.budget.remaining == 0)
        #expect(try ring.open(Keyring(vectorKey).seal("", context: []), context: []).isEmpty)
        ledger.isOffline.withLock { $0 = false }
        #expect(try ring.seal("", context: []).count == 56)
    }

    @Test func aDamagedFileIsNeverACountOfZero() throws {
        let folder = try Folder()
        let ledger = try FileLedger(at: folder["ledger"])
        try ledger.update(vectorKey.id) { _ in KeyUsage(messages: 1234, firstUse: 5) }
        let good = try folder.read("ledger")
        let ring = try keyring { $0.budget.ledger = ledger }
        for offset in good.indices {
            for damaged in [good.flipping(offset), good.prefix(offset)] {
                try folder.write(damaged, to: "ledger")
                #expect(code { try FileLedger(at: folder["ledger"]) } == .ledgerDamaged)
                #expect(code { try ring.seal("", context: []) } == .ledgerDamaged)
                #expect(try folder.read("ledger") == damaged)
            }
        }
        try folder.write(good.replacing(at: 15, with: [UInt8(ascii: "2")]), to: "ledger")
        #expect(code { try ring.seal("", context: []) } == .unsupportedVersion)
        try FileManager.default.removeItem(at: folder["ledger"])
        #expect(code { try ring.seal("", context: []) } == .io)
        #expect(try folder.names() == ["ledger.lock"])
        #expect(code { try FileLedger(at: folder["absent/ledger"]) } == .io)
    }
}
