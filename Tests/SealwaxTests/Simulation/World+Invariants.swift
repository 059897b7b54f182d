import Foundation

@testable import Sealwax

// An envelope may be lost in three ways, and no other:
// - Its key is destroyed, by a user after its wait or by the thief where he is still a member, or the keyring is erased.
// - Something other than a save takes its key from what is stored, and no process that has the key lives to look again.
//   A process that sealed looks by itself: a store's within a staleness, and a file's at the latest when it is released.
// - The thief, where he is still a member, removes every slot but his own, and no process that has the key is left.
extension World {
    enum Violation {
        /// A key is gone from a place or a process, or is no longer in use or named, and no user retired it.
        case lostKey
        /// A process that sealed did not put its key back.
        case keyNotPutBack
        /// A change was reported as done or taken up, though it was not stored or not yet flushed.
        case lostSave
        case doubleSave
        /// A key was used, although what is stored had not allowed that for longer than the staleness.
        case lateUse
        case earlyDestroy
        /// A process with fresh keys met an envelope whose key it did not know.
        case unknownKey
        case wrongName
        case slotCameBack
        case lostRecoverySlot
        /// The thief has a key that seals where his removal, with a rotation, is known.
        case leak
        case lockUndone
        case limitPassed
        /// A process's requests made more than 20 calls for one record in a tenth of a second, with no freeze behind it.
        case storm
        case unprovokedError(String)
        /// With all well again and every error's advice followed, the processes or the copies did not come to agree.
        case unsettled
    }

    /// What users have done on the way to a save. It is kept apart from the keyring's own history, which it checks.
    struct Knowledge {
        var removed: Set<Way> = []
        /// The thief's last slot has been removed.
        var isThiefOut = false
        /// A slot has been removed with a rotation, with that or since.
        var hasRotated = false
        /// That rotation has finished.
        var isSecret = false
    }

    /// What users have chosen and what the thief has seen, across all copies.
    struct Truth {
        var disabled: Set<KeyID> = []
        var destroyed: Set<KeyID> = []
        /// The keys that a place had until something other than a save replaced it.
        var takenAway: Set<KeyID> = []
        var stolen: Set<KeyID> = []
        var secret: Set<KeyID> = []
        /// The keys of a change that looked like a thief's, since its slot was being removed elsewhere.
        var distrusted: Set<KeyID> = []
        /// The primaries of the thief's forgeries that a process met before it had heard of his removal.
        var planted: Set<KeyID> = []
        var messages: [KeyID: UInt64] = [:]
        /// The messages that a failover made the store forget, which no process can know of.
        var forgotten: [KeyID: UInt64] = [:]
        var mayThiefRemoveSlots = false
        var hasEraseReturned = false
    }

    // MARK: The thief

    /// He reads every save that has a slot of his.
    @discardableResult
    func register(_ save: Save) -> Save {
        saves.append(save)
        if save.hasThief { truth.stolen.formUnion(save.wholeKeys) }
        require(truth.secret.intersection(truth.stolen).isSubset(of: truth.distrusted), else: .leak)
        return save
    }

    private func keepSecret(_ key: KeyID) {
        truth.secret.insert(key)
        require(!truth.stolen.contains(key) || truth.distrusted.contains(key), else: .leak)
    }

    /// Excuses what no rule can change, for a process that is about to be given this save.
    func meet(_ save: Save, in process: Process, knowing known: Save?) {
        guard save.isForged else {
            if [known, process.save].contains(where: { $0?.trusts(save) == false }) {
                truth.distrusted.formUnion(save.wholeKeys)
            }
            return
        }
        guard known?.knowledge.isThiefOut == true else {
            // Where nobody has heard of his removal, he is a member like any other.
            truth.disabled.formUnion(save.keys.filter { !$0.isInUse }.map(\.id))
            truth.destroyed.formUnion(save.keys.filter { !$0.isWhole }.map(\.id))
            truth.planted.insert(save.primary)
            truth.mayThiefRemoveSlots = true
            return
        }
        // A key service that opens his forgery sides with it, and so does a user who joins again from it.
        if process.usesService || process.call?.way != nil { truth.mayThiefRemoveSlots = true }
        note(.recoverySlotAttacked, if: !truth.mayThiefRemoveSlots && !save.ways.contains(.paper))
    }

