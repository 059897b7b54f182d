import SealwaxFoundation

/// The plaintext inside a keyring: its keys, and the truth about its slots.
struct KeyringBody: Codable, Equatable, Sendable {
    /// The key that is to become the primary, once every process of a store has had time to load it.
    struct Successor: Codable, Equatable {
        let key: KeyID
        /// Unix seconds.
        let since: Double
    }

    var history: History
    /// The slot that signed this save. Format 1 has none.
    var saver: SlotID?
    var slots: [SlotRecord]
    var keys: [KeyRecord]
    /// Counts promotions since the last removal with a rotation, so that copies agree on whose primary is the later.
    var rank: Int64 = 0
    var successor: Successor?
    var checkpoints: [Checkpoint] = []
    var settings: Settings = Settings()

    var primary: KeyID {
        guard let primary = keys.first(where: { $0.state == .primary }) else {
            preconditionFailure("Reading and every change keep exactly one primary.")
        }
        return primary.id
    }

    /// The primary once any rotation has finished.
    var chosenKey: KeyID { successor?.key ?? primary }
    var claim: Claim { Claim(history: history, saver: saver) }
    var keysByID: [KeyID: KeyRecord] { Dictionary(uniqueKeysWithValues: keys.map { ($0.id, $0) }) }

    subscript(id: KeyID) -> KeyRecord? { keys.first { $0.id == id } }

    var keysBehindSlots: [KeyID] { slots.flatMap(\.behind) }

    var keySet: KeySet {
        let entries = keysByID.compactMapValues(\.entry)
        return KeySet(
            primary: primary, entries: entries, messageLimit: settings.messageLimit, keysBehindSlots: keysBehindSlots)
    }

    /// Each live slot, with the record that added it.
    var members: [(record: SlotRecord, addition: Signed<Addition>)] {
        let additions = history.additionsByID
        return slots.compactMap { record in additions[record.id].map { (record, $0) } }
    }
}

// MARK: Bytes

extension KeyringBody {
    /// `known` has been checked before, which spares its signatures.
    init(plaintext: RawBytes, in document: KeyringDocument, fileKey: SecretKey, known: History) throws {
        let signatureSize = document.version == 1 ? 0 : XEdDSA.signatureSize
        guard plaintext.count >= 4, let size = Int(exactly: plaintext.bigEndian(at: 0) as UInt32),
            size <= plaintext.count - 4 - signatureSize
        else { throw document.damage("its body has the wrong length") }
        let metadata = Data(plaintext.part(at: 4, count: size))
        let body: KeyringBody? =
            if document.version == 1 {
                JSON.decode(Format1.self, from: metadata)?.upgraded(fileKey: fileKey)
            } else {
                JSON.decode(Self.self, from: metadata)
            }
        guard let body, body.settings.areSound else { throw document.damage("the metadata in its body is malformed") }
        self = body
        try readKeys(plaintext.part(from: 4 + size + signatureSize), in: document)
        try checkSlots(in: document)
        guard document.version > 1 else { return }

        var checker = SignatureChecker(fileID: document.fileID)
        let signature = Data(plaintext.part(at: 4 + size, count: signatureSize))
        let signer = members.first { $0.record.id == saver }?.addition.publicKey
        guard history.isWhole, history.isSigned(by: &checker, sparing: known),
            checker.accepts(signature, of: Self.signedParts(of: metadata), by: signer)
        else { throw document.damage("a signature in it is wrong, or names a slot that it lacks") }
    }

    /// Key bytes stay out of the JSON so that they can be wiped. Their IDs bring them under the signature.
    func encoded(signedBy pair: SlotKeyPair, in environment: any Environment) throws -> SecretBytes {
        let metadata = try JSON.encode(self)
        let head = Data(framing: [metadata]) + pair.sign(Self.signedParts(of: metadata), in: environment)
        let secrets = keys.compactMap(\.key)
        return SecretBytes(count: head.count + secrets.count * SecretKey.size) { output in
            head.withUnsafeBytes { output.put($0) }
            for (index, key) in secrets.enumerated() {
                key.withUnsafeBytes { output.put($0, at: head.count + index * SecretKey.size) }
            }
        }
    }

    private static func signedParts(of metadata: Data) -> [Data] { [Data("save".utf8), metadata] }

    private mutating func readKeys(_ bytes: RawBytes, in document: KeyringDocument) throws {
        let undestroyed = keys.indices.filter { keys[$0].state != .destroyed }
        guard bytes.count == undestroyed.count * SecretKey.size else {
            throw document.damage("its body has the wrong length")
        }
        for (place, index) in undestroyed.enumerated() {
            let key = SecretKey { $0.put(bytes.part(at: place * SecretKey.size, count: SecretKey.size)) }
            guard key.id == keys[index].id else { throw document.damage("a key does not match its ID") }
            keys[index].key = key
        }
        guard Set(keys.map(\.id)).count == keys.count else { throw document.damage("it lists a key twice") }
        guard keys.count(where: { $0.state == .primary }) == 1, self[chosenKey]?.opens == true else {
            throw document.damage("it does not have exactly one primary key")
        }
    }

    private func checkSlots(in document: KeyringDocument) throws {
        let live = history.live
        guard history.known.count == history.additions.count, (1...Slot.maximumCount).contains(slots.count),
            live.count == slots.count, live == Set(slots.map(\.id)),
            members.allSatisfy({ $0.slot.kind == $1.kind && $0.slot.data.digest == $1.dataHash })
        else { throw document.damage("its slots are too few, too many or not those of its history") }
    }
}
