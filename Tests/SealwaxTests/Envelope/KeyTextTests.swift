import Foundation
import Testing

@testable import Sealwax

struct KeyTextTests {
    private static let key = try! SecretKey(hex: String(repeating: "fbff3e", count: 10) + "c3a9")
    private let code = "CHJPCS-V8D5N6-PV3DDS-QQ0WBJ-EDT7AX-KQNCEA"

    private func expect(
        _ cause: String, hiding secret: String, sourceLocation: SourceLocation = #_sourceLocation,
        _ body: () throws -> Any
    ) throws {
        let error = failure(of: body)
        let message = try #require(error, sourceLocation: sourceLocation).message
        #expect(message.contains(cause), sourceLocation: sourceLocation)
        #expect(!message.contains(secret.suffix(12)), sourceLocation: sourceLocation)
    }

    @Test(arguments: [key.exportText(), key.data.hex, key.data.base64EncodedString()])
    func namesWhatIsBesideAKey(text: String) throws {
        for form in [
            "# Ana's key\n%@\n", "%@ ana@laptop", "%@# spare", "%@\r\n# owner=ana", "Key: %@", "# a\n\u{FEFF}%@",
            "# public key: \(try Identity(Self.key).recipient().text)\n%@",
        ] {
            try expect("other text beside the key", hiding: text) {
                try SecretKey(text: form.replacing("%@", with: text))
            }
        }
        try expect("2 keys", hiding: text) { try SecretKey(text: "\(text)\n\u{FEFF}\(text)") }
        try expect("NAME=", hiding: text) { try SecretKey(text: "APP_KEY = \(text)") }
    }

    @Test func namesWhatIsBesideAPublicKeyOrACode() throws {
        for text in try RecipientVectors.load().recipients.map(\.text) {
            for name in [" ana@laptop", " ana", " # Ana's"] {
                try expect("other text after", hiding: text) { try Recipient(text: text + name) }
            }
            try expect("other text before", hiding: text) { try Recipient(text: "# Ana's key\n\(text)") }
            try expect("is a public key", hiding: text) { try SecretKey(text: "# Ana's key\n\(text)") }
        }
        let spaced = code.replacing("-", with: " ")
        for text in ["# May\n\(spaced)", "\(code) paper", "Recovery code: \(code)"] {
            try expect("other text beside", hiding: code) { try RecoveryCode(text) }
        }
    }

    @Test func namesAnotherKindOfFile() throws {
        let folder = try Folder()
        let file = try KeyringFile.create(at: folder["ring"], slot: "a", custodian: Self.key)
        let small = try String(contentsOf: folder["ring"], encoding: .utf8)
        try expect("is a keyring file", hiding: small) { try SecretKey(contentsOf: folder["ring"]) }
        try expect("is a keyring file", hiding: small) { try Recipient(text: small) }
        try expect("is a keyring file", hiding: small) { try RecoveryCode(small) }
        while try file.exported().count <= SecretKey.maximumFileSize { _ = try file.addKey() }
        try expect("is a keyring file", hiding: small) { try SecretKey(contentsOf: folder["ring"]) }
        try expect("is a public key", hiding: code) { try SecretKey(text: "sealwax-sender-\(Self.key.data.hex)") }
        try expect("is a recovery code", hiding: code) { try SecretKey(text: code) }
        let sealed = try folder.write(file.keyring.seal("memo", context: []), to: "sealed")
        try expect("is sealed data", hiding: code) { try SecretKey(contentsOf: sealed) }
    }

    @Test func arithmeticGivesWhatTheTablesWould() {
        let alphabet = Array("0123456789ABCDEFGHJKMNPQRSTVWXYZ".utf8)
        #expect((0..<32).map(Base32.digit) == alphabet)
        for byte in UInt8.min...UInt8.max {
            let upper = byte < 0x80 ? Character(Unicode.Scalar(byte)).uppercased() : "?"
            let meant = ["O": "0", "I": "1", "L": "1"][upper] ?? upper
            #expect(Base32.value(of: byte).map(Int.init) == alphabet.firstIndex(of: Array(meant.utf8)[0]))
            #expect(Base64URL.digit(fromEitherAlphabet: byte) == [43: 45, 47: 95][byte] ?? byte)
        }
    }

    @Test(arguments: ["\u{E9}", "\u{20AC}", "\u{1F511}", "\t"]) func aPasswordIsNeverARawKey(character: String) throws {
        let folder = try Folder()
        let filler = String(repeating: "x", count: 32 - character.utf8.count)
        for text in [character + filler, filler + character] {
            #expect(
                failure { try SecretKey(contentsOf: folder.write(Data(text), to: "key")) }?.code == .invalidArgument)
        }
    }

    @Test(
        arguments: [[0], [0x1F], [0x80], [0xC3], [0xC0, 0x80], [0xE0, 0x80, 0x80], [0xE2, 0x82], [0xFF]] as [[UInt8]])
    func bytesThatAreAlmostTextAreARawKey(odd: [UInt8]) throws {
        let folder = try Folder()
        let filler = [UInt8](repeating: 0x78, count: 32 - odd.count)
        for bytes in [Data(odd + filler), Data(filler + odd)] {
            #expect(try SecretKey(contentsOf: folder.write(bytes, to: "key")).data == bytes)
        }
    }

    @Test func tellsAPathFromAKey() throws {
        let folder = try Folder()
        let path = try folder.write(Data(), to: "key").path
        for name in [path, "/" + path, folder["key"].deletingLastPathComponent().path, ".", "../"] {
            #expect(name.withUTF8Bytes(FilePath.exists(possiblySecret:)))
        }
        for name in [path + "x", "", Self.key.data.base64EncodedString()] {
            #expect(!name.withUTF8Bytes(FilePath.exists(possiblySecret:)))
        }
    }
}
