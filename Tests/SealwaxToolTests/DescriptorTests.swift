import Foundation
import Sealwax
import Testing

/// Standard input, output and error as daemons, schedulers and other languages leave them.
struct DescriptorTests {
    let folder: Folder
    let ring = "--keyring ring --key-file key"

    init() throws { folder = try Folder.withToolFiles(plainSize: 300_000) }

    @Test(arguments: [">&-", "<&- >&-", ">&- 2>&-", "<&- >&- 2>&-"])
    func noRemarkLandsInAFile(closing: String) throws {
        try folder.run("sealwax-tool keygen -o new \(closing)")
        #expect(try folder.text("new") == folder.key("new").exportText() + "\n")
        try folder.run("sealwax-tool keyring create \(ring) \(closing); sealwax-tool keyring rotate \(ring) \(closing)")
        #expect(try KeyringFile.unlock(at: folder["ring"], with: folder.key("key")).keys.count == 2)
    }

    @Test func noWarningLandsInAFile() throws {
        try folder.run("sealwax-tool keyring create \(ring); sealwax-tool recipient \(ring) -o public 2>&-")
        #expect(try folder.text("public") == folder.run("sealwax-tool recipient \(ring)") + "\n")
    }

    @Test(arguments: [
        ("keygen >&-", "standard output closed"),
        ("seal plain --key-file key >&-", "standard output closed"),
        ("seal --key-file key -o sealed <&-", "standard input closed"),
        ("seal plain --key-file - -o sealed <&-", "standard input closed"),
        ("seal /dev/stdin --key-file key -o sealed <&-", "/dev/stdin"),
    ])
    func dataNeverGoesThroughAClosedDescriptor(arguments: String, words: String) throws {
        try folder.expectRefusal("sealwax-tool \(arguments)", 3, saying: words)
    }

    @Test(arguments: [
        ("plain", "seal --key-file key", "sealwax-tool open --key-file key"),
        ("plain", "seal --key-file key --armor", "sealwax-tool open --key-file key"),
        ("sealed", "open --key-file key", "cat"),
        ("sealed", "rewrap --key-file key --new-key-file other-key", "sealwax-tool open --key-file other-key"),
        ("key", "open sealed --key-file -", "cat"),
    ])
    func waitsForNonBlockingPipes(input: String, arguments: String, reader: String) throws {
        // The pauses leave the first pipe empty, and then the second one full.
        try folder.run(
            """
            sealwax-tool seal plain --key-file key -o sealed
            { sleep 1; cat \(input); } | {
                python3 -c 'import os; os.set_blocking(0, False); os.set_blocking(1, False)'
                sealwax-tool \(arguments)
            } | { sleep 2; \(reader); } | cmp - plain
            """)
    }

    @Test func aDashGivesAnySecretOnStandardInput() throws {
        try folder.write(folder.key("key").withUnsafeBytes { Data($0) }, to: "raw")
        try folder.write(#require(folder.text("key").data(using: .utf16)), to: "wide")
        try folder.run(
            """
            sealwax-tool seal plain --key-file - -o sealed < key
            for form in raw wide; do cat $form | sealwax-tool verify sealed --key-file -; done
            cat passphrase | sealwax-tool reseal sealed --key-file key --new-passphrase-file -
            sealwax-tool recipient --key-file key | sealwax-tool reseal sealed --passphrase-file passphrase -R - -o next
            mv next sealed
            cat other-key | sealwax-tool reseal sealed --key-file key --new-key-file -
            sealwax-tool open sealed --key-file other-key | cmp - plain
            sealwax-tool keyring create \(ring); sealwax-tool keyring add-recovery paper \(ring) -o code
            cat code | sealwax-tool keyring slots --keyring ring --recovery-file -
            """)
        for arguments in ["seal --key-file -", "seal - -R -", "reseal sealed --key-file - --new-key-file -"] {
            try folder.expectRefusal("cat key | sealwax-tool \(arguments) -o out", 2, saying: "the same input")
        }
        try folder.expectRefusal("printf %032d 7 | sealwax-tool seal plain --key-file -", 2, saying: "32 hex digits")
    }
}
