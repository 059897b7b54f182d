import Foundation
import Testing

@testable import Sealwax

struct ArmorTests {
    private struct Vectors: Decodable {
        let envelope: String, token: String, block: String, accepted: [String: String], refused: [String: [String]]
    }

    private let vectors: Vectors = try! vector("text.json")
    private var envelope: Data { Data(hex: vectors.envelope) }

    @Test func matchesTheVectors() throws {
        #expect(Armor.token(envelope) == vectors.token)
        #expect(Armor.block(discontiguous(envelope)) == vectors.block)
        #expect(vectors.accepted.count == 8)
        #expect(vectors.refused.count == 5)
        for (name, text) in vectors.accepted { #expect(try Armor.decode(text) == envelope, "\(name)") }
        for (name, test) in vectors.refused {
            #expect(code { try Armor.decode(test[0]) }?.rawValue == test[1], "\(name)")
        }
    }

    @Test func undoesWhatMailAndEditorsDo() throws {
        let block = vectors.block
        let token = vectors.token
        func lines(_ end: String) -> String { block.replacingOccurrences(of: "\n", with: end) }
        let manglings = [
            lines("\r"), lines(" "), lines(""), lines("\n\n"), lines(" \n"), lines("\u{2028}"), lines("\n\u{A0}\u{A0}"),
            lines("\n>> > "), lines("\u{200B}\u{AD}\u{200E}\n"), lines("=20\n"), lines("=0D=0A=\r\n"),
            lines("=C2=A0\n"), lines("<br>\n"), lines("</div><div dir=\"ltr\">"), lines("<BR />&gt;&nbsp;"),
            block.replacingOccurrences(of: "-", with: "=2D"), block.replacingOccurrences(of: "-", with: "=E2=80=91"),
            lines("=E2=80=8B&#13;&shy;\n"), "<!-- \(block.replacing("\n", with: " ")) -->",
            block.replacingOccurrences(of: "SEALWAX ENV", with: "SEALWAX\n> ENV"),
            block.replacingOccurrences(of: "-----", with: "\u{2014}\u{2014}-"),
            block.replacingOccurrences(of: "-----", with: "\u{2014}\u{2013}"),
            block.replacingOccurrences(of: "-", with: "\u{2011}"),
            block.replacingOccurrences(of: "iQ\n", with: "iQ=3D=3D\n"),
            "Look for BEGIN SEALWAX ENVELOPE, <b>below</b> \u{2014} \u{30E1}\u{30E2}:\n```\n\(block)```",
            "\"\(token)\"", "`\(token)`\n", "> \(token)", token.prefix(75) + "=\r\n" + token.dropFirst(75),
        ]
        for text in manglings { #expect(try Armor.decode(text) == envelope, "\(text)") }
        #expect(try Armor.decode(("\u{FEFF}" + block).data(using: .utf16LittleEndian)!) == envelope)
        #expect(try Armor.decode([0xE9, 0x0A] + Data(block)) == envelope)
    }

    @Test func namesWhatIsAmbiguous() throws {
        let block = vectors.block
        let token = vectors.token
        let refused: [(String, SealwaxError.Code, String)] = [
            (
                block.replacingOccurrences(of: "s-s8", with: "s\u{2014}s8"), .notAnEnvelope,
                "Line 4 has a typographic dash"
            ),
            (block.replacingOccurrences(of: "pAGK", with: "pA.GK"), .notAnEnvelope, "Line 3 has a character"),
            (String(block.dropFirst(33)), .notAnEnvelope, "no BEGIN line"),
            ("\(token)\n\(token)", .invalidArgument, "more than one token"),
            ("\(token)<br>\(token)", .invalidArgument, "more than one token"),
            ("\(token)=0D=0A\(token)", .invalidArgument, "more than one token"),
            (block.replacingOccurrences(of: "pAGK", with: "pA=E2=80=94"), .notAnEnvelope, "typographic dash"),
            ("\u{FEFF}> \(token)\r\n>\(token)==\r\n", .invalidArgument, "more than one token"),
            (block + "\n" + block.replacingOccurrences(of: "pAGK", with: "pAGL"), .invalidArgument, "lines 1 and 8"),
            (String(token.dropLast()), .truncated, "lost or gained"),
            ("Buy oat milk", .notAnEnvelope, "no envelope"), ("9100", .notAnEnvelope, "no envelope"),
            (Armor.block(Data()), .notAnEnvelope, "no envelope"),
        ]
        for (text, code, cause) in refused {
            let error = failure { try Armor.decode(text) }
            #expect(error?.code == code, "\(text)")
            #expect(error?.message.contains(cause) == true, "\(text)")
        }
        #expect(
            failure { try Keyring(vectorKey).open(Data(token), context: []) }?.message.contains("Armor.decode") == true)
    }

    /// Hyphens are digits too, and may stand right before the END line's own.
    @Test func roundTripsEveryLengthAndEnding() throws {
        var random = Seeded(state: 3)
        let hyphens = Data([0xFB, 0xEF, 0xBE])
        for size in 0..<150 {
            let bytes = Data([0xF7, 0x57, 1]) + random.bytes(size...size) + hyphens + hyphens
            for text in [Armor.token(bytes), Armor.block(bytes), Armor.block(bytes).filter { $0 != "\n" }] {
                #expect(try Armor.decode(text) == bytes)
            }
        }
    }

    /// The pages may not be read, so the refusal cannot have looked at them.
    @Test func textBeyondTheLimitIsRefusedUnread() throws {
        let size = 3 << 30 + 1
        let pages = try #require(mmap(nil, size, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0))
        defer { munmap(pages, size) }
        let error = failure { try Armor.decode(RawBytes(start: pages, count: size)) }
        #expect(error?.code == .limitExceeded)
        #expect(error?.limit == 3 << 30)
    }
}
