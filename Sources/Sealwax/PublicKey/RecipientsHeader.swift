/// The wrapper in front of data that is sealed to public keys: a prefix, a size, the stanzas, a commitment,
/// and if it is signed, a proof of its sender.
struct RecipientsHeader {
    /// One recipient's copy of the envelope key.
    struct Stanza {
        static var headSize: Int { 2 + KeyID.size + 2 }

        /// HPKE's number for the KEM, which may be from a later release.
        let kem: UInt16
        let recipient: KeyID
        /// Where the body lies in the wrapper.
        let body: Range<Int>
    }

    static var stanzasOffset: Int { Prefix.size + 4 }
    static var commitmentSize: Int { 32 }
    static var maximumCount: Int { 1024 }
    private static var maximumStanzasSize: Int { 2 << 20 }
    private static let advice: String = "Sealwax never writes that, so the header is damaged. Use a good copy."

    let stanzas: [Stanza]
    /// The commitment covers every byte before it.
    let commitmentOffset: Int
    let isSigned: Bool

    var proofOffset: Int? { isSigned ? commitmentOffset + Self.commitmentSize : nil }

    static func size(stanzasSize: Int, isSigned: Bool) -> Int {
        stanzasOffset + stanzasSize + commitmentSize + (isSigned ? EnvelopeKey.proofSize : 0)
    }

    /// The wrapper's size, or the least that it can be if `start` is too short to tell.
    ///
    /// A stream asks for each piece that arrives, so it reads no stanza.
    static func size(startingWith start: RawBytes) throws -> Int {
        guard start.count >= stanzasOffset else { return stanzasOffset + commitmentSize }
        let (prefix, content) = try Prefix.read(start)
        guard content == .recipientsWrapper else { throw content.wrongOpener }
        let stanzasSize: UInt32 = start.bigEndian(at: Prefix.size)
        try SealwaxError.check(
            "The size in bytes of the list of recipients", stanzasSize, atMost: maximumStanzasSize, advice: advice)
        return size(stanzasSize: Int(stanzasSize), isSigned: prefix == .signedWrapper)
    }

    /// Reads a wrapper, and the header of the message or stream inside it.
    static func read(_ bytes: RawBytes, expecting form: SealedForm?) throws -> (RecipientsHeader, MessageHeader) {
        let isSigned = try Prefix.read(bytes).prefix == .signedWrapper
        let size = try size(startingWith: bytes)
        guard bytes.count >= size else { throw SealwaxError.truncated(bytes.count) }
        let end = stanzasOffset + Int(bytes.bigEndian(at: Prefix.size) as UInt32)
        let header = RecipientsHeader(
            stanzas: try stanzas(in: bytes.part(at: 0, count: end)), commitmentOffset: end, isSigned: isSigned)
        return (header, try MessageHeader(reading: bytes, afterWrapperOf: size, expecting: form))
    }

    private static func stanzas(in bytes: RawBytes) throws -> [Stanza] {
        var stanzas: [Stanza] = []
        while case let offset = stanzas.last?.body.upperBound ?? stanzasOffset, offset < bytes.count {
            try SealwaxError.check(
                "The least count of recipients", stanzas.count + 1, atMost: maximumCount, advice: advice)
            let start = offset + Stanza.headSize
            guard start <= bytes.count else { throw damaged }
            let end = start + Int(bytes.bigEndian(at: start - 2) as UInt16)
            guard end <= bytes.count else { throw damaged }
            let recipient = KeyID(bytes.part(at: offset + 2, count: KeyID.size))
            stanzas.append(Stanza(kem: bytes.bigEndian(at: offset), recipient: recipient, body: start..<end))
        }
        if stanzas.isEmpty {
            throw SealwaxError.limitExceeded("The count of recipients", value: 0, limit: 1, advice: advice)
        }
        return stanzas
    }

    static var damaged: SealwaxError {
        SealwaxError(
            .authenticationFailed, "The envelope's header, which lists its recipients, is damaged. Use a good copy.")
    }

}
