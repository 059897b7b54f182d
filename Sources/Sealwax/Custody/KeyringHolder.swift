import SealwaxFoundation

/// One process's copy of a keyring, in a file or a store, and the rules for taking up what it reads and writes.
///
/// A driver copies the holder, does its I/O under no mutex, and then offers the result along with that copy.
/// Times are seconds of ``Environment/uptime``.
struct KeyringHolder: Sendable {
    /// Why what is stored could not be taken up.
    struct Failure {
        let error: SealwaxError
        let permitsSealing: Bool
    }

    /// What one try at reading and saving has come to.
    struct Reading: Sendable {
        let start: KeyringHolder
        let began: Double
        /// What is stored, if it opened.
        var stored: KeyringContents?
        var error: SealwaxError?
        /// Whether the error, if nothing opened, is one through which sealing may go on.
        var isExcused: Bool = false
    }

    let isInStore: Bool
    /// Nil while locked.
    private(set) var contents: KeyringContents?
    /// That of the last good save. While locked it has no keys' bytes.
    private(set) var body: KeyringBody
    /// It is sealed, so locking keeps it.
    private(set) var document: KeyringDocument
    private(set) var primary: KeyID
    /// What the last read found, if it failed.
    private(set) var failure: Failure?
    /// When the last read to have ended began.
    private(set) var checkBegan: Double = -.infinity
    /// When the last read that succeeded began.
    private(set) var loadBegan: Double = -.infinity
    /// When the body's successor may be promoted.
    private(set) var promotionIsDue: Double = .infinity
    /// Why there are no contents, when there are none.
    private(set) var absence: SealwaxError = .locked
    /// Counts changes of the contents, so that an older read never lands after a newer one.
    private(set) var revision: Int = 0
    /// The pairs of the slots that this process had, or may have in a save whose answer it lacks. The newest is first.
    private(set) var otherPairs: [SlotKeyPair] = []
    /// Whether an envelope has named a key that the last load did not bring.
    var hasMetUnknownKey: Bool = false
    /// Counts the times that it was locked, so that a read or a save in flight cannot undo one.
    private var lockCount: Int = 0

    init(_ first: KeyringContents, began: Double, isInStore: Bool) {
        self.isInStore = isInStore
        (body, document, primary) = (first.body, first.document, first.body.primary)
        body.successor = nil
        adopt(first, began: began)
    }

    func unlocked() throws -> KeyringContents {
        guard let contents else { throw absence }
        return contents
    }

    /// `error` is what every later use throws.
    mutating func lock(because error: SealwaxError = .locked) {
        for index in body.keys.indices { body.keys[index].key = nil }
        (contents, otherPairs, absence) = (nil, [], error)
        revision += 1
        lockCount += 1
    }

    /// Goes on with the last good save or a later one, which a custodian has opened. False if that has been overtaken.
    mutating func unlock(with opened: KeyringContents, at known: Int, since start: KeyringHolder) throws -> Bool {
        guard lockCount == start.lockCount else { throw absence }
        guard revision == known else { return false }
        adopt(opened, began: -.infinity)
        // A read that is under way would bring the old slot back.
        revision += 1
        return true
    }

    // MARK: Reading

    /// Opens another save of the same keyring, which need not be a later one.
    ///
    /// This process may have replaced its slot since `start`, and the bytes may be from before that or after.
    func open(_ bytes: Data, since start: KeyringHolder, with given: SlotKeyPair?) throws -> KeyringContents {
        let known = try start.unlocked()
        if bytes == known.document.bytes { return known }
        let document = try KeyringDocument(bytes, path: known.document.path)
        let pairs = [given, known.pair, contents?.pair].compactMap(\.self) + otherPairs
        guard let stored = try known.open(document, with: pairs) else { throw document.lostSlot }
        return stored
    }

    func isNew(_ found: KeyringContents) -> Bool { contents == nil || found.document.sealedBody != document.sealedBody }

    /// When a successor may be promoted: in a store, once this process has known of it for a whole wait. One that was
    /// staged long ago by the clock is due at once, since its rotation was cut short.
    func promotionTime(in other: KeyringBody, by environment: any Environment) -> Double {
        guard let successor = other.successor else { return .infinity }
        guard isInStore else { return -.infinity }
        guard successor != body.successor else { return promotionIsDue }
        let wait = other.settings.wait(at: successor.since)
        return environment.uptime + min(wait, successor.since + 2 * wait - environment.unixTime)
    }

    func plan<Output>(
        _ change: KeyringContents.Change<Output>, to stored: KeyringContents, admission: Admission,
        after earlier: KeyringSave<Output>?, promoting: Bool = true
    ) throws -> KeyringSave<Output> {
        let environment = stored.environment
        return try KeyringSave(
            change, to: stored, known: unlocked(), admission: admission,
            promotes: { promoting && promotionTime(in: $0, by: environment) <= environment.uptime }, after: earlier)
    }

