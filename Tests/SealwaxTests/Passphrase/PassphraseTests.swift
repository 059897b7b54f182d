import Foundation
import Testing

@testable import Sealwax

struct PassphraseTests {
    private struct Vector: Decodable { let passphrases: [String], plaintext: String, envelope: String }

    /// A wrapper at a cost that the library refuses to write.
    private func wrapper(_ text: String, passes: UInt32 = 1, memoryKiB: UInt32 = 8) throws -> Data {
        let header = PassphraseHeader(
            cost: PassphraseCost(passes: passes, memoryKiB: memoryKiB), salt: Random.bytes(16))
        return try header.bytes + Keyring(Passphrase(text).keys.keys(forSlot: header)[0]).seal("memo", context: [])
    }

    @Test func vectors() throws {
        let all: [Vector] = try vector("passphrases.json")
        #expect(all.count == 5)
        for test in all {
            let envelope = Data(hex: test.envelope)
            let info = try EnvelopeInfo(envelope)
            #expect(info.keyID == nil)
            #expect(info.passphraseCost != nil)
            for passphrase in try test.passphrases.map({ try Passphrase(Data(hex: $0).text) }) {
                try expectOpens(Data(hex: test.plaintext), under: info.suite) {
                    try info.form == .stream
                        ? passphrase.opened(envelope, context: ["vectors"])
                        : passphrase.open(envelope, context: ["vectors"])
                }
            }
        }
    }

    @Test func derivesOnceForAllItsSeals() throws {
        let passphrase = try Passphrase("correct horse")
        let envelopes = try onThreads(4) { try passphrase.seal("memo \($0)", context: [$0]) }
        #expect(Set(envelopes.map { $0.prefix(28) }).count == 1)
        #expect(try EnvelopeInfo(envelopes[0]).passphraseCost == PassphraseCost(passes: 3, memoryKiB: 65_536))
        #expect(try passphrase.openString(envelopes[1], context: [1]) == "memo 1")
        #expect(passphrase.keys.rememberedHeaders.isEmpty)
        #expect(try Passphrase("correct horse").openString(envelopes[2], context: [2]) == "memo 2")
    }

