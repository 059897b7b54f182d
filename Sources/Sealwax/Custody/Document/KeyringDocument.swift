import SealwaxFoundation

/// The outside of a keyring: its JSON, its slots, its notices and its sealed body.
struct KeyringDocument: Sendable {
    private struct Head: Decodable {
        let format: String?
        let version: Int?
    }

    private struct Outside: Decodable {
        let format: String
        let version: Int
        let id: Data
        let slots: [Entry]
        let notices: [Data]?
        let body: Data
    }

    /// Slots are decoded one by one, so that a damaged one loses only itself.
    private struct Entry: Decodable {
        let slot: Slot?
        let kind: String?

        init(from decoder: any Decoder) {
            let decoded = try? Slot(from: decoder)
            slot = decoded?.wrappedKey.count == SecretKey.size + SlotKeyPair.boxOverhead ? decoded : nil
            kind =
                try? decoded?.kind
                ?? decoder.container(keyedBy: Slot.CodingKeys.self).decode(String.self, forKey: .kind)
        }
    }

    static let maximumSize: Int = 32 << 20
    static let idSize: Int = 16
    private static let format: String = "sealwax-keyring"
    private static let newestVersion: Int = 2

    let fileID: Data
    /// Words for its place, in errors.
    var path: String
    private(set) var version: Int = newestVersion
    private(set) var bytes: Data = Data()
    /// Those that could be decoded.
    private(set) var slots: [Slot] = []
    /// Sealed boxes that tell slots of their end.
    private(set) var notices: [Data] = []
    /// No two saves have the same, however their JSON is spelled.
    private(set) var sealedBody: Data = Data()
    /// The kinds of the slots that could not be decoded, with nil where even that is lost.
    private var damagedKinds: [String?] = []

    /// For a keyring that has not been saved yet.
    init(fileID: Data, path: String) { (self.fileID, self.path) = (fileID, path) }

    init(_ contents: some DataProtocol, path: String) throws {
        guard contents.count <= Self.maximumSize else {
            throw SealwaxError.keyringDamaged(path, "it is larger than 32 MiB")
        }
        let bytes = Data(contents.firstBytes(Self.maximumSize))
        guard let outside = JSON.decode(Outside.self, from: bytes), outside.format == Self.format,
            (1...Self.newestVersion).contains(outside.version), outside.id.count == Self.idSize,
            (1...Slot.maximumCount).contains(outside.slots.count), outside.notices?.count ?? 0 <= Slot.maximumCount
        else { throw Self.fault(in: bytes, path: path) }
        self.init(fileID: outside.id, path: path)
        (self.bytes, version, notices, sealedBody) = (bytes, outside.version, outside.notices ?? [], outside.body)
        slots = outside.slots.compactMap(\.slot)
        damagedKinds = outside.slots.filter { $0.slot == nil }.map(\.kind)
    }

    init(export: some DataProtocol) throws { try self.init(export, path: "that was exported") }

    /// Becomes the next save, under a new file key, so that a removed slot opens no later one.
    mutating func seal(_ body: inout KeyringBody, signedBy pair: SlotKeyPair, in environment: any Environment) throws {
        let fileKey = SecretKey(filledBy: environment.fill)
        for (index, member) in body.members.enumerated() {
            guard let wrapped = fileKey.withUnsafeBytes({ SlotKeyPair.wrap($0, for: member.addition.publicKey) }) else {
                throw damage("a slot's public key is not usable")
            }
            body.slots[index].slot.wrappedKey = wrapped
        }
        // ChaCha20-Poly1305, so that any processor opens it.
        sealedBody = try context.withBytes { context in
            try body.encoded(signedBy: pair, in: environment).withBytes {
                try OneTimeKey(key: fileKey, suite: .chaCha20Poly1305).seal($0, context: context)
            }
        }
        (version, slots, damagedKinds) = (Self.newestVersion, body.slots.map(\.slot), [])
        notices = body.settings.sharing == nil ? [] : try body.history.sealedNotices()
        bytes = try bytes(with: slots)
        try SealwaxError.check(
            "The keyring's size in bytes", bytes.count, atMost: Self.maximumSize,
            advice: "Keep further keys in another keyring, or derive them by purpose.")
    }

