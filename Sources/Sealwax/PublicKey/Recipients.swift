import SealwaxFoundation

/// Seals to public keys, and cannot open. The ``Identity`` behind any one of them opens the result.
///
/// Anyone who has a public key can seal to it, so an envelope says who sealed it only if a ``Sender`` signs it.
/// An instance is safe from any number of threads. Each envelope has a key of its own, so there is no budget. That
/// key comes from the system's random generator alone, without hedging, so the generator must be sound.
///
/// ```swift
/// let recipients = try Recipients([Identity(key).recipient()])
/// let sealed = try recipients.seal(memo, context: ["memos", 42])
/// ```
public struct Recipients: Sealing, CustomStringConvertible {
    private let recipients: [Recipient]
    private let sender: Sender?
    private let suite: CipherSuite

    /// Takes the public keys that every envelope is sealed to.
    ///
    /// - Parameters:
    ///   - recipients: From 1 to 1,024 of one kind. Repeats are dropped.
    ///   - suite: The cipher for the data. AES-256-GCM is faster for large files, but choose it only if you know that
    ///     every reader can run it.
    ///   - sender: Who signs each envelope, which makes it 152 bytes longer. Only recipients can see who signed.
    /// - Throws: `invalidArgument` for no recipients or a mix of kinds, `limitExceeded` for too many, and
    ///   `suiteUnavailable` if this host cannot run their kind or the cipher.
    public init(_ recipients: [Recipient], suite: CipherSuite = .chaCha20Poly1305, from sender: Sender? = nil) throws {
        var seen: Set<KeyID> = []
        let distinct = recipients.filter { seen.insert($0.id).inserted }
        guard let kind = distinct.first?.kind else {
            throw SealwaxError(.invalidArgument, "There are no recipients, so nobody could open the data. Name one.")
        }
        try SealwaxError.check(
            "The count of recipients", distinct.count, atMost: RecipientsHeader.maximumCount,
            advice: "Seal a copy for each group of that many.")
        guard distinct.allSatisfy({ $0.kind == kind }) else {
            throw SealwaxError(
                .invalidArgument,
                "Some recipients are post-quantum and some are not, which would undo the protection of the first. "
                    + "Ask them all for public keys of one kind.")
        }
        guard kind.isAvailable else { throw KEM.xWingUnavailable }
        try suite.requireAvailable()
        self.suite = suite
        self.recipients = distinct
        self.sender = sender
    }

    /// Seals bytes. It does not block, but takes about a tenth of a millisecond for each recipient.
    ///
    /// - Parameters:
    ///   - plaintext: Less than 2 GiB.
    ///   - context: Where the data belongs. The envelope opens only with the same.
    /// - Returns: An envelope that is 96 bytes longer, and 100 more for each recipient, or 1,188 for a post-quantum one.
    /// - Throws: `limitExceeded` for too large a plaintext or context, and `invalidArgument` for a public key that no
    ///   identity can have.
    public func seal(_ plaintext: some DataProtocol, context: SealContext) throws -> Data {
        try checkMessageSize(plaintext.count)
        return try writer(for: context).seal(plaintext, context: context)
    }

    /// Seals bytes into an envelope whose size hides theirs. It opens as any other does, and does not block.
    ///
    /// - Parameters:
    ///   - plaintext: The bytes.
    ///   - context: Where the data belongs.
    ///   - padding: How far to lengthen them.
    /// - Returns: The envelope.
    /// - Throws: The errors of any seal, and `invalidArgument` for a negative minimum.
    public func seal(_ plaintext: some DataProtocol, context: SealContext, padding: Padding) throws -> Data {
        // The size is checked first, since the public-key work is expensive.
        _ = try padding.paddedSize(of: plaintext.count)
        return try writer(for: context).seal(plaintext, context: context, padding: padding)
    }

    /// Starts a stream that you push plaintext into. It does not block.
    ///
    /// - Parameter context: Where the data belongs.
    /// - Returns: A stream with a key of its own.
    /// - Throws: `limitExceeded` for too large a context, and `invalidArgument` for a public key that no identity has.
    public func sealingStream(context: SealContext) throws -> SealingStream {
        SealingStream(try StreamWriter(writer(for: context), context: context))
    }

    /// The size that a stream or a sealed file will have, as for `Content-Length`. It does no public-key work.
    ///
    /// - Parameter size: The plaintext's size in bytes.
    /// - Returns: That, 184 bytes, 16 for each chunk, and 100 for each recipient, or 1,188 for a post-quantum one.
    ///   A signature adds 152.
    /// - Throws: `limitExceeded` for 4 PiB or more.
    public func sealedStreamSize(forPlaintextSize size: UInt64) throws -> UInt64 {
        let stanzasSize = recipients.count * EnvelopeKey.stanzaSize(for: recipients[0].kind.kem)
        let wrapperSize = RecipientsHeader.size(stanzasSize: stanzasSize, isSigned: sender != nil)
        return try RangeOpener.sealedSize(forPlaintextSize: size, wrapperSize: wrapperSize)
    }

    /// For one envelope only. The context is checked first, since the public-key work is expensive.
    private func writer(for context: SealContext) throws -> EnvelopeWriter {
        try context.validate()
        let envelopeKey = EnvelopeKey()
        let wrapper = envelopeKey.wrapper(around: try recipients.flatMap(envelopeKey.stanza), isSigned: sender != nil)
        let keys = OneTimeKey(key: envelopeKey.innerKey(from: sender?.publicKey), suite: suite)
        return EnvelopeWriter(wrapper: wrapper, keys: keys) { envelope in
            guard let sender else { return }
            try envelopeKey.sign(envelope, proofAt: wrapper.count - EnvelopeKey.proofSize, context: context, as: sender)
        }
    }

    /// The recipients' IDs.
    public var description: String { "Recipients(\(recipients.map(\.id.description).joined(separator: ", ")))" }
}
