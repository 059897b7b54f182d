/// Gives the characters of a text that matter to an envelope, one byte each, without what mail and editors add.
struct ArmorScanner {
    /// Stands for a typographic dash, which may have been one, two or three hyphens.
    static let longDash: UInt8 = 0x80
    /// Stands for any other character outside ASCII.
    private static let foreign: UInt8 = 0x81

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
            if byte == UInt8(ascii: "\n") || (byte == UInt8(ascii: "\r") && peek(1) != UInt8(ascii: "\n")) { line += 1 }
            // Quoted-printable leaves digits as they are, so an escape such as `=20` stands for nothing that matters.
            let isEscape = byte == UInt8(ascii: "=") && peek(1).isHexDigit && peek(2).isHexDigit
            let (found, length) = PastedText.scalar(in: text, at: offset)
            offset += isEscape ? 3 : length
            let scalar = found.narrowed
            // `=` is also padding, or a soft line break. `>` quotes a reply.
            if scalar.isBlank || scalar == "=" || scalar == ">" { continue }
            if scalar.isASCII { return Base64URL.digit(fromEitherAlphabet: UInt8(scalar.value)) }
            return scalar.isLongDash ? Self.longDash : Self.foreign
        }
        return nil
    }

    /// Zero past the end.
    private func peek(_ distance: Int) -> UInt8 { offset + distance < text.count ? text[offset + distance] : 0 }
}
