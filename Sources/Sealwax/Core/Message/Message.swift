/// Seals and opens one message: a header, a nonce, the ciphertext and a tag.
///
/// The cipher runs under a subkey that is derived from the key and the header, so the tag covers the header too. The
/// context is the associated data. Deriving is a step apart, since a keyring keeps the ciphers of its subkeys.
enum Message {
    /// The cipher of the header's subkey. Giving it an `old` one to use again spares an allocation.
    static func cipher(for header: MessageHeader, under key: SecretKey, reusing old: Cipher? = nil) throws -> Cipher {
        try withScratch(SecretKey.size) { subkey in
            derive(.message, from: header, under: key, into: subkey)
            try old?.rekey(header.kind.suite, key: subkey.readOnly)
            return try old ?? Cipher(header.kind.suite, key: subkey.readOnly)
        }
    }

    /// Fills `output`. The nonce must be fresh, and the header's salt must not serve more than the budget allows.
    ///
    /// The plaintext may lie exactly where its ciphertext goes.
    @inline(__always)
    static func seal(
        _ plaintext: RawBytes, cipher: Cipher, header: MessageHeader, nonce: RawBytes, context: RawBytes,
        into output: MutableRawBytes
    ) throws {
        header.write(to: output)
        output.put(nonce.part(at: 0, count: CipherSuite.nonceSize), at: MessageHeader.size)
        let body = output.part(from: MessageHeader.bodyOffset)
        try cipher.seal(plaintext, nonce: nonce, associatedData: context, into: body)
    }

    /// `output` has the size of the ciphertext, and is left as zeros if the message does not verify.
    @inline(__always)
    static func open(
        _ message: RawBytes, cipher: Cipher, header: MessageHeader, context: RawBytes, into output: MutableRawBytes
    ) throws -> Int {
        let nonce = message.part(at: MessageHeader.size, count: CipherSuite.nonceSize)
        let body = message.part(from: MessageHeader.bodyOffset)
        guard try cipher.open(body, nonce: nonce, associatedData: context, into: output) else {
            throw failure(under: header.keyID)
        }
        guard header.kind.prefix.isPadded else { return output.count }
        guard let count = output.readOnly.unpaddedCount else {
            output.wipe()
            throw failure(under: header.keyID)
        }
        return count
    }

    /// The key under which the messages with this header hedge their nonces.
    static func hedgeKey(for header: MessageHeader, under key: SecretKey) -> SecretBytes {
        SecretBytes(count: SecretKey.size) { derive(.nonce, from: header, under: key, into: $0) }
    }

    /// A nonce that differs between messages even if `random` does not.
    static func hedge(
        _ random: RawBytes, key: SecretBytes, context: RawBytes, plaintext: RawBytes, into nonce: MutableRawBytes
    ) {
        key.withBytes { key in
            BLAKE2b256.hash(key: key, into: nonce) { feed in
                feed(random)
                SealContext.encode(context, to: feed)
                feed(plaintext)
            }
        }
    }

    private static func derive(
        _ label: Deriver.Label, from header: MessageHeader, under key: SecretKey, into output: MutableRawBytes
    ) {
        withUnsafeTemporaryAllocation(byteCount: MessageHeader.size, alignment: 1) { bytes in
            header.write(to: bytes)
            key.deriver.derive(label, from: bytes.readOnly.part(at: 0, count: MessageHeader.size), into: output)
        }
    }

    private static func failure(under id: KeyID) -> SealwaxError {
        let message =
            "The key is right, but the envelope is damaged, was converted as text, or was sealed with another context. "
            + "Check that the context is exactly the one that sealed it, or use a good copy."
        return SealwaxError(.authenticationFailed, message).about(key: id)
    }
}

/// A message holds less than 2 GiB. With a 32-bit `Int` it holds less than 1 GiB, so that adding its padding, its
/// headers and its context cannot overflow.
@inlinable var maximumMessageSize: Int { min(Int(Int32.max), Int.max / 2) }

/// Refuses a plaintext that no message can hold, before anything is allocated for it.
@inlinable
func checkMessageSize(_ plaintextSize: Int) throws {
    if plaintextSize > maximumMessageSize { throw messageTooLarge(plaintextSize) }
}

/// The same for an envelope that is about to be opened.
@usableFromInline
func checkEnvelopeSize(_ size: Int) throws { try checkMessageSize(size - MessageHeader.overhead) }

@usableFromInline
func messageTooLarge(_ size: Int) -> SealwaxError {
    .limitExceeded(
        "The message's size in bytes", value: UInt64(size), limit: UInt64(maximumMessageSize),
        advice: "Use a stream for data this large.")
}
