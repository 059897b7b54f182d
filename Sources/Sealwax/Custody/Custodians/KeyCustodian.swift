import SealwaxFoundation

/// A way into a ``KeyringFile``: something that can make a secret for a slot, and give it back later.
///
/// ``Passphrase``, ``RecoveryCode`` and ``SecretKey`` conform, as do the TPM and the Keychain in their own products.
public protocol KeyCustodian: Sendable {
    /// The kind of slot that it serves. For your own, choose a name that is yours, such as `com.example.token`.
    var slotKind: String { get }

    /// Makes a slot's secret, and the data from which this custodian can get it back.
    ///
    /// The data is stored in the clear, and should start with a version byte. Leave earlier slots working: the save
    /// may yet fail.
    ///
    /// - Returns: The data to store, and the secret.
    /// - Throws: Anything. It reaches the caller as it is, and nothing is saved. This call may block or prompt.
    func makeSlot() throws -> (data: Data, secret: SecretKey)

    /// The secret for a slot of this kind, or nil if the slot is another custodian's. The data is not authenticated.
    ///
    /// Throw ``SealwaxError/Code/locked`` if trying later may help, and ``SealwaxError/Code/needsRecovery`` if this
    /// device's key is gone. Never make a new key here.
    ///
    /// - Parameter data: What ``makeSlot()`` gave, as the file now has it.
    /// - Returns: The secret, or nil.
    /// - Throws: Anything. The other slots are still tried. This call may block or prompt.
    func secret(forSlot data: Data) throws -> SecretKey?
}

/// A custodian that stands for a key service or a root, which can be asked again.
protocol RenewableCustodian: KeyCustodian {
    /// One that opens this record's slot, or with no record one that makes a new slot.
    func renewed(for document: KeyringDocument?) async throws -> any KeyCustodian
}

extension KeyCustodian {
    /// Nil unless its slots are a passphrase's.
    var limits: Passphrase.Limits? {
        slotKind == Slot.passphraseKind ? (self as? Passphrase)?.keys.limits ?? Passphrase.Limits() : nil
    }

    /// A passphrase may have two forms, and so two secrets.
    func secrets(for slot: Slot) throws -> [SecretKey] {
        guard let passphrase = self as? Passphrase else { return try secret(forSlot: slot.data).map { [$0] } ?? [] }
        return try slot.passphraseHeader.map(passphrase.keys.keys) ?? []
    }
}

extension Passphrase.Limits {
    /// A reader tries every passphrase slot, so the limit is on their total. A slot that passes it alone is never run.
    func checkTotalCost(of slots: [Slot]) throws {
        let costs = slots.compactMap(\.passphraseHeader?.cost).filter { (try? check($0)) != nil }
        try check(work: costs.reduce(0) { $0.addingClamped($1.workKiB) })
    }
}

extension SecretKey: KeyCustodian {
    /// "key".
    public var slotKind: String { Slot.keyKind }

    /// The key's ID, and the key.
    public func makeSlot() -> (data: Data, secret: SecretKey) { (Data(id.bytes), self) }

    /// The key, if the slot names it.
    public func secret(forSlot data: Data) -> SecretKey? { data.elementsEqual(id.bytes) ? self : nil }
}

extension Passphrase: KeyCustodian {
    /// "passphrase".
    public var slotKind: String { Slot.passphraseKind }

    /// Runs Argon2id with a new salt, at this instance's cost.
    ///
    /// - Returns: The cost and the salt, and Argon2id's key. It blocks while that runs.
    /// - Throws: `systemFailure` if there is too little memory.
    public func makeSlot() throws -> (data: Data, secret: SecretKey) {
        let header = keys.freshHeader()
        return (Data(header.parameters), try keys.keys(forSlot: header)[0])
    }

    /// Runs Argon2id as the slot asks, within this instance's limits.
    ///
    /// - Parameter data: A slot's cost and salt.
    /// - Returns: Argon2id's key, or nil for other data. It blocks while that runs.
    /// - Throws: `limitExceeded` for the cost, and `systemFailure` if there is too little memory.
    public func secret(forSlot data: Data) throws -> SecretKey? {
        try data.withUnsafeBytes(PassphraseHeader.init(parameters:)).map(keys.keys)?.first
    }
}