    @Test func remembersManySaltsButNeverSealsUnderThem() throws {
        let passphrase = try Passphrase.cheap("pw")
        let envelopes = try (0..<PassphraseKeys.rememberedSalts + 4).map { _ in try wrapper("pw") }
        for envelope in envelopes + [envelopes[4]] {
            #expect(try passphrase.openString(envelope, context: []) == "memo")
        }
        #expect(code { try passphrase.open(wrapper("other"), context: []) } == .wrongPassphrase)
        #expect(
            passphrase.keys.rememberedHeaders.map { Data($0.bytes) }
                == (envelopes[5...] + [envelopes[4]]).map { $0.prefix(28) })
        #expect(try EnvelopeInfo(passphrase.seal("memo", context: [])).passphraseCost == .minimum)
    }

    @Test func everyByteCounts() throws {
        let long = String(repeating: "x", count: 5000)
        for (right, wrong) in [
            ("a\0b", "a\0c"), ("a\0b", "a"), ("pw", "pw "), ("pw", "PW"), (long + "1", long + "2"), ("\u{FB01}", "fi"),
        ] {
            let envelope = try wrapper(right)
            #expect(try Passphrase(right).openString(envelope, context: []) == "memo")
            #expect(code { try Passphrase(wrong).open(envelope, context: []) } == .wrongPassphrase)
        }
    }

    @Test func damageIsToldFromAWrongPassphrase() throws {
        let passphrase = try Passphrase("pw")
        let envelope = try wrapper("pw")
        for offset in 12..<envelope.count where !(28..<32).contains(offset) {
            #expect(
                code { try passphrase.open(envelope.flipping(offset), context: []) }
                    == (offset < 48 ? .wrongPassphrase : .authenticationFailed))
        }
        for length in 2..<84 {
            #expect(code { try passphrase.open(envelope.prefix(length), context: []) } == .truncated)
        }
        #expect(code { try passphrase.open(envelope, context: [1]) } == .authenticationFailed)
        #expect(code { try passphrase.open(envelope.prefix(28) + envelope, context: []) } == .wrongForm)
        #expect(code { try passphrase.open(envelope.dropFirst(28), context: []) } == .wrongForm)
        #expect(code { try passphrase.opened(envelope) } == .wrongForm)
        #expect(code { try Keyring(vectorKey).open(envelope, context: []) } == .wrongForm)
    }

    @Test(
        arguments: [(0, 8), (1, 7), (1, 1 << 20 + 1), (5, 1 << 20), (1 << 19 + 1, 8), (.max, .max)]
            as [(UInt32, UInt32)])
    func refusesAHeaderThatAsksTooMuch(passes: UInt32, memoryKiB: UInt32) throws {
        let header = PassphraseHeader(
            cost: PassphraseCost(passes: passes, memoryKiB: memoryKiB), salt: Random.bytes(16))
        let error = failure {
            try Passphrase("pw").open(wrapper("pw").replacing(at: 0, with: header.bytes), context: [])
        }
        #expect(error?.code == .limitExceeded)
        #expect(error?.limit != nil)
        #expect(error?.value != nil)
    }

    @Test func limitsAreTheCallers() throws {
        var limits = Passphrase.Limits()
        limits.memoryKiB = 19 * 1024
        let envelope = try wrapper("pw", memoryKiB: 20 * 1024)
        #expect(
            code { try Passphrase("pw", cost: .minimum, limits: limits).open(envelope, context: []) } == .limitExceeded)
        #expect(code { try Passphrase("pw", cost: .standard, limits: limits) } == .limitExceeded)
        limits.memoryKiB = 20 * 1024
        #expect(try Passphrase("pw", cost: .minimum, limits: limits).openString(envelope, context: []) == "memo")
    }

    @Test func refusesToWriteWeakly() throws {
        #expect(code { try Passphrase("") } == .invalidArgument)
        #expect(code { try Passphrase("pw", cost: PassphraseCost(passes: 1, memoryKiB: 65_536)) } == .invalidArgument)
        #expect(
            code { try Passphrase("pw", cost: PassphraseCost(passes: 9, memoryKiB: 19 * 1024 - 1)) } == .invalidArgument
        )
        #expect(try Passphrase("pw", cost: .strong).cost == .strong)
    }

    @Test func leavesNoRecordInALedger() throws {
        var options = SealOptions()
        let ledger = MemoryLedger()
        options.budget.ledger = ledger
        #expect(try Passphrase("pw", cost: .minimum, options: options).seal("", context: []).count == 84)
        #expect(ledger.records.withLock { $0.isEmpty })
    }

    @Test func findsDataBelowTodaysCost() throws {
        let passphrase = try Passphrase.cheap("pw")
        let old = try wrapper("pw")
        let new = try passphrase.reseal(old, context: [])
        #expect(try passphrase.needsReseal(old))
        #expect(try !passphrase.needsReseal(new))
        #expect(try Passphrase("pw").needsReseal(new))
        #expect(try passphrase.open(discontiguous(old), context: [], orLegacy: { $0 }) == (Data("memo"), true))
    }

    @Test func sealsWithTheCipherThatEveryHostHasUnlessTold() throws {
        var options = SealOptions()
        options.budget.messagesPerSubkey = 1
        for passphrase in try [.cheap(), Passphrase("pw", cost: .minimum, options: options)] {
            #expect(try EnvelopeInfo(passphrase.seal("memo", context: [])).suite == .chaCha20Poly1305)
            #expect(try EnvelopeInfo(passphrase.sealed(Data())).suite == .chaCha20Poly1305)
        }
        options.suite = .preferred
        let told = try Passphrase("pw", cost: .minimum, options: options)
        #expect(try EnvelopeInfo(told.seal("memo", context: [])).suite == .preferred)
    }
}

extension PassphraseKeys {
    fileprivate var rememberedHeaders: [PassphraseHeader] { remembered.withLock { $0.map(\.header) } }
}
