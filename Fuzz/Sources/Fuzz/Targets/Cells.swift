import Foundation

@testable import Sealwax

/// What a cell holds, which a column of any type or release may have sealed. The first byte chooses the form.
struct Cells: FuzzTarget {
    private enum Tier: String, Codable { case gold }

    private static let forms: [CellForm?] = [
        nil, .text, .bytes, .json, .date, .optionalBytes, .textWithToken, .bytesWithToken,
    ]

    let seeds: [Data]
    private let old: Keyring
    private let rotated: Keyring

    init() throws {
        let plaintexts: [String] = ["", "Zoe\u{308}", "gold", #""gold""#, "null", "1.5", #"{"a":[7]}"#]
        seeds = Self.forms.indices.flatMap { form in plaintexts.map { Data([UInt8(form)] + $0.utf8) } }
        old = try Keyring(Vectors.key())
        rotated = try Keyring(.generate(), alsoOpening: [Vectors.key()])
    }

    func check(_ input: Data) throws {
        guard let first = input.first else { return }
        let form: CellForm? = Self.forms[Int(first) % Self.forms.count]
        let plaintext = Data(input.dropFirst())
        let padding: Padding? = first < 0x80 ? nil : .padme(minimum: 32)
        let cell = try old.writer.seal(plaintext, context: ["t", "c", 1], padding: padding, cell: form)
        try checkValues(of: cell, holding: plaintext, as: form?.withoutToken)

        let moved = try attempt { try rotated.reseal(cell, context: ["t", "c", 1]) }
        require((moved == nil) == (form?.hasToken == true), "a keyring refuses just the cells that have a token")
        if let moved {
            require(moved.prefix(4) == cell.prefix(4) && moved.count == cell.count, "a cell keeps its form and size")
            require(try rotated.open(moved, context: ["t", "c", 1]) == plaintext, "a cell keeps its plaintext")
        }
    }

    private func checkValues(of cell: Data, holding plaintext: Data, as form: CellForm?) throws {
        func read<Value: Codable>(_ type: Value.Type) throws -> Value? {
            try attempt { try SealedColumn<Value>(table: "t", column: "c").open(cell, row: 1, with: old) }
        }
        let (text, bytes, date) = try (read(String.self), read(Data.self), read(Date.self))
        let (maybeText, maybeBytes) = try (read(String?.self), read(Data?.self))
        let (tier, number) = try (read(Tier.self), read(Double.self))
        _ = try read([String: [Int]].self)
        if let text { try checkToken(of: cell, holding: text) }
        guard let form else { return }

        require(text.map { Data($0.utf8) } == maybeText?.map { Data($0.utf8) }, "an optional gives the same text")
        require(bytes == maybeBytes?.map(\.self), "an optional gives the same bytes")
        require(tier == text.flatMap(Tier.init), "an enum and its text agree")
        require(date == nil || form == .date, "only a date gives a date")
        require(number == nil || form == .json, "only JSON gives a number")
        require(text == nil || bytes == nil, "no cell is both text and bytes")
        if form == .text {
            require(text == plaintext.withUnsafeBytes(String.init(exactUTF8:)), "text comes back as it is")
        }
        if form == .bytes { require(bytes == plaintext, "bytes come back as they are") }
    }

    private func checkToken(of cell: Data, holding text: String) throws {
        let column = SealedColumn<String>(table: "t", column: "c", folding: { $0.lowercased() })
        let token = try column.tokens(for: text, with: old)[0]
        let moved = try column.resealed(cell, token: token, row: 1, with: rotated)
        require(try moved?.token == column.tokens(for: text, with: rotated)[0], "a row that has moved is found")
    }
}
