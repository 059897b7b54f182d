import SealwaxFoundation

/// The JSON of a keyring, in which binary values are base64url.
enum JSON {
    private static let maximumValues: Int = 1 << 21

    static func encode(_ value: some Encodable) throws -> Data {
        let encoder = JSONEncoder()
        encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
        encoder.dataEncodingStrategy = .custom { try $0.base64URL.encode(to: $1) }
        return try encoder.encode(value)
    }

    /// Nil if the text is no such value. The decoder's own error could quote the text.
    static func decode<Value: Decodable>(_ type: Value.Type, from text: Data) -> Value? {
        let decoder = JSONDecoder()
        decoder.dataDecodingStrategy = .custom { decoder in
            if let bytes = Base64URL.decode(try String(from: decoder)) { return Data(bytes) }
            throw DecodingError.dataCorrupted(DecodingError.Context(codingPath: [], debugDescription: "Not base64url"))
        }
        return hasTooManyValues(text) ? nil : try? decoder.decode(type, from: text)
    }

    /// The decoder spends some words of memory on each value, however short it is.
    private static func hasTooManyValues(_ text: Data) -> Bool {
        guard text.count > maximumValues else { return false }
        var (values, isInString, isEscaped) = (0, false, false)
        for byte in [UInt8](text) {
            if byte == UInt8(ascii: "\""), !isEscaped { isInString.toggle() }
            isEscaped = !isEscaped && byte == UInt8(ascii: "\\")
            if !isInString, byte == UInt8(ascii: ",") || byte == UInt8(ascii: "[") { values += 1 }
        }
        return values > maximumValues
    }
}

extension Data {
    /// Each part behind its length, so that no two lists give the same bytes.
    init(framing parts: [Data]) {
        self.init()
        for part in parts { self += UInt32(clamping: part.count).withBigEndianBytes { Data($0) } + part }
    }

    /// The same for a set, in the order of its bytes.
    init(sorting parts: some Sequence<Data>) { self.init(framing: parts.sorted { $0.lexicographicallyPrecedes($1) }) }

    var base64URL: String { withUnsafeBytes { Base64URL.encode($0) } }
    var hexDigits: String { Hex.encode([UInt8](self)) }

    /// The first 16 bytes of its SHA-256.
    var digest: Data { Data(SHA256.digest(of: [UInt8](self)).prefix(16)) }
}
