import SealwaxFoundation

/// Text and values as plaintext, for every way to seal and to open. What only passes through is wiped.
///
/// Foundation's coding errors quote values and keys, so they are never passed on.
enum Plaintext {
    /// Only these words tell `JSONEncoder`'s limit on depth from its other failures.
    private static let tooDeep: String = "Unable to encode the given top-level value"

    static func withJSON(of value: some Encodable, encoder: JSONEncoder, _ seal: (Data) throws -> Data) throws -> Data {
        var advice = "Check for NaN and infinity, or pass an encoder."
        var json = Data()
        defer { json.wipe() }
        do {
            json = try encoder.encode(value)
        } catch EncodingError.invalidValue(_, let cause) where cause.debugDescription.hasPrefix(tooDeep) {
            advice = "It is nested too deeply. Flatten it to fewer than 512 levels."
        } catch {}
        guard !json.isEmpty, !holdsBareNaN(json) else {
            throw SealwaxError(.invalidArgument, "A \(type(of: value)) could not be encoded as JSON. \(advice)")
        }
        return try seal(json)
    }

    /// It opens the envelope itself, since wiping data that the caller also held would wipe only a copy.
    static func value<Value: Decodable>(_ type: Value.Type, decoder: JSONDecoder, from open: () throws -> Data) throws
        -> Value
    {
        var json = try open()
        defer { json.wipe() }
        do {
            return try decoder.decode(type, from: json)
        } catch {
            throw SealwaxError(
                .decodingFailed,
                "The envelope opened, but does not decode as \(type): \(decodingFault(error)). "
                    + "Use the type and the decoder that match those that sealed it.")
        }
    }

    static func text(in plaintext: RawBytes) throws -> String {
        guard let text = String(exactUTF8: plaintext) else {
            throw SealwaxError(
                .decodingFailed, "The envelope opened, but does not hold UTF-8 text. Use open for bytes.")
        }
        return text
    }

}

private func decodingFault(_ error: any Error) -> String {
    switch error as? DecodingError {
    case .keyNotFound(let key, let context): "a member is missing\(place(context.codingPath + [key]))"
    case .valueNotFound(_, let context): "a value is null\(place(context.codingPath))"
    case .typeMismatch(_, let context): "a value has another type\(place(context.codingPath))"
    case .dataCorrupted(let context) where !context.codingPath.isEmpty: "a value is wrong\(place(context.codingPath))"
    default: "it is not JSON, is nested too deeply, or has a value out of range"
    }
}

/// Names only the keys that a type declares, which are an enum's bare cases. A dictionary's keys are plaintext.
private func place(_ path: [any CodingKey]) -> String {
    let names = path.map { key in
        let mirror = Mirror(reflecting: key)
        return mirror.displayStyle == .enum && mirror.children.isEmpty ? key.stringValue : "*"
    }
    return names.isEmpty ? "" : " at \(names.joined(separator: "."))"
}

/// `JSONEncoder` writes `Decimal.nan` as `NaN`, which no decoder reads. A string may hold the same letters.
private func holdsBareNaN(_ json: Data) -> Bool {
    struct Anything: Decodable { init(from decoder: any Decoder) {} }
    return json.withUnsafeBytes { $0.has("NaN") } && (try? JSONDecoder().decode(Anything.self, from: json)) == nil
}
