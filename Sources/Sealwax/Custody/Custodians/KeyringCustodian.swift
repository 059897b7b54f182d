import SealwaxFoundation

extension Keyring {
    /// A way into another keyring through this one, so that each tenant can have keys of its own under one root.
    ///
    /// The slot's secret is sealed under this keyring's primary key, where no call of ``open(_:context:)`` reaches it.
    /// After this keyring rotates, set the slot again to move it to the new primary, as ``TenantKeyrings`` does.
    ///
    /// `setSlot` refuses to put a root's slot under itself or one of its tenants, where nothing could unlock it. It
    /// cannot see a circle that passes through a key service, or one that has formed since a keyring was exported.
    ///
    /// - Parameter context: Whose keyring it is. The slot opens only with the same context.
    /// - Returns: A custodian of slots of the kind `keyring`.
    public func custodian(context: SealContext) -> some KeyCustodian { KeyringCustodian(root: self, context: context) }

    /// The keys of this keyring that another keyring's slots are sealed under, so that you can check that none needs a
    /// key before you retire it.
    ///
    /// It unlocks nothing, so it proves nothing of bytes that someone else could have written.
    ///
    /// - Parameter export: The other keyring's record or export.
    /// - Returns: The keys behind the slots that ``custodian(context:)`` made. An erased keyring has none.
    /// - Throws: `keyringDamaged` or `unsupportedVersion` for the bytes, and `locked` or `keysStale` for this keyring.
    public func rootKeyIDs(ofSlotsIn export: some DataProtocol) throws -> Set<KeyID> {
        guard !ErasedRecord.matches(export) else { return [] }
        let slots = try KeyringDocument(export: export).slots.filter { $0.kind == KeyringCustodian.kind }
        let purpose = Keyring(keys: keys.derived(for: KeyringCustodian.purpose))
        return Set(try slots.compactMap { try purpose.rootKeyID(of: KeyringCustodian.envelope(in: $0.data)) })
    }
}

extension KeyringBody {
    /// Refuses a slot that only one of these keys could unlock, by itself or by way of other keyrings.
    func requireNoKey(behind new: NewSlot) throws {
        guard !new.behind.isEmpty else { return }
        // A slot of format 1 may name only the purpose key that sealed it.
        let own = keys.map(\.id) + keySet.secrets(along: [KeyringCustodian.purpose]).map(\.id)
        guard own.contains(where: new.behind.contains) else { return }
        throw SealwaxError.refusal(
            "The slot is under this keyring's own key, or under a keyring that is, so it could never unlock it. "
                + "Use another keyring.")
    }
}

struct KeyringCustodian: RenewableCustodian {
    static let kind: String = "keyring"
    private static let version: UInt8 = 1
    /// No string's UTF-8 has this first byte, so no keyring that a user derives opens a slot.
    static let purpose: [UInt8] = [0xFF] + "slot".utf8

    private let keyring: Keyring
    private let context: SealContext

    init(root: Keyring, context: SealContext) {
        keyring = Keyring(keys: root.keys.derived(for: Self.purpose))
        self.context = context
    }

    var slotKind: String { Self.kind }

    func makeSlot() throws -> (data: Data, secret: SecretKey) {
        let secret = SecretKey(filledBy: keyring.keys.tree.options.environment.fill)
        // ChaCha20-Poly1305, so that any processor unlocks it.
        let kind = MessageHeader.Kind(.message, .chaCha20Poly1305)
        let envelope = try Data(count: SecretKey.size + MessageHeader.overhead) { output in
            try context.withBytes { context in
                try secret.withUnsafeBytes { try keyring.keys.seal($0, context: context, as: kind, into: output) }
            }
        }
        let root = try keyring.rootKeyID(of: envelope)
        KeysBehindSlot.add(try [root].compactMap(\.self) + keyring.keys.snapshot().root.keysBehindSlots)
        return ([Self.version] + envelope, secret)
    }

    func secret(forSlot data: Data) throws -> SecretKey? {
        do {
            return try SecretKey { _ = try keyring.open(Self.envelope(in: data), into: $0, context: context) }
        } catch let error as SealwaxError where error.code == .unknownKey || error.code == .authenticationFailed {
            return nil
        }
    }

    func renewed(for document: KeyringDocument?) async throws -> any KeyCustodian {
        let root = keyring.keys.source as? StoreSession
        // The root has rotated and the tenant has been moved. A primary that is seconds old would move it back.
        if document == nil { try await root?.loadAfresh() }
        try await root?.makeReady()
        return self
    }

    func sealingKeyIDs() throws -> Set<KeyID> { Set(try keyring.keys.secrets(in: keyring.keys.snapshot()).map(\.id)) }

    fileprivate static func envelope(in data: Data) throws -> Data {
        if let version = data.first, version > Self.version {
            throw SealwaxError.fromLaterRelease("A keyring slot has version \(version)")
        }
        let envelope = data.dropFirst()
        guard data.first == Self.version, envelope.count == SecretKey.size + MessageHeader.overhead,
            envelope.starts(with: [0xF7, 0x57, 0x01, 0x02])
        else {
            throw SealwaxError(.keyringDamaged, "A keyring slot is damaged. Unlock another way, or restore an export.")
        }
        return envelope
    }
}
