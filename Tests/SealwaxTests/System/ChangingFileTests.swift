import Foundation
import Testing

@testable import Sealwax

struct ChangingFileTests {
    private let ring = Keyring(vectorKey)
    private let folder = try! Folder()
    private let plaintext = pattern(8 * batch)

    /// Seals a source that was last written long ago, and changes it at the first report of progress.
    private func seal(while change: @escaping (FileHandle) throws -> Void) throws {
        let source = try folder.write(plaintext, to: "source")
        try FileManager.default.setAttributes(
            [.modificationDate: Date(timeIntervalSince1970: 1)], ofItemAtPath: source.path)
        try folder.write(Data("good"), to: "sealed")
        var handle: FileHandle? = try FileHandle(forUpdating: source)
        try ring.sealFile(at: source, to: folder["sealed"], context: []) { _ in
            try handle.map(change)
            handle = nil
        }
    }

    @Test(arguments: ["cut", "emptied", "rewritten", "grown"])
    func aSourceThatChangesLeavesTheDestination(change: String) throws {
        let error = failure {
            try seal { file in
                if change == "grown" { try file.seekToEnd() }
                if ["rewritten", "grown"].contains(change) { return try file.write(contentsOf: Data("new")) }
                try file.truncate(atOffset: change == "cut" ? UInt64(plaintext.count - 1) : 0)
            }
        }
        #expect(error?.code == .io)
        #expect(error?.message.contains("changed while it was read") == true)
        #expect(try folder.read("sealed") == Data("good"))
    }

    /// As the error from `sealFile` advises.
    @Test func aLogThatGrowsSealsThroughItsDescriptor() throws {
        let source = try folder.write(plaintext, to: "source")
        let input = try FileHandle(forReadingFrom: source)
        let output = try FileHandle(forWritingTo: folder.write(Data(), to: "sealed"))
        var log: FileHandle? = try FileHandle(forUpdating: source)
        try ring.seal(from: input.fileDescriptor, to: output.fileDescriptor, context: []) { _ in
            try log?.seekToEnd()
            try log?.write(contentsOf: Data("more"))
            log = nil
        }
        withExtendedLifetime((input, output)) {}
        #expect(try ring.opened(folder.read("sealed")).prefix(plaintext.count) == plaintext)
    }

    @Test func aSourceThatIsOnlyRenamedSeals() throws {
        try seal { _ in
            chmod(folder["source"].path, 0o400)
            rename(folder["source"].path, folder["source.1"].path)
        }
        #expect(try ring.opened(folder.read("sealed")) == plaintext)
    }

    @Test func aSourceThatWasCutAndGrewAgainIsNoticed() throws {
        let url = try folder.write(pattern(100), to: "source")
        let file = try File(reading: FilePath(url))
        let before = try file.status()
        truncate(url.path, 10)
        #expect(try file.read(upTo: 1000).count == 10)
        truncate(url.path, 200)
        #expect(code { try file.requireIntact(since: before, mayGrow: true) } == .io)
    }

    @Test func ofTwoThatChangeAPassphraseOneThrows() throws {
        let url = try folder.write(Passphrase.cheap("old").sealed(Data("memo")), to: "sealed")
        let codes = try onThreads(2) { index in
            code { try Passphrase.cheap("new \(index)").rewrapFile(at: url, from: .cheap("old")) }
        }
        #expect(Set(codes) == [nil, .wrongPassphrase])
        let winner = try Passphrase.cheap("new \(try #require(codes.firstIndex(of: nil)))")
        #expect(try winner.opened(folder.read("sealed")) == Data("memo"))
    }

    #if os(Linux)
        @Test func aCallersOwnFlockDoesNotStopARewrap() throws {
            let url = try folder.write(ring.sealed(Data("memo")), to: "sealed")
            let held = try FileHandle(forReadingFrom: url)
            try #require(flock(held.fileDescriptor, LOCK_EX) == 0)
            let new = SecretKey.generate()
            try withExtendedLifetime(held) { try keyring(new, alsoOpening: [vectorKey]).rewrapFile(at: url) }
            #expect(try EnvelopeInfo(contentsOf: url).keyID == new.id)
        }

        @Test func aLinkToALatin1NameIsWrittenUnderThatName() throws {
            let name = (Array(folder["caf"].path.utf8) + [0xE9, 0]).map(CChar.init(truncatingIfNeeded:))
            defer { unlink(name) }
            close(open(name, O_WRONLY | O_CREAT, 0o600))
            symlink(name, folder["link"].path)
            try ring.sealFile(at: folder.write(Data("memo"), to: "source"), to: folder["link"], context: [])
            #expect(try ring.opened(folder.read("link")) == Data("memo"))
            #expect(try folder.names().count { $0.hasPrefix("caf") } == 1)
            try ring.verifyFile(at: #require(URL(string: folder["caf"].absoluteString + "%E9")), context: [])
        }
    #endif
}
