import Foundation
import Testing

@testable import Sealwax

private struct Forwarding<Base: Sendable>: Sendable { let base: Base }

extension Forwarding: KeyCustodian where Base: KeyCustodian {
    var slotKind: String { base.slotKind }

    func makeSlot() throws -> (data: Data, secret: SecretKey) { try base.makeSlot() }
    func secret(forSlot data: Data) throws -> SecretKey? { try base.secret(forSlot: data) }
}

extension Forwarding: Sealer, Sealing, Opening where Base: Sealer {
    func seal(_ plaintext: some DataProtocol, context: SealContext) throws -> Data {
        try base.seal(plaintext, context: context)
    }

    func seal(_ plaintext: some DataProtocol, context: SealContext, padding: Padding) throws -> Data {
        try base.seal(plaintext, context: context, padding: padding)
    }

    func open(_ envelope: some DataProtocol, context: SealContext) throws -> Data {
        try base.open(envelope, context: context)
    }

    func reseal(_ envelope: some DataProtocol, context: SealContext) throws -> Data {
        try base.reseal(envelope, context: context)
    }

    func needsReseal(_ envelope: some DataProtocol) throws -> Bool { try base.needsReseal(envelope) }
    func sealingStream(context: SealContext) throws -> SealingStream { try base.sealingStream(context: context) }
    func openingStream(context: SealContext) throws -> OpeningStream { try base.openingStream(context: context) }
}

// Steps 3, 4 and 8, which each change one call of a program.
extension UpgradeStepsTests {
    /// The key and the context of the envelopes in `v1`.
    private var key: SecretKey { get throws { try SecretKey(text: fixture("v1/key.txt").text) } }
    private var context: SealContext {
        ["メモ", -7, UUID(uuidString: "6F1C0C52-8A5E-4B0E-9D5B-0B1F6F3A7C21")!, Data([0, 0xFF])]
    }

    /// Unlocks a copy of its file, or of another save of that keyring.
    private func unlock(_ frozen: Frozen, at path: String? = nil) throws -> KeyringFile {
        let url = try folder.write(fixture(path ?? frozen.testDescription), to: "keys")
        return try KeyringFile.unlock(at: url, with: SecretKey(text: frozen.secret), options: options())
    }

    // MARK: Step 3

    @Test func combineAndRepairKeepEveryKey() throws {
        let older = "v1-keyring-metadata/keyring.json"
        let file = try unlock(.combined, at: older)
        let (own, arrived) = (Set(file.keys.map(\.id)), try fixture("v1-combined/under-arrived.sealed"))
        #expect(file.keyring.result(arrived) == "unknownKey")
        try file.combine(with: fixture("v1-combined/diverged.json"))
        let (memo, keys) = (try file.keyring.memo(), Set(file.keys.map(\.id)))
        #expect(keys.isStrictSuperset(of: own))

        try folder.write(fixture(older), to: "keys")
        try file.repair()
        let next = try KeyringFile.unlock(at: folder["keys"], with: SecretKey(text: Frozen.combined.secret))
        #expect(Set(next.keys.map(\.id)).isSuperset(of: keys))
        #expect([arrived, memo].map { next.keyring.result($0) } == ["memo", "memo"])
    }

