import SealwaxFoundation

/// One way into a keyring, as it stands outside the body.
struct Slot: Codable, Equatable, Sendable {
    enum CodingKeys: CodingKey { case name, kind, data, wrappedKey }

    static let maximumCount: Int = 64
    static let keyKind: String = "key"
    static let passphraseKind: String = "passphrase"
    static let recoveryKind: String = "recovery"
    /// The name of a recovery slot that serves one device, once.
    static let invitationName: String = "invitation"

    var name: String
    let kind: String
    let data: Data
    /// The file key of the last save, in a sealed box to the slot's public key.
    var wrappedKey: Data = Data()

    var passphraseHeader: PassphraseHeader? {
        kind == Self.passphraseKind ? data.withUnsafeBytes(PassphraseHeader.init(parameters:)) : nil
    }

    /// For a slot that another keyring opens, the purpose key that sealed its secret.
    var sealingKeyID: KeyID? { kind == KeyringCustodian.kind ? (try? EnvelopeInfo(data.dropFirst()))?.keyID : nil }
}

/// A live slot in the body. Its public key is in the history, and nowhere outside the body.
struct SlotRecord: Codable, Equatable, Sendable {
    let id: SlotID
    var slot: Slot
    /// When this copy first held it, in Unix seconds.
    var knownSince: Int64
    /// For a slot that another keyring opens: the keys of that one, and of any behind it, that unlocking needs.
    let behind: [KeyID]
}

/// A slot that a custodian has made. A custodian may prompt, so that comes before the save that sets it.
struct NewSlot: Sendable {
    let slot: Slot
    let pair: SlotKeyPair
    let secretID: KeyID
    let behind: [KeyID]
    let limits: Passphrase.Limits?
    /// If another keyring opens it, every key under which that keyring seals slots.
    let rootKeys: Set<KeyID>

    init(named name: String, by custodian: some KeyCustodian, fileID: Data) throws {
        try requireName(name, of: "slot")
        let ((data, secret), behind) = try KeysBehindSlot.collect(during: custodian.makeSlot)
        slot = Slot(name: name, kind: custodian.slotKind, data: data)
        pair = SlotKeyPair(secret: secret, fileID: fileID)
        secretID = secret.id
        self.behind = behind + [slot.sealingKeyID].compactMap(\.self)
        limits = custodian.limits
        rootKeys = try (custodian as? KeyringCustodian)?.sealingKeyIDs() ?? []
    }
}
