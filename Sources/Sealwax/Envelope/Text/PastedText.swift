/// What editors, mail and keyboards do to text that people save or paste.
enum PastedText {
    /// Lends the text as UTF-8. Windows tools save UTF-16, with a byte order mark; a copy made from that is wiped.
    static func withUTF8<Output>(of bytes: RawBytes, _ body: (RawBytes) throws -> Output) throws -> Output {
        let isLittleEndian = bytes.starts(with: [0xFF, 0xFE])
        guard isLittleEndian || bytes.starts(with: [0xFE, 0xFF]) else { return try body(bytes) }
        let units: some Sequence<UInt16> = stride(from: 0, to: bytes.count - 1, by: 2).lazy.map {
            isLittleEndian ? (bytes.bigEndian(at: $0) as UInt16).byteSwapped : bytes.bigEndian(at: $0)
        }
        return try SecretBytes(collecting: {
            _ = transcode(units.makeIterator(), from: UTF16.self, to: UTF8.self, stoppingOnError: false, into: $0)
        }).withBytes(body)
    }

    /// The scalar that starts at `offset`, and its length. A byte that is not UTF-8 gives U+FFFD.
    static func scalar(in bytes: RawBytes, at offset: Int) -> (scalar: Unicode.Scalar, length: Int) {
        if bytes[offset] < 0x80 { return (Unicode.Scalar(bytes[offset]), 1) }
        var parser = UTF8.ForwardParser()
        var rest = bytes.part(from: offset).makeIterator()
        guard case .valid(let encoded) = parser.parseScalar(from: &rest) else { return ("\u{FFFD}", 1) }
        return (UTF8.decode(encoded), encoded.count)
    }

    /// Whether the bytes are UTF-8 without control characters, but for white space.
    static func isText(_ bytes: RawBytes) -> Bool {
        // They may be a raw key. This rules out all but one in 200 of those, without a branch on any byte.
        bytes.reduce(0) { $0 | $1.mask(in: 0...8) | $1.mask(in: 14...31) | $1.mask(in: 0xF5...0xFF) } == 0
            && !transcode(bytes.makeIterator(), from: UTF8.self, to: UTF8.self, stoppingOnError: true) { _ in }
    }

    /// Whether it is, or starts as, the JSON of a keyring file, which people take for a key.
    static func isKeyringFile(_ text: RawBytes) -> Bool { text.has("\"sealwax-keyring\"") }

    /// Lends the text with no white space anywhere, in ASCII where that stands for it. The copy is wiped.
    static func withoutBlanks<Output>(_ bytes: RawBytes, _ body: (RawBytes) throws -> Output) throws -> Output {
        try SecretBytes(collecting: { append in
            forEachVisible(in: bytes) { scalar, _ in
                append(UInt8(ascii: scalar.narrowed.isASCII ? scalar.narrowed : "?"))
            }
        }).withBytes(body)
    }

    /// The text without the white space around it.
    static func trimmed(_ bytes: RawBytes) -> RawBytes {
        var kept: Range<Int>?
        forEachVisible(in: bytes) { kept = (kept ?? $1).lowerBound..<$1.upperBound }
        return RawBytes(rebasing: bytes[kept ?? 0..<0])
    }

    private static func forEachVisible(in bytes: RawBytes, _ body: (Unicode.Scalar, _ offsets: Range<Int>) -> Void) {
        var offset = 0
        while offset < bytes.count {
            let (scalar, length) = scalar(in: bytes, at: offset)
            if !scalar.isBlank { body(scalar, offset..<offset + length) }
            offset += length
        }
    }
}

extension RawBytes {
    func count(of word: String) -> Int {
        word.withUTF8Bytes { word in
            // Comparing one byte first is several times faster.
            indices.count { self[$0] == word[0] && part(at: $0, count: Swift.min(word.count, count - $0)).equals(word) }
        }
    }

    func has(_ word: String) -> Bool { count(of: word) > 0 }
}

extension Unicode.Scalar {
    /// White space, or something invisible: a byte order mark, a soft hyphen, a zero-width space, a direction mark.
    var isBlank: Bool {
        isASCII
            ? self == " " || ("\t"..."\r").contains(self)
            : properties.isWhitespace || properties.isDefaultIgnorableCodePoint
    }

    /// The ASCII character that a full-width form or a typographic hyphen stands for.
    var narrowed: Unicode.Scalar {
        switch value {
        case 0xFF01...0xFF5E: Unicode.Scalar(UInt8(value - 0xFF01 + 0x21))
        case 0x2010, 0x2011, 0x2212: "-"
        default: self
        }
    }

    /// What "smart dashes" make of one or more hyphens.
    var isLongDash: Bool { (0x2012...0x2015).contains(value) }
}