    /// This save comes after those removals, so it must respect them.
    func learn(_ knowledge: Knowledge, in save: Save) {
        save.knowledge.removed.formUnion(knowledge.removed)
        if knowledge.isThiefOut { save.knowledge.isThiefOut = true }
        if knowledge.hasRotated { save.knowledge.hasRotated = true }
        if knowledge.isSecret || (save.knowledge.hasRotated && save.successor == nil) { save.knowledge.isSecret = true }
        require(save.knowledge.removed.isDisjoint(with: save.ways), else: .slotCameBack)
        require(!save.knowledge.isThiefOut || !save.hasThief, else: .slotCameBack)
        if save.knowledge.hasRotated { keepSecret(save.chosenKey) }
        // A process unlocks a forgery and then learns of the removal. Until its rotation ends, the others cannot tell its
        // save from one in which an honest slot is being removed, and they follow it.
        let isLeavingPlantedKey = save.successor != nil && truth.planted.contains(save.primary)
        if save.knowledge.isSecret, !isLeavingPlantedKey { keepSecret(save.primary) }
    }

    // MARK: Saves

    func write(_ bytes: Data, over stored: Save?, by process: Process, for call: Call?) {
        let place = process.place
        require(!place.isErased, else: .lateUse)
        guard !ErasedRecord.matches(bytes) else {
            place.isErased = true
            place.history.append((now, nil))
            return note(.erased)
        }
        let known = saves.last { $0.bytes == bytes }
        guard let save = known ?? (try? Save(bytes, number: saves.count, after: stored ?? saves[0])) else {
            return require(false, else: .lostSave)
        }
        record("\(process) writes \(save) over \(stored?.number ?? -1)")
        note(known == nil ? .saved : .putBack)
        // Only a user's repair fills an empty place, with a save that the process had.
        require(stored == nil ? known != nil && call?.aim == .repair : known == nil, else: .doubleSave)
        if let stored, known == nil {
            save.isFlushed = kind == .store
            register(save)
            checkKeys(from: stored, to: save, for: call)
            checkSlots(from: stored, to: save, by: process, for: call)
        }
        place.history.append((now, save))
        call?.written.append(save)
        call?.met.append(save)
    }

    private func checkKeys(from stored: Save, to save: Save, for call: Call?) {
        save.waitBegan = stored.waitBegan.filter { save[$0.key]?.state == .disabled }
        // A repair comes before the change, so the key need not be in what was stored.
        if case .disable(let key) = call?.aim { truth.disabled.insert(key) }
        if case .destroy(let key, _) = call?.aim, save[key]?.isWhole == false { truth.destroyed.insert(key) }
        for old in stored.keys where old.isWhole {
            guard let new = save[old.id] else { return require(false, else: .lostKey) }
            if let call, call.aim == .disable(old.id), old.isInUse, new.state == .disabled {
                save.waitBegan[old.id] = call.began
                note(.disabled)
            } else if case .destroy(old.id, let wait) = call?.aim, !new.isWhole {
                let began = stored.waitBegan[old.id] ?? -.infinity
                require(!old.isInUse && now >= began + max(wait, staleness), else: .earlyDestroy)
                note(.destroyed)
                note(.destroyedKeyHadSealed, if: envelopes.contains { $0.key == old.id })
            } else {
                require(new.isAsUsable(as: old), else: .lostKey)
                // Only a repair finds a name taken, and it then adds a suffix.
                require(new.name == old.name || call?.hasMetOlderSave != false, else: .wrongName)
            }
        }
        let names = save.keys.compactMap(\.name)
        require(Set(names).count == names.count && Set(save.slotNames).count == save.members.count, else: .wrongName)
        if save.keys.count > stored.keys.count || save.ways != stored.ways { call?.growths += 1 }
        note(.rotationFinishedByAnother, if: stored.successor?.key == save.primary && call?.aim == .request)
    }

    private func checkSlots(from stored: Save, to save: Save, by process: Process, for call: Call?) {
        let known = call?.known
        require(save.ways.contains(.paper) || truth.mayThiefRemoveSlots, else: .lostRecoverySlot)
        note(.forgeryRepaired, if: stored.isForged && known?.knowledge.isThiefOut == true)
        if [known, process.save].allSatisfy({ $0?.trusts(stored) != false }) { learn(stored.knowledge, in: save) }
        guard let call, let known else { return }
        learn(known.knowledge, in: save)
        guard call.written.isEmpty else { return }
        let members = stored.members.filter { known.ways.contains($0.way) }
        var (ended, knowledge, rotates) = ([Way](), Knowledge(), true)
        switch call.aim {
        case .endSlot(let name, let isRotating):
            (ended, rotates) = (members.filter { $0.name == name }.map(\.way), isRotating)
        case .revoke: ended = members.map(\.way).filter { !save.ways.contains($0) }
        default: return
        }
        // Until he is out, the thief can set any secret of his own again.
        knowledge.removed = Set(ended.filter { !$0.isThiefs && $0 != .paper })
        knowledge.isThiefOut = !save.hasThief && ended.contains(where: \.isThiefs)
        knowledge.hasRotated = rotates && !ended.isEmpty && (knowledge.isThiefOut || save.knowledge.isThiefOut)
        call.hasShutOut = knowledge.hasRotated
        note(.thiefShutOut, if: knowledge.isThiefOut)
        learn(knowledge, in: save)
    }