    /// The format comes first, where a person or a program looks for it.
    func bytes(with slots: [Slot]) throws -> Data {
        let lines = try slots.map { String(decoding: try JSON.encode($0), as: UTF8.self) }
        let text = """
            {
              "format": "\(Self.format)",
              "version": \(version),
              "id": "\(fileID.base64URL)",
              "slots": [
                \(lines.joined(separator: ",\n    "))
              ],
              "notices": \(String(decoding: try JSON.encode(notices), as: UTF8.self)),
              "body": "\(sealedBody.base64URL)"
            }

            """
        return Data(text.utf8)
    }

    func requireID(_ expected: String?) throws {
        if let expected, fileID.base64URL != expected { throw anotherKeyring }
    }

    var anotherKeyring: SealwaxError {
        .keyringRolledBack(
            path, "is another keyring, with the ID \(fileID.base64URL)",
            advice: "Put the right file back. If this one is meant, unlock it, and pass an export of the other to "
                + "importKeys(from:using:).")
    }

    func hasSlot(for pair: SlotKeyPair) -> Bool { slots.contains { pair.unwrap($0.wrappedKey) != nil } }

    /// Nil if the pair opens none of these slots. `known` has been checked before, which spares its signatures.
    func open(_ slots: [Slot], with pair: SlotKeyPair, known: History = History()) throws -> KeyringBody? {
        // A lazy `compactMap` would open the box twice.
        var unwrapped: SecretBytes?
        for slot in slots where unwrapped == nil { unwrapped = pair.unwrap(slot.wrappedKey) }
        guard let fileKey = unwrapped.map(SecretKey.init) else { return nil }
        let plaintext = try? SecretBytes(count: max(sealedBody.count - MessageHeader.overhead, 0)) { plaintext in
            try context.withBytes { context in
                _ = try sealedBody.withUnsafeBytes {
                    try OneTimeKey(key: fileKey, suite: .chaCha20Poly1305).open(
                        $0, header: MessageHeader(reading: $0, expecting: .message), context: context, into: plaintext)
                }
            }
        }
        guard let plaintext else { throw damage("its body does not verify") }
        return try plaintext.withBytes { try KeyringBody(plaintext: $0, in: self, fileKey: fileKey, known: known) }
    }

    func damage(_ finding: String) -> SealwaxError { .keyringDamaged(path, finding) }

    /// Why the pair that unlocked an earlier save does not open this one.
    var lostSlot: SealwaxError {
        guard damagedKinds.isEmpty else { return damage("the slot that unlocked it cannot be read") }
        return SealwaxError(
            .noMatchingSlot,
            "The slot that unlocked \(path) has been removed or replaced. Do not drop this keyring, which may have the "
                + "only copy of a key: call repair(using:) with a custodian that opens what is stored."
        ).about(path: path)
    }

    /// Why a custodian of this kind opened nothing.
    func failure(ofKind kind: String, gaveSecret: Bool) -> SealwaxError {
        // A key answers only for the slot that names it, so it cannot have been the wrong one.
        if damagedKinds.contains(where: { $0 == nil || $0 == kind }) || (gaveSecret && kind == Slot.keyKind) {
            return damage("a \(kind) slot cannot be read, though another slot may open it")
        }
        if gaveSecret && kind == Slot.passphraseKind {
            let message = "The passphrase fits none of the slots of the keyring \(path). Ask for it again."
            return SealwaxError(.wrongPassphrase, message).about(path: path)
        }
        let advice = "Check that it is the right file, or unlock it another way."
        let message = "No \(kind) slot of the keyring \(path) opens with this secret. \(advice)"
        return SealwaxError(.noMatchingSlot, message).about(path: path)
    }

    private var context: SealContext { ["keyring", fileID] }

    private static func fault(in bytes: Data, path: String) -> SealwaxError {
        guard let head = JSON.decode(Head.self, from: bytes) else {
            return .keyringDamaged(path, bytes.isEmpty ? "it is empty" : "it is not valid JSON of a keyring")
        }
        guard head.format == format else {
            return .keyringDamaged(path, "it does not say that it is a Sealwax keyring")
        }
        guard let version = head.version, version > newestVersion else {
            return .keyringDamaged(path, "its version, its ID, its slots or its body are missing or malformed")
        }
        return SealwaxError.fromLaterRelease("The keyring file \(path) has version \(version)").about(path: path)
    }
}
