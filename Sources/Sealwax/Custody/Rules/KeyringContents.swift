import SealwaxFoundation

/// One save of a keyring, opened through one of its slots. The rules change it as a value, and do no I/O.
struct KeyringContents: Sendable {
    typealias Change<Output> = @Sendable (inout KeyringContents) throws -> Output

    var body: KeyringBody
    var document: KeyringDocument
    /// The slot that opened it, and that signs its changes.
    var slot: SlotID
    /// That slot's key pair, which opens later saves without the custodian.
    var pair: SlotKeyPair
    let environment: any Environment

    var id: String { document.fileID.base64URL }
    var now: Int64 { Int64(environment.unixTime) }

    /// Its bytes, with any damaged slot whole again.
    func export() throws -> Data {
        body.damagedSlots(in: document).isEmpty ? document.bytes : try document.bytes(with: body.slots.map(\.slot))
    }

    func signed<Content: Statement>(_ content: Content) -> Signed<Content> {
        Signed(content, signature: pair.sign(content.parts, in: environment))
    }

    /// Makes the next save of the body as it now is, in place of the stored one if there is one.
    mutating func save(over stored: KeyringBody? = nil) throws {
        body.settings.objections = body.settings.objections.filter { body.history.isHalted(by: $0, as: slot) }
        if let stored { body.overtake(stored) }
        body.saver = slot
        startWaits()
        try document.seal(&body, signedBy: pair, in: environment)
    }
}

// MARK: Opening

extension KeyringContents {
    /// A new keyring with one key and one slot, which has yet to be saved.
    init(slot name: String, custodian: some KeyCustodian, path: String, options: SealOptions) throws {
        environment = options.environment
        document = KeyringDocument(fileID: environment.bytes(KeyringDocument.idSize), path: path)
        let first = try NewSlot(named: name, by: custodian, fileID: document.fileID)
        let founder = Signed(Addition(first.slot, publicKey: first.pair.publicKey, sponsor: nil))
        let (key, now) = (SecretKey(filledBy: environment.fill), Int64(environment.unixTime))
        body = KeyringBody(
            history: History(additions: [founder], marks: [environment.bytes(History.markSize)]),
            slots: [SlotRecord(id: founder.id, slot: first.slot, knownSince: now, behind: first.behind)],
            keys: [KeyRecord(id: key.id, state: .primary, created: now, promoted: now, key: key)])
        body.settings.messageLimit = options.budget.chosenMessagesPerKey
        (slot, pair) = (founder.id, first.pair)
    }

    /// Tries every slot of the custodian's kind.
    init(unlocking document: KeyringDocument, with custodian: some KeyCustodian, in environment: any Environment) throws
    {
        let candidates = document.slots.filter { $0.kind == custodian.slotKind }
        try custodian.limits?.checkTotalCost(of: candidates)
        var refusals: [any Error] = []
        var gaveSecret = false
        for slot in candidates {
            var secrets: [SecretKey] = []
            do { secrets = try custodian.secrets(for: slot) } catch { refusals.append(error) }
            for pair in secrets.map({ SlotKeyPair(secret: $0, fileID: document.fileID) }) {
                gaveSecret = true
                guard let body = try document.open([slot], with: pair), let own = body.slot(of: pair) else { continue }
                self.init(body: body, document: document, slot: own, pair: pair, environment: environment)
                return
            }
        }
        // What this device's own slot said comes first. Another device's always gives needsRecovery.
        let rank: (any Error) -> Int = {
            [.locked: 0, .wrongPassphrase: 0, .needsRecovery: 2][($0 as? SealwaxError)?.code] ?? 1
        }
        throw refusals.min { rank($0) < rank($1) }
            ?? document.failure(ofKind: custodian.slotKind, gaveSecret: gaveSecret)
    }

    /// Opens another copy of this keyring with the first of these pairs that has a slot in it. Nil if none has.
    func open(_ other: KeyringDocument, with pairs: [SlotKeyPair]) throws -> KeyringContents? {
        try other.requireID(id)
        for pair in pairs {
            guard let body = try other.open(other.slots, with: pair, known: self.body.history),
                let own = body.slot(of: pair, preferring: slot)
            else { continue }
            guard body.history.isRelated(to: self.body.history) else { throw other.anotherKeyring }
            return KeyringContents(body: body, document: other, slot: own, pair: pair, environment: environment)
        }
        return nil
    }
}

extension KeyringBody {
    /// A thief can add a slot with anyone's public key, so the oldest is taken.
    fileprivate func slot(of pair: SlotKeyPair, preferring present: SlotID? = nil) -> SlotID? {
        let live = Set(slots.map(\.id))
        let own = history.additions.filter { live.contains($0.id) && $0.publicKey == pair.publicKey }.map(\.id)
        return own.first { $0 == present } ?? own.first
    }

    func damagedSlots(in document: KeyringDocument) -> [String] {
        slots.map(\.slot).filter { !document.slots.contains($0) }.map(\.name)
    }
}

extension Environment {
    func bytes(_ count: Int) -> Data { Data([UInt8](count: count, filledBy: fill)) }
}
