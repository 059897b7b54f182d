import Foundation
import Testing

@testable import Sealwax

struct BudgetTests {
    @Test func saltsAndTheLimitAreExactUnderThreads() throws {
        let calls = Locked<[UInt64]>([])
        let ring = try keyring {
            $0.budget.messagesPerSubkey = 100
            $0.budget.messagesPerKey = 2000
            $0.budget.onRotationDue = { _, status in calls.withLock { $0.append(status.messages) } }
        }
        let envelopes = try onThreads(8) { _ in
            try (0..<300).compactMap { _ in try ring.sealWhileBudgetLasts("memo") }
        }.joined()
        #expect(Dictionary(grouping: envelopes, by: \.salt).values.map(\.count) == Array(repeating: 100, count: 20))
        let reported = calls.withLock { $0 }
        #expect(reported.count == 1)
        #expect(try #require(reported.first) >= 1000)

        let error = try #require(failure { try ring.seal("", context: []) })
        #expect(error.code == .budgetExhausted)
        #expect(error.limit == 2000)
        #expect(error.value == 2001)
        #expect(error.keyID == vectorKey.id)
        #expect(ring.budget.remaining == 0)
        #expect(try ring.openString(envelopes.first!, context: []) == "memo")
    }

    @Test func bytesOfPlaintextAndContextRenewTheSalt() throws {
        #expect(BudgetOptions().bytesPerSubkey == 1 << 36)
        let ring = try keyring { $0.budget.bytesPerSubkey = 300 }
        let salts = try (0..<7).map { _ in try ring.seal(pattern(88), context: [1]).salt }
        #expect(salts.map { salts.firstIndex(of: $0) } == [0, 0, 0, 3, 3, 3, 6])
    }

    @Test func reportsUse() throws {
        let old = SecretKey.generate()
        let ring = try keyring(alsoOpening: [old]) {
            $0.budget.messagesPerKey = 10
            $0.budget.rotationShare = 0.25
        }
        for count in 1...4 as ClosedRange<UInt64> {
            let envelope = try ring.seal("memo", context: [1])
            #expect(code { try ring.open(envelope, context: []) } == .authenticationFailed)
            let status = ring.budget
            #expect(status.messages == count)
            #expect(status.remaining == 10 - count)
            #expect(status.bytes == 16 * count)
            #expect(status.failedOpens == count)
            #expect(status.rotationDue == (count >= 3))
            #expect(abs(status.collisionProbability / (Double(count) * 0x1p-77) - 1) < 1e-5)
        }
        #expect(code { try ring.open(Keyring(old).seal("", context: [1]), context: []) } == .authenticationFailed)
        #expect(try ring.budget(for: old.id).failedOpens == 1)
        #expect(ring.budget.failedOpens == 4)
        #expect(code { try ring.budget(for: SecretKey.generate().id) } == .unknownKey)
    }

    @Test(
        arguments: [(1, 1 << 63), (2, 1 << 63), (3, .max / 3), (1 << 20, 1 << 44), (1 << 32, 1 << 32)]
            as [(UInt64, UInt64)])
    func theDefaultLimitKeepsCollisionsUnderNISTsBound(perSubkey: UInt64, limit: UInt64) throws {
        #expect(try keyring { $0.budget.messagesPerSubkey = perSubkey }.budget.remaining == limit)
        let ledger = MemoryLedger([vectorKey.id: KeyUsage(messages: limit)])
        let spent = try keyring {
            $0.budget.messagesPerSubkey = perSubkey
            $0.budget.ledger = ledger
        }.budget
        #expect(spent.remaining == 0)
        #expect(spent.collisionProbability > 0x1p-36)
        #expect(spent.collisionProbability <= 0x1p-32)
    }

    @Test func ageMakesRotationDue() throws {
        let ledger = MemoryLedger([vectorKey.id: KeyUsage(firstUse: Int64(Host.unixTime) - 1000)])
        for (age, isDue) in [(900.0, true), (90_000, false), (.infinity, false)] {
            let calls = Locked<[KeyID]>([])
            let ring = try keyring {
                $0.budget.rotationAge = age
                $0.budget.ledger = ledger
                $0.budget.onRotationDue = { id, _ in calls.withLock { $0.append(id) } }
            }
            for _ in 0..<3 { _ = try ring.seal("", context: []) }
            #expect(ring.budget.rotationDue == isDue)
            #expect(calls.withLock { $0 } == (isDue ? [vectorKey.id] : []))
        }
    }

    @Test func aPurposeKeyKeepsItsBudget() throws {
        let ring = try keyring { $0.budget.messagesPerKey = 3 }
        for _ in 0..<3 { _ = try ring.derived(for: "a").seal("", context: []) }
        #expect(code { try ring.derived(for: "a").seal("", context: []) } == .budgetExhausted)
        #expect(ring.budget.remaining == 3)
        #expect(ring.derived(for: "b").budget.remaining == 3)
    }

    @Test func optionsOutOfRangeAreRefused() {
        let mistakes: [(inout BudgetOptions) -> Void] = [
            { $0.messagesPerSubkey = 0 }, { $0.messagesPerSubkey = 1 << 32 + 1 }, { $0.messagesPerKey = 0 },
            { $0.messagesPerKey = 1 << 44 + 1 }, { $0.rotationShare = 0 }, { $0.rotationShare = 1.1 },
            { $0.rotationShare = .nan }, { $0.rotationAge = -1 }, { $0.rotationAge = .nan },
        ]
        for mistake in mistakes { #expect(code { try keyring { mistake(&$0.budget) } } == .invalidArgument) }
    }
}
