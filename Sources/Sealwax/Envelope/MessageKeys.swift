import SealwaxFoundation

/// What the inner form of an envelope is sealed under: a keyring's keys, or a ``OneTimeKey``.
protocol MessageKeys: Sendable {
    var suite: CipherSuite { get }
    var nonces: SealOptions.Nonces { get }

    func seal(_ plaintext: RawBytes, context: RawBytes, as kind: MessageHeader.Kind, into output: MutableRawBytes)
        throws

    /// Fills `output`, and returns how many of its bytes are the caller's plaintext.
    func open(_ message: RawBytes, header: MessageHeader, context: RawBytes, into output: MutableRawBytes) throws -> Int

    /// Throws if a stream that began under this key would no longer open.
    func confirmStream(under id: KeyID) throws

    /// Whether a file that began under this key must get a new header before it is put in place.
    func hasMoved(from id: KeyID, whileWriting file: File) throws -> Bool
}

extension MessageKeys {
    /// Pads in the envelope itself, so that there is no second copy of the plaintext to wipe.
    @inline(__always)
    func seal(
        _ plaintext: RawBytes, context: RawBytes, padding: Padding? = nil, cell: CellForm? = nil,
        behind wrapper: [UInt8] = []
    ) throws -> Data {
        let size = try padding?.paddedSize(of: plaintext.count) ?? plaintext.count
        let kind = MessageHeader.Kind(.message, suite, isPadded: padding != nil, cell: cell)
        return try Data(count: wrapper.count + size + MessageHeader.overhead) { output in
            if !wrapper.isEmpty { output.copyBytes(from: wrapper) }
            let message = output.part(from: wrapper.count)
            let body = message.part(at: MessageHeader.bodyOffset, count: size)
            if padding != nil { Padding.write(plaintext, to: body) }
            try seal(padding == nil ? plaintext : body.readOnly, context: context, as: kind, into: message)
        }
    }

    @inline(__always)
    func open(_ message: RawBytes, context: SealContext) throws -> Data {
        let header = try MessageHeader(reading: message, expecting: .message)
        return try context.withBytes { context in
            try Data(capacity: message.count - MessageHeader.overhead) {
                try open(message, header: header, context: context, into: $0)
            }
        }
    }
}

/// A key that is made for one envelope, and so needs no budget and no cache.
struct OneTimeKey: MessageKeys {
    let key: SecretKey
    let suite: CipherSuite

    var nonces: SealOptions.Nonces { .random }

    /// It draws a salt and a nonce of its own, which is safe without a budget.
    func seal(
        _ plaintext: RawBytes, context: RawBytes, as kind: MessageHeader.Kind, into output: MutableRawBytes
    ) throws {
        let header = MessageHeader(kind: kind, keyID: key.id, salt: Random.integer())
        let cipher = try Message.cipher(for: header, under: key)
        try Random.bytes(CipherSuite.nonceSize).withUnsafeBytes {
            try Message.seal(plaintext, cipher: cipher, header: header, nonce: $0, context: context, into: output)
        }
    }

    func open(_ message: RawBytes, header: MessageHeader, context: RawBytes, into output: MutableRawBytes) throws -> Int
    {
        guard header.keyID == key.id else { throw SealwaxError.unknownKey(header.keyID) }
        let cipher = try Message.cipher(for: header, under: key)
        return try Message.open(message, cipher: cipher, header: header, context: context, into: output)
    }

    func confirmStream(under id: KeyID) {}

    func hasMoved(from id: KeyID, whileWriting file: File) -> Bool { false }
}
