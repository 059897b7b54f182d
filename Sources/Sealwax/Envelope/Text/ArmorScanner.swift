/// Gives the characters of a text that matter to an envelope, one byte each, without what mail and editors add.
struct ArmorScanner {
    /// Stands for a typographic dash, which may have been one, two or three hyphens.
    static let longDash: UInt8 = 0x80
    /// Stands for any other character outside ASCII.
    private static let foreign: UInt8 = 0x81
    private static let entities: [String: Unicode.Scalar] = ["gt;": ">", "nbsp;": " ", "#45;": "-"]

    private let text: RawBytes
    private var offset: Int = 0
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
            let rest = text.part(from: offset + 1)
            if byte == UInt8(ascii: "\n") || (byte == UInt8(ascii: "\r") && rest.first != UInt8(ascii: "\n")) {
                line += 1
            }
            let (found, length) = Self.escape(byte, before: rest) ?? PastedText.scalar(in: text, at: offset)
            offset += length
            let scalar = found.narrowed
            // `=` is also padding, or a soft line break. `>` quotes a reply.
            if scalar.isBlank || scalar == "=" || scalar == ">" { continue }
            if scalar.isASCII { return Base64URL.digit(fromEitherAlphabet: UInt8(scalar.value)) }
            return scalar.isLongDash ? Self.longDash : Self.foreign
        }
        return nil
    }

    /// What a quoted-printable escape or HTML's markup stands for, and its length. No digit lies outside ASCII.
    private static func escape(_ first: UInt8, before rest: RawBytes) -> (Unicode.Scalar, Int)? {
        switch Unicode.Scalar(first) {
        case "=" where rest.prefix(2).count(where: \.isHexDigit) == 2:
            let byte = UInt8(String(decoding: rest.prefix(2), as: UTF8.self), radix: 16)
            return byte.map { ($0 < 0x80 ? Unicode.Scalar($0) : " ", 3) }
        case "&":
            return entities.first { rest.starts(with: $0.key.utf8) }.map { ($0.value, $0.key.utf8.count + 1) }
        case "<":
            let tag = rest.prefix(256).prefix { !"<>\n".utf8.contains($0) }
            return rest.dropFirst(tag.count).first == UInt8(ascii: ">") ? (" ", tag.count + 2) : nil
        default: return nil
        }
    }
}
