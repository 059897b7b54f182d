import SealwaxFoundation

/// Finds the envelope in a text. Its errors give lines, never the text, which may be plaintext passed by mistake.
struct ArmorReader {
    // The scanner drops white space, so a marker that was wrapped or joined reads the same.
    private static let begin: [UInt8] = Array("BEGINSEALWAXENVELOPE".utf8)
    private static let end: [UInt8] = Array("ENDSEALWAXENVELOPE".utf8)
    private static let tokenStart: [UInt8] = Array("91cB".utf8)
    private static let hyphen: UInt8 = UInt8(ascii: "-")

    private let text: RawBytes
    private var symbols: [UInt8] = []

    static func read(_ text: RawBytes) throws -> Data {
        do {
            return try ArmorReader(text).envelope()
        } catch let error as SealwaxError where isMailSource(text) {
            throw error.followed(by: nil, "This looks like raw MIME or HTML: pass the text part from a mail library.")
        }
    }

    /// Reads the one spelling that ``Armor/token(_:)`` writes. libsodium refuses unused bits that are not zero.
    static func read(token: RawBytes) throws -> Data {
        guard startsAsEnvelope(token), token.allSatisfy(\.isBase64URLDigit) else {
            throw SealwaxError(
                .notAnEnvelope,
                "The text is not a token exactly as Armor.token writes it. For text that people paste, use "
                    + "Armor.decode(_:).")
        }
        return try decode(token)
    }

    private init(_ text: RawBytes) {
        self.text = text
        var scanner = ArmorScanner(text)
        symbols.reserveCapacity(text.count)
        while let symbol = scanner.next() { symbols.append(symbol) }
    }

    /// A reply or a multipart mail has its block more than once.
    private func envelope() throws -> Data {
        guard let first = marker(Self.begin, from: 0) else {
            guard let end = marker(Self.end, from: 0) else { return try envelope(in: tokenDigits()) }
            throw SealwaxError(
                .notAnEnvelope, "Line \(line(of: end)) ends a block that has no BEGIN line. Copy the whole block.")
        }
        let found = Result { try envelope(in: digits(ofBlockAt: first)) }
        for begin in sequence(first: first, next: nextBegin).dropFirst() {
            if case .success(let same) = found, same == (try? envelope(in: digits(ofBlockAt: begin))) { continue }
            throw SealwaxError(
                .invalidArgument,
                "The text has blocks that differ or are damaged, at lines \(line(of: first)) and \(line(of: begin)). "
                    + "Pass one at a time.")
        }
        return try found.get()
    }

    private func envelope(in digits: ArraySlice<UInt8>) throws -> Data {
        if let stray = digits.firstIndex(where: { !$0.isBase64URLDigit }) {
            let what =
                digits[stray] == ArmorScanner.longDash
                ? "a typographic dash where hyphens were. Turn off smart dashes and copy"
                : "a character that no envelope holds. Copy"
            throw SealwaxError(.notAnEnvelope, "Line \(line(of: stray)) has \(what) the original text again.")
        }
        return try digits.withUnsafeBytes { digits in
            guard Self.startsAsEnvelope(digits) else { throw noEnvelope }
            return try Self.decode(digits)
        }
    }

    /// Three digits hold the two bytes that every envelope starts with; a later version changes the fourth.
    private static func startsAsEnvelope(_ digits: RawBytes) -> Bool {
        digits.count >= 3 && digits.starts(with: tokenStart.prefix(2))
            && (UInt8(ascii: "c")...UInt8(ascii: "f")).contains(digits[2])
    }

    private static func decode(_ digits: RawBytes) throws -> Data {
        try Data(count: Base64URL.decodedSize(of: digits)) { envelope in
            guard Base64URL.decode(digits, into: envelope) else {
                throw SealwaxError(
                    .truncated, "The envelope's text has lost or gained characters. Copy it again, whole.")
            }
        }
    }

    private func digits(ofBlockAt begin: Int) throws -> ArraySlice<UInt8> {
        let afterBegin = begin + Self.begin.count
        guard let end = marker(Self.end, from: afterBegin), end < nextBegin(after: begin) ?? .max else {
            throw SealwaxError(
                .truncated, "The block at line \(line(of: begin)) has no END line. Copy the whole block.")
        }
        let inside: ArraySlice<UInt8> = symbols[afterBegin..<end].drop(while: Self.isDash)
        // The digits may end in hyphens too. The marker owns five, or all from the first typographic dash on.
        let dashes: ArraySlice<UInt8> = inside.suffix(inside.suffix(5).reversed().prefix(while: Self.isDash).count)
        return inside[..<(dashes.firstIndex(of: ArmorScanner.longDash) ?? dashes.startIndex)]
    }

    private func nextBegin(after begin: Int) -> Int? { marker(Self.begin, from: begin + Self.begin.count) }

    private func tokenDigits() throws -> ArraySlice<UInt8> {
        let isQuote: (UInt8) -> Bool = "\"'`".utf8.contains
        let unquoted: ArraySlice<UInt8> = symbols.drop(while: isQuote)
        guard unquoted.starts(with: Self.tokenStart.prefix(2)) else { throw noEnvelope }
        guard !isListOfTokens else {
            throw SealwaxError(.invalidArgument, "The text has more than one token. Pass one at a time.")
        }
        return unquoted.dropLast(unquoted.reversed().prefix(while: isQuote).count)
    }

    /// Whether there are several words and each starts as a token does, which the lines of one token would not.
    private var isListOfTokens: Bool {
        var (scanner, end) = (ArmorScanner(text), 0)
        let followsGap = { scanner.next() != nil && scanner.offset > exchange(&end, with: scanner.offset) + 1 }
        let laterWords = symbols.indices.filter { followsGap() && $0 > 0 }
        return !laterWords.isEmpty && laterWords.allSatisfy { symbols[$0...].starts(with: Self.tokenStart) }
    }

    /// Where the words first stand between dashes.
    private func marker(_ words: [UInt8], from start: Int) -> Int? {
        let first = words[0]
        return stride(from: max(start, 1), to: symbols.count - words.count, by: 1).first {
            symbols[$0] == first && Self.isDash(symbols[$0 - 1]) && Self.isDash(symbols[$0 + words.count])
                && symbols[$0...].starts(with: words)
        }
    }

    private func line(of index: Int) -> Int {
        var scanner = ArmorScanner(text)
        for _ in 0...index { _ = scanner.next() }
        return scanner.line
    }

    private static func isDash(_ symbol: UInt8) -> Bool { symbol == hyphen || symbol == ArmorScanner.longDash }

    /// Only ever asked after a failure, to choose the advice. Parsing mail is a mail library's job.
    private static func isMailSource(_ text: RawBytes) -> Bool {
        ["Content-Transfer-Encoding:", "</", "<br", "<BR", "&gt;", "&nbsp;", "&#"].contains(where: text.has)
    }

    private var noEnvelope: SealwaxError {
        let misreading = Misreading(text).flatMap { $0 == .armored ? nil : $0 }
        let advice =
            Prefix.isKnown(text)
            ? "It is an envelope's bytes, which open without decoding."
            : misreading?.rawValue ?? "Pass a token, which starts 91cB, alone, or a block with its BEGIN and END lines."
        return SealwaxError(.notAnEnvelope, "The text \(symbols.isEmpty ? "is empty" : "holds no envelope"). \(advice)")
    }
}
