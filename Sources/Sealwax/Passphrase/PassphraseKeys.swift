/// The keys that one passphrase gives: the one that seals, those of the salts that opened lately, and those of slots.
final class PassphraseKeys: EnvelopeReader {
    typealias Derived = (header: PassphraseHeader, keys: LiveKeys)

    /// Every launch of an app seals under a salt of its own, so a list of memos has many.
    static let rememberedSalts: Int = 256

    let limits: Passphrase.Limits
    private let cost: PassphraseCost
    private let options: SealOptions
    /// The passphrase in NFC. In the rare case that stored data may be under other bytes, those follow, and only open.
    private let forms: [SecretBytes]
    /// Never a salt or a cost that was read from outside, which whoever wrote the data chose.
    private let own: Locked<Derived?> = Locked(nil)
    /// The most recently used comes last.
    let remembered: Locked<[Derived]> = Locked([])
    /// One derivation at a time bounds the memory, and lets threads that meet the same salt share the work.
    let deriving: Turnstile = Turnstile()

    init(_ passphrase: String, cost: PassphraseCost, limits: Passphrase.Limits, options: SealOptions) {
        let normalized = SecretBytes(normalizing: passphrase)
        let piecewise = SecretBytes(normalizing: passphrase, as: .piecewiseNFC)
        forms =
            piecewise.withBytes { normalized.withBytes($0.equalsInConstantTime) }
            ? [normalized] : [normalized, piecewise]
        self.cost = cost
        self.limits = limits
        self.options = options
    }

    func writer() throws -> EnvelopeWriter {
        let derived = try own.withLock { $0 } ?? deriving.pass { try own.withLock { $0 } ?? makeOwn() }
        return EnvelopeWriter(wrapper: derived.header.bytes, keys: derived.keys)
    }

    func wrapperSize(startingWith start: RawBytes) -> Int { PassphraseHeader.size }

    func keys(opening bytes: RawBytes, as form: SealedForm) throws -> any MessageKeys {
        let (header, inner) = try PassphraseHeader.read(bytes, expecting: form)
        try limits.check(header.cost)
        try inner.kind.suite.requireAvailable()
        let keys = try recall(header) ?? deriving.pass { try recall(header) ?? find(inner.keyID, under: header) }
        guard let keys, try keys.snapshot().primary.id == inner.keyID else {
            throw SealwaxError(
                .wrongPassphrase, "The passphrase is wrong, or the envelope's header is damaged. Ask for it again.")
        }
        return keys
    }

    func freshHeader() -> PassphraseHeader { PassphraseHeader(cost: cost, salt: Random.bytes(Argon2id.saltSize)) }

    /// A slot's key for each form of the passphrase, since a stored slot may have been made with either.
    func keys(forSlot header: PassphraseHeader) throws -> [SecretKey] {
        try limits.check(header.cost)
        return try forms.map { form in try deriving.pass { try Argon2id.key(from: form, under: header) } }
    }

    private func makeOwn() throws -> Derived {
        let header = freshHeader()
        let keys = LiveKeys(try Argon2id.key(from: forms[0], under: header), options: options)
        own.withLock { $0 = (header, keys) }
        return (header, keys)
    }

    /// Derives and remembers the key with this ID, if the passphrase gives it.
    private func find(_ id: KeyID, under header: PassphraseHeader) throws -> LiveKeys? {
        for form in forms {
            let key = try Argon2id.key(from: form, under: header)
            guard key.id == id else { continue }
            let new = (header: header, keys: LiveKeys(key, options: options))
            remembered.withLock { $0 = $0.suffix(Self.rememberedSalts - 1) + [new] }
            return new.keys
        }
        return nil
    }

    private func recall(_ header: PassphraseHeader) -> LiveKeys? {
        if let sealing = own.withLock({ $0 }), sealing.header == header { return sealing.keys }
        return remembered.withLock { known in
            guard let index = known.lastIndex(where: { $0.header == header }) else { return nil }
            known.append(known.remove(at: index))
            return known.last?.keys
        }
    }

}
