import SealwaxFoundation
internal import SealwaxLibC

extension SecretKey {
    static let textPrefix: String = "sealwax-key-"
    static let maximumFileSize: Int = 4096
    private static let checksumSize: Int = 4

    /// Writes the key as text, for a secret store or a key file. The text is the secret, and cannot be wiped.
    ///
    /// - Returns: One line that starts `sealwax-key-` and ends in a checksum, which ``init(text:)`` reads.
    public func exportText() -> String {
        withScratch(Self.size + Self.checksumSize) { payload in
            withUnsafeBytes { payload.put($0) }
            payload.part(from: Self.size).copyBytes(from: id.bytes.prefix(Self.checksumSize))
            return Self.textPrefix + Base64URL.encode(payload.readOnly)
        }
    }

    /// Reads a key's text.
    ///
    /// - Parameter text: What ``exportText()`` gives, or 32 bytes in hex or base64. White space around it is ignored.
    /// - Throws: `invalidArgument` for anything else. The message gives the size or the shape found, never the text.
    public init(text: String) throws {
        self = try text.withUTF8Bytes { try Self.parse($0, source: "The text") }
    }

    /// Reads a key's text from an environment variable, without leaving a copy of it.
    ///
    /// - Parameter name: The variable's name, not its value.
    /// - Throws: `invalidArgument` if it is not set, holds something that ``init(text:)`` refuses, or holds the path of
    ///   a file or folder that exists. Some paths are also 32 bytes in base64, and anyone could guess such a key.
    public init(environment name: String) throws {
        try Self.refuseKeyText(name, givenAs: "the variable's name")
        let source = "The environment variable \(name)"
        guard let value = getenv(name) else {
            throw SealwaxError(.invalidArgument, "\(source) is not set. Set it to a key's exported text.")
        }
        let text = PastedText.trimmed(RawBytes(start: value, count: strlen(value)))
        if !text.startsInConstantTime(with: Self.textPrefix), FilePath.exists(possiblySecret: text) {
            var advice = "Read the key with SecretKey(contentsOf:)."
            if SecretKey(exactly: text) != nil {
                advice +=
                    " If this path itself has served as the key, whoever guesses it can open what was sealed. "
                    + "Open that with SecretKey(text:) and the path, and reseal it under a real key."
            }
            throw SealwaxError(.invalidArgument, "\(source) holds the path of a file, not a key. \(advice)")
        }
        self = try Self.parse(text, source: source)
    }

    /// Reads a key from a file or a named pipe. It blocks while it reads.
    ///
    /// - Parameter url: A file that holds a key's text, in UTF-8 or UTF-16, or exactly 32 raw bytes.
    /// - Throws: `io` if it cannot be read, `invalidArgument` if it holds anything else, and `CancellationError` if
    ///   the wait for a pipe is cancelled.
    public init(contentsOf url: URL) throws {
        // A file may well be named in hex or base64, after a hash.
        let name = url.lastPathComponent
        if name.hasPrefix(Self.textPrefix) { try Self.refuseKeyText(name, givenAs: "the file's name") }
        let file = try File(reading: FilePath(url))
        self = try SecretBytes(count: Self.maximumFileSize + 1).withMutableBytes { buffer in
            let contents = buffer.readOnly.part(at: 0, count: try file.read(into: buffer))
            // Thirty-two characters of text are a password or half a key in hex. Random bytes are almost never text.
            if contents.count == Self.size && !PastedText.isText(contents) { return try SecretKey(bytes: contents) }
            return try PastedText.withUTF8(of: contents) { text in
                guard contents.count <= Self.maximumFileSize, PastedText.isText(text) else {
                    throw SealwaxError(.invalidArgument, "\(file.name) \(KeyTextFault.describe(file: contents))")
                }
                return try Self.parse(text, source: file.name)
            }
        }
    }

    /// Nil unless the text is one of a key's spellings, with nothing around it.
    init?(exactly text: RawBytes) {
        let hasChecksum = text.startsInConstantTime(with: Self.textPrefix)
        let padded = text.part(from: hasChecksum ? Self.textPrefix.utf8.count : 0)
        let digits = padded.dropLast(padded.last == UInt8(ascii: "=") ? 1 : 0)
        let key: SecretKey? = withScratch(Self.size + (hasChecksum ? Self.checksumSize : 0)) { payload in
            guard Hex.decode(text, into: payload) || Base64URL.decode(eitherAlphabet: digits, into: payload) else {
                return nil
            }
            let key = SecretKey { $0.put(payload.readOnly.part(at: 0, count: Self.size)) }
            return key.id.bytes.starts(with: payload.part(from: Self.size)) ? key : nil
        }
        guard let key else { return nil }
        self = key
    }

    private static func parse(_ untrimmed: RawBytes, source: String) throws -> SecretKey {
        let text = PastedText.trimmed(untrimmed)
        if let key = SecretKey(exactly: text) { return key }
        throw SealwaxError(.invalidArgument, "\(source) \(KeyTextFault.describe(text: text))")
    }

    /// Errors quote names, so a key given in place of one would reach a log.
    private static func refuseKeyText(_ name: String, givenAs role: String) throws {
        guard (try? SecretKey(text: name)) != nil else { return }
        throw SealwaxError(.invalidArgument, "A key was given as \(role). Use SecretKey(text:) for a key's text.")
    }
}
