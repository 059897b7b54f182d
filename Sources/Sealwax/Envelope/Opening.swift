import SealwaxFoundation

/// What ``Keyring``, ``Passphrase`` and ``Identity`` share. Text, values, files and ranges are built on these calls.
///
/// A type of your own can conform only by passing each call on to one of those three.
public protocol Opening: Sendable {
    /// Opens an envelope. Nothing is returned unless all of it, and the context, verify.
    ///
    /// - Parameters:
    ///   - envelope: A whole message. A passphrase blocks while Argon2id runs.
    ///   - context: Exactly the context that sealed it.
    /// - Returns: The plaintext.
    /// - Throws: `authenticationFailed` for damage or another context. `unknownKey`, `keyDisabled`, `keyDestroyed`,
    ///   `locked`, `keysStale` or `wrongPassphrase` for its secret, and `suiteUnavailable` for its cipher.
    ///   `notAnEnvelope`, `truncated`, `unsupportedVersion` or `wrongForm` for other bytes.
    func open(_ envelope: some DataProtocol, context: SealContext) throws -> Data

    /// Starts a stream that you push sealed bytes into.
    ///
    /// - Parameter context: Exactly the context that sealed it.
    /// - Returns: A stream that has not been used.
    /// - Throws: `limitExceeded` or `invalidArgument` for the context.
    func openingStream(context: SealContext) throws -> OpeningStream
}

extension Opening {
    /// Opens an envelope that holds UTF-8 text.
    ///
    /// - Parameters:
    ///   - envelope: A whole message.
    ///   - context: Exactly the context that sealed it.
    /// - Returns: The text.
    /// - Throws: As ``open(_:context:)`` does, and `decodingFailed` for other bytes.
    public func openString(_ envelope: some DataProtocol, context: SealContext) throws -> String {
        var plaintext = try open(envelope, context: context)
        defer { plaintext.wipe() }
        return try plaintext.withUnsafeBytes(Plaintext.text)
    }
}
