/// Gives the characters of a text that matter to an envelope, one byte each, without what mail and editors add.
struct ArmorScanner {
    /// Stands for a typographic dash, which may have been one, two or three hyphens.
    static let longDash: UInt8 = 0x80
    /// Stands for any other character outside ASCII.
    private static let foreign: UInt8 = 0x81
    private static let blankEntities: [String] = ["&gt;", "&nbsp;", "&shy;", "&zwnj;", "&#10;", "&#13;", "&#160;"]

    private let text: RawBytes
    /// Just after the last symbol.
    private(set) var offset: Int = 0
    /// The line of the last symbol, from 1.
    private(set) var line: Int = 1

    init(_ text: RawBytes) { self.text = text }

    mutating func next() -> UInt8? {
        while offset < text.count {
            let byte = text[offset]
            if byte.isBase64URLDigit {
                offset += 1
                return byte
            }
            let rest = text.part(from: offset)
            if byte == UInt8(ascii: "\n") || (byte == UInt8(ascii: "\r") && !rest.starts(with: "\r\n".utf8)) {
                line += 1
            }
            let (found, length) = Self.escape(starting: rest) ?? PastedText.scalar(in: rest, at: 0)
            offset += length
            let scalar = found.narrowed
            // `=` is also padding, or a soft line break. `>` quotes a reply.
            if scalar.isBlank || scalar == "=" || scalar == ">" { continue }
            if scalar.isASCII { return Base64URL.digit(fromEitherAlphabet: UInt8(scalar.value)) }
            return scalar.isLongDash ? Self.longDash : Self.foreign
        }
        return nil
    }

    /// What HTML's markup stands for, or the quoted-printable escapes of one character, and their length.
    private static func escape(starting text: RawBytes) -> (Unicode.Scalar, Int)? {
        switch Unicode.Scalar(text[0]) {
        case "=":
            let escapes = (0..<4).map { text.dropFirst(3 * $0).prefix(3) }
                .prefix { $0.first == UInt8(ascii: "=") && $0.count(where: \.isHexDigit) == 2 }
            let bytes = escapes.compactMap { UInt8(String(decoding: $0.dropFirst(), as: UTF8.self), radix: 16) }
            let found = bytes.withUnsafeBytes { $0.isEmpty ? nil : PastedText.scalar(in: $0, at: 0) }
            return found.map { ($0.scalar, 3 * $0.length) }
        case "&":
            return blankEntities.first { text.starts(with: $0.utf8) }.map { (" ", $0.utf8.count) }
        case "<":
            let tag = RawBytes(rebasing: text.dropFirst().prefix(256).prefix { !"<>\n".utf8.contains($0) })
            let isTag = text.dropFirst(tag.count + 1).first == UInt8(ascii: ">") && !tag.has("91cB")
            return isTag ? (" ", tag.count + 2) : nil
        default: return nil
        }
    }
}