    @Test func aBlindIndexFindsItsStoredTokens() throws {
        let secret = try SecretKey(text: "sealwax-key-jKQkux91xGsjPUtb20WqL6H1LuJ5ujN727Fu7raESQ0GciG0")
        let file = try KeyringFile.restore(fixture("v1/keyring.json"), to: folder["keys"], with: secret)
        try file.rotate()
        let index = BlindIndex(key: try #require(try file.key(named: "index")), table: "users", column: "email")
        let text = try fixture("v1/indexed-value.txt").text
        #expect(index.token(normalizing: text).hex == "9df6b7d724d2b3fd8727e0d5230cb1f6")
        #expect(index.token(for: Data(text.utf8)).hex == "9df6b7d724d2b3fd8727e0d5230cb1f6")
        #expect(index.token(for: Data("e\u{301}".utf8)) != index.token(normalizing: "e\u{301}"))
    }

    @Test func aTibetanSlotNeedsThePassphraseItself() throws {
        let url = try folder.write(fixture("v1-tibetan/keyring.json"), to: "keys")
        let passphrase = try Passphrase.cheap("a\u{F74}\u{F73}")
        #expect(code { try KeyringFile.unlock(at: url, with: Forwarding(base: passphrase)) } == .wrongPassphrase)
        let keyring = try KeyringFile.unlock(at: url, with: passphrase).keyring
        #expect(try keyring.result(fixture("v1-tibetan/under-keyring.sealed"), context: ["fixture"]) == "memo")
    }

    @Test func aSealerOfYourOwnReadsOldValuesAndPadsNewOnes() throws {
        struct Note: Decodable { let title: String }
        let sealer = Forwarding(base: Keyring(try key))
        #expect(try sealer.open(fixture("v1/chacha-codable.sealed"), as: Note.self, context: context).title == "milk")

        // Step 4.
        let sealed = try sealer.seal(encoding: 1, context: context)
        #expect(sealed.count == 88)
        #expect(try sealer.open(sealed, as: Int.self, context: context) == 1)
    }

    // MARK: Step 4

    @Test func aNamedKeyIsDisabledForAWeekBeforeItGoes() throws {
        let file = try unlock(.combined)
        let named = try #require(try file.key(named: "index")).id
        #expect(code { try file.destroy(named) } == .keyInUse)
        try file.disable(named)
        Scheduler.current.advance(by: 7 * 86_400 - 1)
        #expect(code { try file.destroy(named) } == .keyInUse)
        Scheduler.current.advance(by: 2)
        try file.destroy(named)
        #expect(file.state(of: named) == .destroyed)
        try expectEnvelopes(of: .combined, openWith: file.keyring, butDisabled: true)
    }

    @Test(arguments: [false, true]) func endingASlotRotates(byReplacing: Bool) throws {
        let frozen = Frozen.inTurn("10-11-12")
        let file = try unlock(frozen)
        let old = try file.keyring.primaryKeyID
        #expect(code { try file.removeSlot("main") } == .invalidArgument)
        try byReplacing ? file.setSlot("paper", custodian: RecoveryCode.generate()) : file.removeSlot("paper")
        #expect(try file.keyring.primaryKeyID != old)
        #expect(code { try file.promote(old) } == .invalidArgument)
        try expectEnvelopes(of: frozen, openWith: file.keyring, butDisabled: true)
    }

    @Test(arguments: [SealwaxError.Code.keyringMissing, .keyringDamaged, .io])
    func sealingWaitsForTheFile(fault: SealwaxError.Code) throws {
        let file = try unlock(.combined)
        try FileManager.default.moveItem(at: folder["keys"], to: folder["aside"])
        if fault == .keyringDamaged { try folder.write(folder.read("aside").dropLast(100), to: "keys") }
        // Root reads a file of any mode, but nobody reads a link to itself.
        if fault == .io { try folder.link("keys", to: "keys") }
        Scheduler.current.advance(by: 2)
        #expect(code { try file.keyring.memo() } == fault)
        try expectEnvelopes(of: .combined, openWith: file.keyring, butDisabled: true)

        try #require(rename(folder["aside"].path, folder["keys"].path) == 0)
        #expect(try file.keyring.result(file.keyring.memo()) == "memo")
    }

    @Test func aRemovedSlotsCopyGivesOnlyItsKeys() throws {
        // The tablet has the copy from before release 1.2 removed it.
        let frozen = Frozen.inTurn("10-11-12")
        let secret = try SecretKey(text: "sealwax-key-Kx1mrcgRc7iPku-FkjvFATdVDie3OJ7RNRegEWoTpbtKA6_V")
        let url = try folder.write(fixture("v1-in-turn/10-11-12-turn-2.json"), to: "tablet")
        let tablet = try KeyringFile.unlock(at: url, with: secret, options: options())
        try tablet.rotate()
        let (memo, file) = (try tablet.keyring.memo(), try unlock(frozen))
        let primary = try file.keyring.primaryKeyID

        #expect(code { try file.combine(with: tablet.exported()) } == .noMatchingSlot)
        #expect(file.keyring.result(memo) == "unknownKey")
        try file.importKeys(from: tablet.exported(), using: SecretKey(text: frozen.secret))
        #expect(file.keyring.result(memo) == "memo")
        #expect(try file.keyring.primaryKeyID == primary)
        #expect(file.slots.map(\.name).sorted() == ["main", "paper", "typed"])
        try expectEnvelopes(of: frozen, openWith: file.keyring, butDisabled: true)
    }

    @Test func aGrowingLogIsSealedThroughItsDescriptor() throws {
        let (keyring, lines) = (try unlock(.combined).keyring, pattern(40_000))
        let url = try folder.write(lines, to: "log")
        var hasGrown = false
        func grow(_: StreamProgress) throws {
            if hasGrown { return }
            hasGrown = true
            let log = try FileHandle(forUpdating: url)
            try log.seekToEnd()
            try log.write(contentsOf: Data("more"))
        }
        #expect(code { try keyring.sealFile(at: url, to: folder["sealed"], context: [], progress: grow) } == .io)

        hasGrown = false
        let input = try FileHandle(forReadingFrom: url)
        let output = try FileHandle(forWritingTo: folder.write(Data(), to: "sealed"))
        try withExtendedLifetime((input, output)) {
            try keyring.seal(from: input.fileDescriptor, to: output.fileDescriptor, context: [], progress: grow)
        }
        try keyring.openFile(at: folder["sealed"], to: folder["opened"], context: [])
        #expect(try folder.read("opened").starts(with: lines + Data("more")))
    }

    #if os(Linux)
        @Test func aRecordLockIsReleasedBeforeARewrap() throws {
            let url = try folder.write(fixture("v1/chacha-stream-16385.sealed"), to: "sealed")
            let (both, own) = (try Keyring(vectorKey, alsoOpening: [key]), try FileHandle(forUpdating: url))
            func setLock(_ type: Int32) throws {
                var all = flock(l_type: Int16(type), l_whence: 0, l_start: 0, l_len: 0, l_pid: 0)
                try #require(fcntl(own.fileDescriptor, F_SETLK, &all) == 0)
            }
            try setLock(F_WRLCK)
            #expect(failure { try both.rewrapFile(at: url) }?.message.contains("has a file lock") == true)
            try setLock(F_UNLCK)
            try both.rewrapFile(at: url)
            try Keyring(vectorKey).openFile(at: url, to: folder["opened"], context: context)
            #expect(try folder.read("opened") == pattern(16385))
        }
    #endif

    @Test(arguments: [Frozen.combined.testDescription, "v1/key.txt"])
    func aFileOfKeysIsMovedAwayBeforeItIsWrittenOver(path: String) throws {
        let source = try folder.write(fixture("v1/chacha-stream-16385.sealed"), to: "sealed")
        let (keyring, url) = (Keyring(try key), try folder.write(fixture(path), to: "taken"))
        #expect(code { try keyring.openFile(at: source, to: url, context: context) } == .invalidArgument)
        #expect(code { try keyring.sealFile(at: source, to: url, context: context) } == .invalidArgument)
        try FileManager.default.moveItem(at: url, to: folder["aside"])
        try keyring.openFile(at: source, to: url, context: context)
        #expect(try [folder.read("taken"), folder.read("aside")] == [pattern(16385), fixture(path)])
    }

    @Test func anOlderPassphraseIsTriedAfterWrongPassphrase() throws {
        let sealed = try fixture("v1/chacha-passphrase-message.sealed")
        let (new, old) = (try Passphrase.cheap(), try Passphrase.cheap("caf\u{E9} au lait "))
        #expect(
            code { try new.open(sealed, context: context) { try old.open($0, context: context) } } == .wrongPassphrase)
        #expect(try old.open(sealed, context: context) == pattern(100))
    }

    // MARK: Step 8

    /// A write that failed leaves a hole, or a file that ends early.
    @Test func verifyFileFindsAWriteThatFailed() throws {
        let (keyring, sound) = (Keyring(try key), try fixture("v1/chacha-stream-16385.sealed"))
        func verify(_ bytes: Data) throws {
            try keyring.verifyFile(at: folder.write(bytes, to: "sealed"), context: context)
        }
        try verify(sound)
        let holed = sound.replacing(at: 4096, with: Array(repeating: 0, count: 4096))
        #expect(code { try verify(holed) } == .authenticationFailed)
        #expect(code { try verify(sound.dropLast(17)) } == .truncated)
    }
}
