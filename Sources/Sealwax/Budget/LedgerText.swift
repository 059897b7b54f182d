/// The bytes of a sound ledger file: a version, a line for each key in order, and a checksum.
///
/// It keeps its lines as they were written, so that a lease costs little more in a large ledger.
struct LedgerText: Sendable {
    static let maximumSize: UInt64 = 16 << 20
    static let empty: LedgerText = LedgerText(lines: [])

    private static let signature: String = "sealwax-ledger"
    private static let firstLine: [UInt8] = Array("\(signature) 1\n".utf8)
    private static let idSize: Int = 2 * KeyID.size
    private static let lineFeed: UInt8 = UInt8(ascii: "\n")

    let bytes: [UInt8]
    private let lines: [[UInt8]]

    /// A ledger has one spelling, so it is written anew from its records, and refused if that differs.
    init(_ bytes: [UInt8], path: String) throws {
        try Self.checkSize(UInt64(bytes.count), path: path)
        let read = bytes.split(separator: Self.lineFeed, maxSplits: bytes.count / Self.idSize)
        self.init(lines: read.compactMap(Self.record).map(Self.line))
        let ids = lines.map { $0.prefix(Self.idSize) }
        guard self.bytes == bytes, zip(ids, ids.dropFirst()).allSatisfy({ $0.lexicographicallyPrecedes($1) }) else {
            throw Self.fault(in: bytes, path: path).about(path: path)
        }
    }

    private init(lines: [[UInt8]]) {
        let body = lines.reduce(into: Self.firstLine, +=)
        self.lines = lines
        bytes = body + "sha256 \(Hex.encode(SHA256.digest(of: body)))\n".utf8
    }

    static func checkSize(_ size: UInt64, path: String) throws {
        try SealwaxError.check(
            "The size in bytes of the ledger \(path)", size, atMost: maximumSize,
            advice: "Check that it is a ledger, or keep this many keys in a BudgetLedger over a database.")
    }

    /// The key's record, which is all zeros if it has none.
    func usage(of key: KeyID) -> KeyUsage {
        lines[Self.place(of: key, in: lines)].first.flatMap { Self.record(in: $0.dropLast()) }?.usage ?? KeyUsage()
    }

    func setting(_ usage: KeyUsage, of key: KeyID) -> LedgerText { setting([(key, usage)]) }

    func setting(_ records: [(key: KeyID, usage: KeyUsage)]) -> LedgerText {
        var changed = lines
        for (key, usage) in records { changed[Self.place(of: key, in: changed)] = [Self.line(key, usage)] }
        return LedgerText(lines: changed)
    }

    /// The key's line, or the empty range where it belongs, by binary search.
    private static func place(of key: KeyID, in lines: [[UInt8]]) -> Range<Int> {
        let id = Array(key.description.utf8)
        var rest = lines.indices
        while !rest.isEmpty {
            let middle = rest.lowerBound + rest.count / 2
            if lines[middle].starts(with: id) { return middle..<middle + 1 }
            rest = lines[middle].lexicographicallyPrecedes(id) ? rest[(middle + 1)...] : rest[..<middle]
        }
        return rest
    }

    private static func line(_ key: KeyID, _ usage: KeyUsage) -> [UInt8] {
        Array(
            "\(key) \(usage.messages) \(usage.bytes) \(usage.failedOpens) \(usage.firstUse?.description ?? "-")\n".utf8)
    }

    private static func record(in line: ArraySlice<UInt8>) -> (key: KeyID, usage: KeyUsage)? {
        let fields = words(in: line)
        guard fields.count == 5, let key = KeyID(fields[0]), let messages = UInt64(fields[1]),
            let bytes = UInt64(fields[2]), let failedOpens = UInt64(fields[3])
        else { return nil }
        return (key, KeyUsage(messages: messages, bytes: bytes, failedOpens: failedOpens, firstUse: Int64(fields[4])))
    }

    private static func words(in line: ArraySlice<UInt8>) -> [String] {
        line.split(separator: UInt8(ascii: " "), maxSplits: 4).map { String(decoding: $0, as: UTF8.self) }
    }

    private static func fault(in bytes: [UInt8], path: String) -> SealwaxError {
        let first = bytes.prefix(128).prefix { $0 != lineFeed }
        let words = words(in: first)
        if words.count == 2, words[0] == signature, let version = UInt32(words[1]), version > 1 {
            return .fromLaterRelease("The ledger \(path) has version \(version)")
        }
        if first.reversed().starts(with: (firstLine.dropLast() + "\r".utf8).reversed()) {
            return SealwaxError(
                .ledgerDamaged,
                "The ledger \(path) has CRLF line ends, so it was converted as text. "
                    + "Convert it back, with dos2unix for example, and copy it as binary from now on.")
        }
        let advice = "Its counts are unknown, so rotate the keys that it served, then delete it."
        return SealwaxError(.ledgerDamaged, "The ledger \(path) is damaged. \(advice)")
    }
}
