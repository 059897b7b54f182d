import Foundation
import Testing

@testable import Sealwax

/// Input as people bring it: each error must name the cause.
struct DiagnosisTests {
    private let ring = Keyring(vectorKey)
    private let envelope = try! Keyring(vectorKey).seal("memo", context: [])

    private func expect(
        _ code: SealwaxError.Code, saying cause: String, sourceLocation: SourceLocation = #_sourceLocation,
        _ body: () throws -> Any
    ) {
        let error = failure(of: body)
        #expect(error?.code == code, "\(cause)", sourceLocation: sourceLocation)
        #expect(error?.message.contains(cause) == true, "\(error?.message ?? "")", sourceLocation: sourceLocation)
    }

    @Test func anEnvelopeInHex() {
        let hex = envelope.hex
        for text in ["\\x\(hex)", hex, "0x\(hex.uppercased())", "X'\(hex.uppercased())'", " \"\\\\x\(hex)\"\n"] {
            expect(.notAnEnvelope, saying: "in hex") { try ring.open(Data(text), context: []) }
            expect(.notAnEnvelope, saying: "in hex") { try Armor.decode(text) }
        }
        expect(.notAnEnvelope, saying: "escapes") { try ring.open(Data("\\367W\\001\\001"), context: []) }
        expect(.notAnEnvelope, saying: "without decoding") { try Armor.decode(envelope) }
    }

    @Test func anEnvelopeConvertedAsText() throws {
        let latin1 = String(String.UnicodeScalarView(envelope.map(Unicode.Scalar.init)))
        let conversions = [
            Data(envelope.text), Data(latin1), Data("\u{FEFF}" + latin1), latin1.data(using: .utf16)!,
            envelope.text.data(using: .utf16)!, Data(envelope.map { $0 < 0x80 ? $0 : UInt8(ascii: "?") }),
            envelope.filter { $0 < 0x80 }, Data("\u{2248}") + envelope.dropFirst(),
        ]
        for bytes in conversions {
            expect(.notAnEnvelope, saying: "converted as text") { try ring.open(bytes, context: []) }
        }
        let passphrase = try Passphrase.cheap()
        let withoutZeros = try passphrase.seal("memo", context: []).filter { $0 != 0 }
        expect(.notAnEnvelope, saying: "converted as text") { try passphrase.open(withoutZeros, context: []) }
        expect(.notAnEnvelope, saying: "Check where it came from") { try ring.open(Data("A World"), context: []) }
    }

    @Test func aKeyOfAnotherSizeOrShape() throws {
        let key = SecretKey.generate()
        let base64 = key.data.base64EncodedString()
        let findings = [
            (key.data.prefix(16).hex, "32 hex digits"), ((key.data + key.data).hex, "128 hex digits"),
            (String(key.data.hex.dropLast()), "63 hex digits"), ("0x" + key.data.hex, "starts with 0x"),
            (key.data.prefix(16).base64EncodedString(), "16 bytes in base64"),
            ((key.data + key.data).base64EncodedString(), "64 bytes in base64"),
            (Data(base64).base64EncodedString(), "encoded again"), (Data(base64 + "\n").base64EncodedString(), "again"),
            (Data(key.exportText()).base64EncodedString(), "encoded again"),
            (Data(key.data.hex + "\n").base64EncodedString(options: .lineLength76Characters), "encoded again"),
            ("APP_KEY=\(key.exportText())", "NAME="), ("export APP_KEY=\"\(base64)\"", "NAME="),
            ("base64:\(base64)", "beside the key"), ("\(base64)\n\(base64)", "more than one line"),
            ("-----BEGIN PRIVATE KEY-----\n\(base64)", "PEM"), ("hunter22", "is not a key"),
        ]
        for (text, finding) in findings {
            expect(.invalidArgument, saying: finding) { try SecretKey(text: text) }
            #expect(failure { try SecretKey(text: text) }?.message.contains(text.suffix(8)) == false)
        }
        let folder = try Folder()
        for (extra, finding) in [("\n", "line feed"), ("\r\n", "line feed"), ("abc", "35 raw bytes")] {
            let url = try folder.write(vectorKey.data + Data(extra), to: "key")
            expect(.invalidArgument, saying: finding) { try SecretKey(contentsOf: url) }
        }
    }