    // MARK: Processes

    /// Checks the step from the save that a process had to the one that it has now. Nil if it has none at hand.
    @discardableResult
    func observe(_ process: Process) -> Save? {
        guard process.isAlive, let (bytes, slot) = process.ring?.standing else { return nil }
        require(!process.isLocked || process.unlockBegan > process.lockedAt, else: .lockUndone)
        guard let save = saves.last(where: { $0.bytes == bytes }) else {
            require(false, else: .lostSave)
            return nil
        }
        process.way = save.members.first { $0.id == slot }?.way
        guard save !== process.save else { return save }
        record("\(process) has save \(save.number) as \(slot.prefix(4))")
        require(save.isFlushed, else: .lostSave)
        if let old = process.save {
            require(old.keys.allSatisfy { survives($0, in: save) }, else: .lostKey)
            learn(old.knowledge, in: save)
        }
        process.save = save
        return save
    }

    private func survives(_ old: Save.Key, in save: Save) -> Bool {
        guard old.isWhole, !truth.destroyed.contains(old.id) else { return true }
        guard let new = save[old.id] else { return false }
        return new.isAsUsable(as: old) || (new.isWhole && truth.disabled.contains(old.id))
    }

    /// A call has used a key, which what was stored must have allowed at some moment since `time`.
    func checkUse(by process: Process, since time: Double, line: Int = #line, _ wasAllowed: (Save) -> Bool) {
        let isAllowed = process.place.has(since: time, wasAllowed) && !truth.hasEraseReturned
        require(isAllowed, else: .lateUse, file: "World+Users.swift", line: line)
        note(.servedDuringOutage, if: now < process.place.awayUntil)
    }

    /// `call` is the one that chose the key.
    func checkSeal(under key: KeyID, in call: Call) {
        let (process, known) = (call.process, call.known!)
        // A rotation that was cut short is due after two waits, and nobody may put it off for longer than a third.
        let isOverdue = known.successor.map { clock.unixTime - (now - call.began) > $0.since + 3 * staleness } == true
        if known.knowledge.isSecret || (known.knowledge.hasRotated && isOverdue) {
            keepSecret(key)
            note(.sealedInSecret)
        }
        note(.sealedUnderFormerPrimary, if: process.place.save?.primary != key)
        truth.messages[key, default: Self.spent] += 1
        let limit = Self.limit + truth.forgotten[key, default: 0]
        require(!setup.hasLimit || truth.messages[key]! <= limit, else: .limitPassed)
    }

    /// The process must see to it that its keys are stored by the end of `work`, unless something keeps it from that.
    func expectPutBack(_ keys: [KeyID], by process: Process, during work: () async -> Void) async {
        let (place, began, overwrites) = (process.place, now, process.place.overwrites)
        await work()
        let since = kind == .store ? began - staleness : began
        guard process.isAlive, !place.isErased, place.overwrites == overwrites,
            !process.wasProvoked(.io, .keyringMissing, .noMatchingSlot, since: since)
        else { return }
        for key in keys where !truth.destroyed.contains(key) {
            require(place.has(since: began) { $0[key]?.isWhole == true }, else: .keyNotPutBack)
        }
    }

    func checkCall(to name: String, by process: Process) {
        let now = now
        process.calls[name] = process.calls[name, default: []].filter { $0 > now - 0.1 } + [now]
        // Up to eight loads that began seconds apart go on together after a freeze, and each may have a repair to make.
        let resumed = min(process.resumptions.count { $0 > now - 0.1 }, 8)
        require(isSettling || process.calls[name]!.count <= max(20, 5 * resumed), else: .storm)
    }
}

extension Save.Key {
    fileprivate func isAsUsable(as old: Save.Key) -> Bool {
        isWhole && (opens || !old.opens) && (isInUse || !old.isInUse) && (name != nil || old.name == nil)
    }
}
