import Foundation
import Sealwax
import Testing

/// Follows the tool's part of the changelog's steps for upgrading to 2.0, from a keyring that the tool of 1.2 saved last.
struct UpgradeStepsTests {
    let folder: Folder
    let ring = "--keyring ring --key-file main"

    init() throws {
        folder = try Folder.withToolFiles(plainSize: 10)
        try folder.write("sealwax-key-nrDew4JnnujMz_bCVza8wbf2kpDG4BRen5i1C8WdxC-crgv2", to: "main")
        let frozen = [
            "ring": ".json", "earlier": "-turn-2.json", "letter": "-to-identity.sealed",
            "archive": "-under-primary.sealed",
        ]
        for (name, ending) in frozen {
            let url = repository.appending(path: "Tests/Fixtures/v1-in-turn/10-11-12\(ending)")
            try folder.write(Data(contentsOf: url), to: name)
        }
    }

    /// For a command that may remark on its work. It gives those remarks.
    @discardableResult
    private func change(_ script: String) throws -> String {
        let outcome = try folder.attempt(script)
        try #require(outcome.status == 0, "\(outcome)")
        return outcome.errors
    }

    private func expectNothingLost(with access: String? = nil) throws {
        let files =
            CipherSuite.aes256GCM.isAvailable ? ["letter": "identity", "archive": "primary"] : ["letter": "identity"]
        for (name, context) in files {
            #expect(
                try folder.run("sealwax-tool open \(name) --context \(context) \(access ?? ring)")
                    == "10-11-12 \(context)")
        }
    }

    // MARK: Step 3

    @Test func combineTakesThePlaceOfMerge() throws {
        try folder.expectRefusal("sealwax-tool keyring merge earlier \(ring)", 2, saying: "--help")
        let behind = "--keyring earlier --key-file main"
        try change("sealwax-tool keyring combine ring \(behind)")
        try expectNothingLost(with: behind)
        #expect(try folder.run("sealwax-tool keyring slots \(behind) | cut -f 1 | sort") == "main\npaper\ntyped")
    }

    // MARK: Step 4

    @Test func theCipherIsChaChaUnlessOneIsGiven() throws {
        try folder.run("sealwax-tool seal plain \(ring) -o sealed")
        #expect(try EnvelopeInfo(folder.read("sealed")).suite == .chaCha20Poly1305)
        guard CipherSuite.aes256GCM.isAvailable else { return }
        try folder.run("sealwax-tool seal plain \(ring) --cipher aes-256-gcm -o chosen")
        #expect(try EnvelopeInfo(folder.read("chosen")).suite == .aes256GCM)
    }

    @Test func aSlotsKeyFileNeedsItsKeyringOnceItHasSealedWithIt() throws {
        try folder.run("sealwax-tool seal plain --key-file main -o alone; sealwax-tool seal plain \(ring) -o sealed")
        try folder.expectRefusal("sealwax-tool seal plain --key-file main", 2, saying: "--no-keyring")
        try folder.run("sealwax-tool open alone --key-file main | cmp - plain")
        for (sealing, opening) in [(ring, ring), ("--key-file main --no-keyring", "--key-file main")] {
            try folder.run("sealwax-tool seal plain \(sealing) | sealwax-tool open \(opening) | cmp - plain")
        }
    }

    @Test func aGrowingLogComesOnStandardInput() throws {
        // A pipe holds far less than the log, so the tool is still at work when the line is added.
        try folder.write(sampleBytes(16 << 20), to: "log")
        try folder.run(
            """
            sealwax-tool seal \(ring) < log | { dd bs=1 count=1 2> /dev/null; echo more >> log; cat; } > sealed
            sealwax-tool open sealed \(ring) | cmp - log
            """)
    }

    @Test func resealingToOthersNeedsAnOutput() throws {
        try folder.run("sealwax-tool recipient --key-file other-key -o theirs")
        let reseal = "sealwax-tool reseal letter --context identity \(ring) -R theirs"
        try change("\(reseal) --output sent")
        try folder.expectRefusal(reseal, 2, saying: "--output")
        #expect(try folder.run("sealwax-tool open sent --context identity --key-file other-key") == "10-11-12 identity")
        try expectNothingLost()
    }

    @Test func removingASlotGivesANewPublicKey() throws {
        // Slots were removed before the upgrade, so the first `recipient` is a change too.
        #expect(try change("sealwax-tool recipient \(ring)").contains("This public key is new"))
        #expect(try folder.text("ring").contains(#""version": 2"#))
        let old = try folder.run("sealwax-tool recipient \(ring)")
        let remarks = try change("sealwax-tool keyring remove-slot typed \(ring)")
        let new = try folder.run("sealwax-tool recipient \(ring)")
        #expect(new != old)
        #expect(remarks.contains(new))
        try folder.run("sealwax-tool seal plain -r \(new) | sealwax-tool open \(ring) | cmp - plain")
        try expectNothingLost()
    }

    @Test func slotsKeepTheirFirstTwoColumns() throws {
        try change("sealwax-tool keyring add-slot spare \(ring) --new-key-file other-key")
        let rows = try folder.run("sealwax-tool keyring slots \(ring)").components(separatedBy: "\n")
            .map { $0.components(separatedBy: "\t") }
        #expect(rows.map { $0[0] } == ["main", "paper", "typed", "spare"])
        #expect(rows.map { $0[1] } == ["key", "recovery", "passphrase", "key"])
        // Format 1 does not say who added a slot.
        #expect(rows.map(\.count) == [4, 4, 4, 5])
    }

    // MARK: Steps 5 to 7

    @Test func aKeyringIsUsedThenChangedThenShared() throws {
        let export = try folder.read("ring")
        try folder.run("sealwax-tool seal plain \(ring) -o before")
        try expectNothingLost()
        #expect(try folder.read("ring") == export)

        try change(
            """
            sealwax-tool keyring rotate \(ring)
            mkdir shared; sealwax-tool keyring share shared \(ring)
            sealwax-tool keyring rotate \(ring); sealwax-tool seal plain \(ring) -o after
            """)
        #expect(try folder.text("ring").contains(#""version": 2"#))

        // The folder and the recovery code that release 1.0 printed are enough.
        let new = "--keyring new --key-file other-key"
        try folder.write("A56K6D-HAPDYG-6FTGVC-HB43MV-PHMV6H-6XKH60", to: "code")
        try change(
            "sealwax-tool keyring join shared --keyring new --slot new --recovery-file code --new-key-file other-key")
        try folder.run("for name in before after; do sealwax-tool open $name \(new) | cmp - plain; done")
        try expectNothingLost(with: new)
    }

    // MARK: Step 8

    @Test func hiddenFilesOfEarlierReleasesStayUntilTheyAreDeleted() throws {
        // As release 1.0 named them, and as 1.2 did for `ring`.
        let names = [".sealwax-0123456789abcdef.tmp", ".sealwax-16b974583155fdcb-0123456789abcdef.tmp"]
        for name in names { try folder.write(folder.read("earlier"), to: name) }
        try change("sealwax-tool keyring rotate \(ring)")
        let before = Set(try folder.contents().keys)
        try folder.run("rm .sealwax-*.tmp")
        #expect(try before.subtracting(folder.contents().keys) == Set(names))
        try expectNothingLost()
    }

    @Test func whatAPublicKeySealedAsAPassphraseIsResealed() throws {
        // The tool no longer makes such a file, and none is frozen.
        let text = try folder.run("sealwax-tool recipient --key-file key | tee public")
        try Passphrase(text, cost: .minimum).sealFile(at: folder["plain"], to: folder["sealed"], context: [])
        try folder.run("sealwax-tool reseal sealed --passphrase-file public --new-keyring ring --new-key-file main")
        try folder.run("sealwax-tool open sealed \(ring) | cmp - plain")
        #expect(try EnvelopeInfo(folder.read("sealed")).passphraseCost == nil)
    }
}
