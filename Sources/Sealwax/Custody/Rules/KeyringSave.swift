/// What a process has besides its own slot, to get into what is stored.
struct Admission: Sendable {
    /// The key pair of a slot that a custodian, a key service or a root has opened.
    var pair: SlotKeyPair?
    /// A new slot from the process's key service or root, to take the place of the one that it goes on with.
    var replacement: NewSlot?
}

/// The one path from the save that is stored to the save that replaces it, for files and stores, repairs and changes.
struct KeyringSave<Output: Sendable>: Sendable {
    var next: KeyringContents
    let mustWrite: Bool
    /// What the repair that came before the change did, if one was needed.
    let repair: CombineReport?
    let output: Output
    /// The keys whose state the change has set.
    private let changedKeys: [KeyRecord]
    /// Nil unless the change has set them. Two changes by others raise their version past ours, and lack our change.
    private let changedSettings: Settings?
    /// Nil unless the change has chosen another key at a forged rank, which cannot rise and so would not show that.
    private let formerKey: KeyID?

    /// - Parameters:
    ///   - promotes: Whether the successor that this body has may become the primary now.
    ///   - earlier: A try that was written and then overtaken. The change is made again only if it was lost.
    init(
        _ change: KeyringContents.Change<Output>, to stored: KeyringContents, known: KeyringContents,
        admission: Admission, promotes: (KeyringBody) -> Bool, after earlier: KeyringSave?
    ) throws {
        var next = stored
        var output: Output?
        let needsRepair = !stored.body.covers(known.body)
        if needsRepair {
            next = known
            do {
                try next.repair(from: stored, admission: admission)
            } catch let halt as SealwaxError where halt.code == .noMatchingSlot {
                // The change may be the revocation that ends this dispute.
                next = known
                output = try change(&next)
                try next.repair(from: stored, admission: admission)
            }
        }
        repair = needsRepair ? CombineReport(before: stored.body, others: [known.body], after: next.body) : nil
        if promotes(next.body) { next.promoteSuccessor() }
        let (before, settings, chosen) = (next.body.keysByID, next.body.settings, next.body.chosenKey)
        if let earlier, earlier.isKept(in: next.body) { output = earlier.output }
        self.output = try output ?? change(&next)
        changedKeys = next.body.keys.filter {
            $0.state != before[$0.id]?.state && (!$0.opens || before[$0.id]?.state == .disabled)
        }
        changedSettings = next.body.settings == settings ? nil : next.body.settings
        formerKey = next.body.chosenKey != chosen && next.body.rank == .max ? chosen : nil
        if promotes(next.body) { next.promoteSuccessor() }

        mustWrite = needsRepair || next.body != stored.body
        if mustWrite { try next.save(over: stored.body) }
        self.next = next
    }

    /// For a caller who asked for a repair, whether one was needed or not.
    var report: CombineReport { repair ?? CombineReport(before: next.body, others: [], after: next.body) }

    /// Whether a later save still has this one's change.
    func isKept(in later: KeyringBody) -> Bool {
        let (keys, settings) = (later.keysByID, changedSettings ?? later.settings)
        return later.covers(next.body) && later.chosenKey != formerKey
            && (settings.staleness, settings.messageLimit) == (later.settings.staleness, later.settings.messageLimit)
            && changedKeys.allSatisfy { (keys[$0.id]?.state, keys[$0.id]?.name) == ($0.state, $0.name) }
    }
}

extension KeyringBody {
    /// Whether this has everything that `known` has, or something later in its place. A process follows only such a save.
    ///
    /// Its saver is live under all of our removals, so it is trusted. No list of saves is needed, however long ago
    /// `known` was saved.
    func covers(_ known: KeyringBody) -> Bool {
        let keys = keysByID
        let hasEveryKey = known.keys.allSatisfy { old in
            keys[old.id].map { $0.version > old.version || ($0.version, $0.state) == (old.version, old.state) } ?? false
        }
        return hasEveryKey && history.includes(known.history)
            && (rank >= known.rank || !known.history.isInformed(of: history))
            && (settings.version > known.settings.version || settings == known.settings)
            && Set(checkpoints.map(\.token)).isSuperset(of: known.checkpoints.map(\.token))
    }

    /// Raises the versions of what differs from the stored save, so that a process which has that one follows this.
    mutating func overtake(_ stored: KeyringBody) {
        let theirs = stored.keysByID
        for (index, key) in keys.enumerated() {
            // A forged version must not use up the numbers that later changes need.
            guard let twin = theirs[key.id], twin.version >> 32 <= key.version >> 32 else { continue }
            keys[index].version = max(key.version, key.state == twin.state ? twin.version : twin.version.next)
        }
        if settings != stored.settings { settings.version = max(settings.version, stored.settings.version).next }
    }
}

extension KeyringContents {
    /// Whether a key service, a root or a custodian must let this process in again, to repair what is stored.
    func mustJoinAgain(toRepair stored: KeyringContents) -> Bool {
        !body.history.hasRemovals(of: stored.body.history) && mustJoinAgain(through: stored)
    }

    /// Takes in a stored save that cannot be followed. Its keys are kept whoever made it, since data may need them.
    fileprivate mutating func repair(from stored: KeyringContents, admission: Admission) throws {
        let (history, claim) = (body.history, stored.body.claim)
        let isTrusted = history.trusts(claim)
        let joins = (admission.pair != nil || admission.replacement != nil) && mustJoinAgain(toRepair: stored)
        if joins {
            // Processes that moved one slot before and after a restore would otherwise fight.
            try joinAgain(through: stored, evenIfRemoved: admission.replacement != nil)
            body.takeKeys(stored.body.keys, reviving: true, at: now)
        } else if isTrusted {
            let survivors = history.survivors(with: claim.history)
            guard let way = [self, stored].first(where: { survivors.contains($0.slot) }) else {
                throw history.halt(by: claim, as: slot)
            }
            (slot, pair) = (way.slot, way.pair)
            try unite(with: [stored.body], reviving: true)
        } else {
            guard !history.isInDispute(with: claim, as: slot) else { throw history.halt(by: claim, as: slot) }
            let before = body
            body.takeUntrustedKeys(stored.body.keys, reviving: true, at: now)
            try requireRoom(growingFrom: before)
        }
        if isTrusted {
            let objections = body.settings.objections + stored.body.settings.objections
            if stored.body.settings.version >= body.settings.version { body.settings = stored.body.settings }
            for objection in objections { hear(objection) }
        }
        // A slot that was put back may be under a key that its root has lost.
        if let new = admission.replacement,
            let old = body.slots.first(where: { $0.id == (joins ? stored.slot : slot) }),
            old.slot.kind == new.slot.kind, joins || old.slot.sealingKeyID != new.slot.sealingKeyID
        {
            try add(new, replacing: [old.id], asOwn: true, rotating: joins)
        }
        // The stored primary may be one that a thief knows, so this rotation cannot wait.
        promoteSuccessor()
    }
}
