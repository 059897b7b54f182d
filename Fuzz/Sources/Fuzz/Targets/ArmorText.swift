import Foundation

@testable import Sealwax

struct ArmorText: FuzzTarget {
    private struct File: Decodable {
        let envelope: Vectors.Bytes
        let token: String
        let block: String
        let accepted: [String: String]
        let refused: [String: [String]]
    }

    let seeds: [Data]
    private let envelope: Data
    private let accepted: Set<Data>

    init() throws {
        let file: File = try Vectors.read("text.json")
        let mailed: [String] = [
            file.block.replacing("\n", with: "=20\n> "), file.block.replacing("\n", with: "=\n=C2=A0"),
            file.block.replacing("-----", with: "\u{2014}\u{2013}"), "\"\(file.token)\"",
        ]
        let good: [String] = [file.token, file.block] + file.accepted.values.sorted() + mailed
        envelope = file.envelope.data
        accepted = Set(good.map { Data($0.utf8) })
        seeds = (good + file.refused.values.map { $0[0] }.sorted()).map { Data($0.utf8) } + [file.block.utf16File]
    }

    func check(_ input: Data) throws {
        let decoded = try attempt { try Armor.decode(input) }
        require(decoded == envelope || !accepted.contains(input), "the accepted texts give their envelope")
        if let text = input.withUnsafeBytes(String.init(exactUTF8:)) {
            require(try attempt { try Armor.decode(text) } == decoded, "a string and its bytes decode alike")
        }
        if let decoded {
            require(decoded.starts(with: [0xF7, 0x57]), "only an envelope's text decodes")
            try checkRoundTrip(decoded)
        }
        try checkRoundTrip(envelope.prefix(4) + input.suffix(100))
    }

    private func checkRoundTrip(_ envelope: Data) throws {
        let token = Armor.token(envelope)
        // The fuzzer can spell a marker in base64, which ciphertext does not.
        if token.contains("SEALWAXENVELOPE") { return }
        require(try Armor.decode(token) == envelope, "a token round-trips")
        require(try Armor.decode(Armor.block(envelope)) == envelope, "a block round-trips")
    }
}
