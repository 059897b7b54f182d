import SealwaxFoundation

/// Envelopes as text, for mail, JSON and anywhere else that bytes cannot go.
///
/// ```swift
/// let body = Armor.block(envelope)
/// let plaintext = try keyring.open(Armor.decode(body), context: [memoID])
/// ```
public enum Armor {
    private static let lineLength: Int = 64
    /// Room for the largest message as a block. Where `Int` has 32 bits, UTF-16 this long still fits one as UTF-8.
    private static let maximumSize: UInt64 = min(3 << 30, UInt64(Int.max / 3 * 2))

    /// Writes an envelope on one line, for JSON, a cookie or a URL.
    ///
    /// - Parameter envelope: The sealed bytes.
    /// - Returns: Base64url without padding, which starts `91cB`.
    public static func token(_ envelope: some DataProtocol) -> String { Base64URL.encode(Array(envelope)) }

    /// Writes an envelope for a mail's body, or anywhere else that it stands among other text.
    ///
    /// - Parameter envelope: The sealed bytes.
    /// - Returns: The token in lines of 64, between `BEGIN` and `END` lines.
    public static func block(_ envelope: some DataProtocol) -> String {
        var text = Array("-----BEGIN SEALWAX ENVELOPE-----\n".utf8)
        token(envelope).withUTF8Bytes { token in
            for start in stride(from: 0, to: token.count, by: lineLength) {
                text += token.part(from: start).prefix(lineLength)
                text.append(UInt8(ascii: "\n"))
            }
        }
        text += "-----END SEALWAX ENVELOPE-----\n".utf8
        return String(decoding: text, as: UTF8.self)
    }

    /// Finds the envelope in a token, or in a block within other text.
    ///
    /// It undoes rewrapping, quoting, quoted-printable, HTML line breaks and invisible characters, so many texts give
    /// one envelope. Where a text must have one spelling, use ``decode(token:)``. The same block may appear more than
    /// once, as it does in a reply.
    ///
    /// - Parameter text: A token, or text that holds a block. For mail, pass the text part from a mail library.
    /// - Returns: The envelope, which has not yet been verified.
    /// - Throws: `notAnEnvelope` if there is none or it has a stray character, `truncated` if part of it is lost, and
    ///   `invalidArgument` for blocks that differ or for several tokens. `limitExceeded` for more than 3 GiB of text,
    ///   which is room for the largest message.
    public static func decode(_ text: some StringProtocol) throws -> Data {
        try checkSize(text.utf8.count)
        return try text.withUTF8Bytes(ArmorReader.read(_:))
    }

    /// Finds the envelope in the bytes of a text file, as for a string.
    ///
    /// - Parameter text: UTF-8, or UTF-16 with a byte order mark.
    /// - Returns: The envelope, which has not yet been verified.
    /// - Throws: `notAnEnvelope`, `truncated`, `invalidArgument` or `limitExceeded`, as for a string.
    public static func decode(_ text: some DataProtocol) throws -> Data {
        try checkSize(text.count)
        return try text.withBytes { try PastedText.withUTF8(of: $0, ArmorReader.read(_:)) }
    }

    /// Reads a token in the one spelling that ``token(_:)`` writes.
    ///
    /// Use it where tokens are compared as text, as in a list of those that have been used or revoked. It allows no
    /// white space, padding or quotation marks.
    ///
    /// - Parameter token: The token alone.
    /// - Returns: The envelope, which has not yet been verified.
    /// - Throws: `notAnEnvelope` for any other character or start, and `truncated` if the length or the last digit
    ///   is not one that ``token(_:)`` writes. `limitExceeded` for more than 3 GiB.
    public static func decode(token: some StringProtocol) throws -> Data {
        try checkSize(token.utf8.count)
        return try token.withUTF8Bytes(ArmorReader.read(token:))
    }

    private static func checkSize(_ count: Int) throws {
        try SealwaxError.check("The text's size", count, atMost: maximumSize, advice: "Store data this large as bytes.")
    }
}