    /// Takes up what a try found, if it wrote nothing. False if it must read again, since the contents changed meanwhile.
    mutating func didRead(_ reading: Reading) throws -> Bool {
        guard lockCount == reading.start.lockCount else { throw absence }
        guard revision == reading.start.revision else { return false }
        if let stored = reading.stored, !isNew(stored) || stored.body.covers(body) {
            // A read that began later and could not reach the keyring says nothing against this one.
            guard isNew(stored) || reading.began >= (failure?.error.code == .io ? loadBegan : checkBegan) else {
                return true
            }
            if reading.start.hasMetUnknownKey { hasMetUnknownKey = false }
            adopt(stored, began: reading.began)
            // Only a failed write holds up a rotation that is due. After a refused change, the next load finishes it.
            guard let error = reading.error, error.code == .io || error.code == .locked else { return true }
            guard promotionIsDue <= stored.environment.uptime else { return true }
            failure = Failure(error: error, permitsSealing: body[primary]?.isExposed == false)
        } else if let error = reading.error, reading.began >= checkBegan {
            failure = failure(with: error, in: reading)
            checkBegan = reading.began
        }
        return true
    }

    private func failure(with error: SealwaxError, in reading: Reading) -> Failure {
        guard let stored = reading.stored?.body else {
            // Being unable to read the keyring does not undo what was seen before.
            return Failure(error: error, permitsSealing: reading.isExcused && failure?.permitsSealing != false)
        }
        guard error.code != .noMatchingSlot else { return Failure(error: error, permitsSealing: false) }
        let unrepaired = SealwaxError.keyringRolledBack(
            document.path, "is older than the copy in this process, or has diverged from it",
            advice: "Keep this process running until it has been repaired.")
        // What it seals opens with what is stored, and with no slot that either has removed.
        let isSafe =
            stored[primary]?.opens == true && stored.history.hasRemovals(of: body.history)
            && stored.history.isInformed(of: body.history) && body.history.isInformed(of: stored.history)
        return Failure(error: unrepaired.followed(by: error, error.message), permitsSealing: isSafe)
    }

    // MARK: Writing

    mutating func willWrite(_ next: KeyringContents, from start: KeyringHolder) {
        if lockCount == start.lockCount { remember(next.pair) }
    }

    /// Takes up a durable save. False if this process has since taken up one that lacks its change.
    mutating func didWrite<Output>(_ save: KeyringSave<Output>, after reading: Reading) -> Bool {
        guard lockCount == reading.start.lockCount else { return true }
        // While we saved, a restore may have replaced the save, and another thread may have read that and sealed under
        // its keys. Taking up our own save would forget those keys.
        guard revision == reading.start.revision || (isNew(save.next) && save.next.body.covers(body)) else {
            return save.isKept(in: body)
        }
        adopt(save.next, began: reading.began)
        return true
    }

    private mutating func adopt(_ next: KeyringContents, began: Double) {
        if isNew(next) { revision += 1 }
        remember(next.pair)
        promotionIsDue = promotionTime(in: next.body, by: next.environment)
        (contents, body, document, primary) = (next, next.body, next.document, next.body.primary)
        (failure, loadBegan, checkBegan) = (nil, began, began)
    }

    private mutating func remember(_ pair: SlotKeyPair) {
        otherPairs = [pair] + otherPairs.filter { $0.publicKey != pair.publicKey }.prefix(7)
    }

    // MARK: Sealing

    /// Why nothing may be sealed, if nothing may. It needs no secret, so it works while locked.
    var refusal: SealwaxError? {
        if let failure, !failure.permitsSealing { return failure.error.about(key: primary) }
        return body.refusal(as: contents?.slot)
    }

    /// The key that seals. It throws if nothing may, or if a stream that began under `key` would not open.
    func primary(finishing key: KeyID?) throws -> KeyID {
        if let refusal { throw refusal }
        guard let key, let state = body[key]?.state, state == .disabled || state == .destroyed else { return primary }
        let message =
            "Key \(key) was \(state) while a stream was sealed under it. Discard the output, and seal the data again."
        throw SealwaxError(state == .disabled ? .keyDisabled : .keyDestroyed, message).about(key: key)
    }

    // MARK: Stores

    var staleness: Double { body.settings.storeStaleness }
    var loadIsDue: Double { loadBegan + staleness / 2 }
    var expiry: Double { loadBegan + staleness }

    /// While all is well, nothing is loaded in the first half of the staleness.
    func needsLoad(at now: Double) -> Bool { now >= loadIsDue || hasMetUnknownKey || failure != nil || contents == nil }

    /// The one rule that covers outages, paused processes and keyrings that were kept.
    func requireFresh(at now: Double) throws {
        guard contents != nil else { throw absence }
        guard now > expiry else { return }
        let error = SealwaxError(
            .keysStale, "The keys were last loaded more than \(staleness.inSeconds) ago. Call keyring() again.")
        throw failure.map { error.followed(by: $0.error, $0.error.message) } ?? error
    }
}

extension KeyringBody {
    var isUnpublished: Bool { settings.sharing.map { $0.published != primary } ?? false }

    /// Why this save must not seal, whoever holds it.
    func refusal(as slot: SlotID?) -> SealwaxError? {
        if let objection = settings.objections.first { return history.halt(by: objection, as: slot ?? SlotID()) }
        guard isUnpublished else { return nil }
        return SealwaxError(
            .io,
            "Key \(primary) is not in the shared folder yet, so no other device could open what it sealed. "
                + "Unlock with sharing:, and call sync() to learn why. Or call stopSharing().")
    }
}
