internal import CSealwaxSodium

// Secrets pass through these, so no digit may index a table or choose a branch, which would show in the processor's
// caches and timing. libsodium's codecs keep to that, and what it lacks is done by arithmetic.

enum Hex {
    static func encode(_ bytes: [UInt8]) -> String {
        String(unsafeUninitializedCapacity: bytes.count * 2 + 1) { text in
            sodium_bin2hex(MutableRawBytes(text).bound(to: CChar.self), text.count, bytes, bytes.count)
            return bytes.count * 2
        }
    }

    /// Whether the text is exactly `output.count` bytes in hex.
    static func decode(_ text: RawBytes, into output: MutableRawBytes) -> Bool {
        text.count == output.count * 2
            && sodium_hex2bin(output.pointer, output.count, text.characters, text.count, nil, nil, nil) == 0
    }
}

/// base64url without padding.
enum Base64URL {
    private static let variant: Int32 = sodium_base64_VARIANT_URLSAFE_NO_PADDING

    static func encode(_ bytes: RawBytes) -> String {
        let capacity = sodium_base64_encoded_len(bytes.count, variant)
        return String(unsafeUninitializedCapacity: capacity) { text in
            sodium_bin2base64(
                MutableRawBytes(text).bound(to: CChar.self), capacity, bytes.pointer, bytes.count, variant)
            return capacity - 1
        }
    }

    static func encode(_ bytes: [UInt8]) -> String { bytes.withUnsafeBytes { encode($0) } }

    /// Three quarters of the text's size, which is multiplied in 64 bits since it would overflow a 32-bit `Int`.
    static func decodedSize(of text: RawBytes) -> Int { Int(Int64(text.count) * 3 / 4) }

    /// Whether the text is exactly `output.count` bytes.
    static func decode(_ text: RawBytes, into output: MutableRawBytes) -> Bool {
        // libsodium 1.0.18 takes a byte above 0x7F for a digit.
        decodedSize(of: text) == output.count && text.allSatisfy { $0 < 0x80 }
            && sodium_base642bin(output.pointer, output.count, text.characters, text.count, nil, nil, nil, variant) == 0
    }

    static func decode(_ text: RawBytes) -> [UInt8]? {
        var bytes = [UInt8](repeating: 0, count: decodedSize(of: text))
        return bytes.withUnsafeMutableBytes { decode(text, into: $0) } ? bytes : nil
    }

    static func decode(_ text: String) -> [UInt8]? { text.withUTF8Bytes { decode($0) } }

    /// Also takes the standard alphabet. The copy that this makes is wiped.
    static func decode(eitherAlphabet text: some Collection<UInt8>, into output: MutableRawBytes) -> Bool {
        guard text.count <= 2 * output.count else { return false }
        let digits = SecretBytes(collecting: { append in text.lazy.map(digit).forEach(append) })
        return digits.withBytes { decode($0, into: output) }
    }

    /// Maps the two digits of the standard alphabet that differ.
    static func digit(fromEitherAlphabet byte: UInt8) -> UInt8 {
        let (plus, slash) = (UInt8(ascii: "+"), UInt8(ascii: "/"))
        return byte ^ (byte.mask(in: plus...plus) & (plus ^ UInt8(ascii: "-")))
            ^ (byte.mask(in: slash...slash) & (slash ^ UInt8(ascii: "_")))
    }
}

/// The digits of Crockford's base 32: 0 to 9, and then the letters without I, L, O and U.
enum Base32 {
    /// Each digit with its value. All of them are read for every lookup.
    private static let written: [(digit: UInt8, value: UInt8)] = Array(
        zip("0123456789ABCDEFGHJKMNPQRSTVWXYZ".utf8, 0...))
    private static let readable: [(digit: UInt8, value: UInt8)] = written + zip("OIL".utf8, [0, 1, 1]).map { ($0, $1) }

    static func digit(for value: UInt8) -> UInt8 {
        written.reduce(0) { found, each in found | value.mask(in: each.value...each.value) & each.digit }
    }

    /// Takes either case. Nil if the byte is no digit.
    static func value(of byte: UInt8) -> UInt8? {
        let upper = byte ^ (byte.mask(in: UInt8(ascii: "a")...UInt8(ascii: "z")) & 0x20)
        // One is added, so that zero can stand for no digit.
        let found = readable.reduce(0) { found, each in
            found | upper.mask(in: each.digit...each.digit) & (each.value + 1)
        }
        return found == 0 ? nil : found - 1
    }
}

extension UInt8 {
    var isHexDigit: Bool { self &- UInt8(ascii: "0") < 10 || (self | 0x20) &- UInt8(ascii: "a") < 6 }

    var isBase64URLDigit: Bool {
        (self | 0x20) &- UInt8(ascii: "a") < 26 || self &- UInt8(ascii: "0") < 10 || self == UInt8(ascii: "-")
            || self == UInt8(ascii: "_")
    }

    /// In either alphabet.
    var isBase64Digit: Bool { isBase64URLDigit || self == UInt8(ascii: "+") || self == UInt8(ascii: "/") }

    /// All ones if the byte is in the range, and otherwise zero. A caller that inlined this could be optimised back
    /// into comparing and branching.
    @inline(never)
    func mask(in range: ClosedRange<UInt8>) -> UInt8 {
        // A difference that is negative has ones in its high byte.
        let outside = (UInt16(self) &- UInt16(range.lowerBound)) | (UInt16(range.upperBound) &- UInt16(self))
        return ~UInt8(truncatingIfNeeded: outside >> 8)
    }
}

extension RawBytes {
    func startsInConstantTime(with prefix: String) -> Bool {
        prefix.withUTF8Bytes { count >= $0.count && part(at: 0, count: $0.count).equalsInConstantTime($0) }
    }

    var characters: UnsafePointer<CChar> { UnsafeRawPointer(pointer).assumingMemoryBound(to: CChar.self) }
}