    @Test func theSameBlockTwiceOpens() throws {
        let block = Armor.block(envelope)
        let quoted = "> " + block.replacingOccurrences(of: "\n", with: "\n> ")
        #expect(try Armor.decode("\(block)\nOn Friday you wrote:\n\(quoted)") == envelope)
        let other = Armor.block(try ring.seal("memo", context: []))
        let cut = String(block.dropLast(33))
        for text in [block + other, block + block + other, block + cut, cut + block] {
            expect(.invalidArgument, saying: "differ or are damaged") { try Armor.decode(text) }
        }
    }

    @Test func rawMailIsSentToAMailLibrary() {
        let block = Armor.block(envelope)
        let mails = [
            "Content-Transfer-Encoding: base64\r\n\r\n" + Data(block).base64EncodedString(),
            block.replacingOccurrences(of: "91cB", with: "91cB&thinsp;") + "</div>",
        ]
        for mail in mails { expect(.notAnEnvelope, saying: "text part from a mail library") { try Armor.decode(mail) } }
        #expect(failure { try Armor.decode("Buy oat milk") }?.message.contains("mail library") == false)
    }

    @Test func aMailWithATextPartAndAnHTMLPartOpens() throws {
        let block = Armor.block(envelope)
        let html = block.replacing("\n", with: "<br>").replacing("91cB", with: "<font color=red>91cB</font>")
        #expect(try Armor.decode("\(block)\n--part\n<div>\(html)</div>") == envelope)
    }

    @Test func aStrictTokenHasOneSpelling() throws {
        let sealed = try ring.seal("memos", context: [])
        let token = Armor.token(sealed)
        #expect(try Armor.decode(token: token) == sealed)
        for text in [token + "==", token + "\n", " " + token, "\"\(token)\"", token + "\0", Armor.block(sealed), ""] {
            #expect(code { try Armor.decode(token: text) } == .notAnEnvelope)
        }
        for offset in [5, token.count - 1] {
            let spellings = (0...255).map { Data(token).replacing(at: offset, with: [$0]).text }
            #expect(spellings.filter { (try? Armor.decode(token: $0)) == sealed } == [token])
        }
    }

    @Test func aDecimalThatIsNotANumberIsRefused() throws {
        expect(.invalidArgument, saying: "NaN") { try ring.seal(encoding: ["price": Decimal.nan], context: []) }
        expect(.invalidArgument, saying: "NaN") { try ring.seal(encoding: ["\\": [1, Decimal.nan]], context: []) }
        let words = ["NaN": "\"NaN\\", "\\\"": "NaN"]
        #expect(try ring.open(ring.seal(encoding: words, context: []), as: [String: String].self, context: []) == words)
    }

    @Test func aLockedFileBehindLegacyDataIsLocked() throws {
        let vault = try Vault()
        let ring = vault.file.keyring
        let old = SecretKey.generate()
        try vault.file.store(old, named: "old")
        let box = try CryptoKitBox(key: old, suite: .preferred).seal(Data("memo"))
        let legacy: (Data) throws -> Data = {
            try CryptoKitBox(key: vault.file.key(named: "old")!, suite: .preferred).open($0)
        }
        #expect(try ring.open(box, context: [], orLegacy: legacy).plaintext == Data("memo"))
        vault.file.lock()
        #expect(code { try ring.open(box, context: [], orLegacy: legacy) } == .locked)
        #expect(code { try ring.open(box, context: []) { _ in throw SealwaxError(.keysStale, "") } } == .keysStale)
        #expect(code { try self.ring.open(envelope, context: [1], orLegacy: legacy) } == .authenticationFailed)
    }

    @Test func theLimitsOfACryptoKitBox() {
        expect(.invalidArgument, saying: "128-bit") { try SecretKey(bytes: Data(count: 16)) }
        expect(.authenticationFailed, saying: "12-byte nonce") {
            try CryptoKitBox(key: vectorKey, suite: .preferred).open(pattern(40))
        }
    }

    @Test func aMissingFolderAndTooManyFiles() throws {
        let folder = try Folder()
        let source = try folder.write(envelope, to: "source")
        let cause = "the folder \(folder["none"].path) does not exist"
        expect(.io, saying: cause) { try ring.sealFile(at: source, to: folder["none/sealed"], context: []) }
        expect(.io, saying: cause) { try KeyringFile.create(at: folder["none/keys"], slot: "a", custodian: vectorKey) }
        expect(.io, saying: cause) { try FileLedger(at: folder["none/ledger"]) }
        #expect(SealwaxError.io("open", "keys", number: EMFILE).message.contains("limit on open files"))
    }
}
