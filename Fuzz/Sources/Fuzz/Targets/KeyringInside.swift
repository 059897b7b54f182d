import Foundation

@testable import Sealwax

/// What lies behind a keyring's encryption and signatures, where only a present or a former holder could put it.
///
/// The first byte chooses our own copy, and the second the rule that meets the other. `Forger` makes that from the rest.
struct KeyringInside: FuzzTarget {
    /// Each costs a save or two, so an input has only one, and coverage decides which get the time.
    private enum Rule: UInt8, CaseIterable {
        case use, combine, repair
        // With the recovery code.
        case repairThroughCode, repairWithNewSlot, combineThroughCode, importKeys, join, joinAgain
    }

    let seeds: [Data]
    private let forger: Forger

    private var household: Household { forger.household }

    init() throws {
        let forger = try Forger()
        self.forger = forger
        let copies: [Data] = try forger.seeds()
        seeds = Rule.allCases.flatMap { rule in copies.flatMap { [[0, rule.rawValue] + $0, [2, rule.rawValue] + $0] } }
        let opened: [KeyringBody] = try copies.compactMap { forger.household.body(in: try forger.copy(from: $0)) }
        require(opened.count > copies.count * 3 / 4, "the seeds get past the signatures")
        require(opened.contains { $0.saver == nil }, "the seeds have format 1")
    }

    func check(_ input: Data) throws {
        var choices = Choices(input)
        let ours: KeyringContents = household.laptopsCopy(&choices)
        let rule: Rule = choices.one(of: Rule.allCases)
        let bytes: Data = try forger.copy(from: choices.rest)
        guard let document = try attempt({ try KeyringDocument(bytes, path: "fuzz") }) else { return }
        func unlock(as holder: Household.Holder) throws -> KeyringContents? {
            try attempt { try KeyringContents(unlocking: document, with: holder.custodian, in: ours.environment) }
        }
        func stored() throws -> KeyringContents? { try attempt { try ours.open(document, with: [ours.pair]) } ?? nil }

        switch rule {
        case .use:
            let unlocked: KeyringContents? = try unlock(as: household.laptop)
            if let stored = try stored() {
                require(stored.body == unlocked?.body, "a signature that is spared would have held")
            }
            if let first = try unlocked ?? unlock(as: household.code) { try checkUsing(first) }
        case .combine:
            try checkCombining(bytes, into: ours, opened: stored)
        case .repair:
            if let stored = try stored() { try checkRepairing(stored, known: ours, admission: Admission()) }
        case .repairThroughCode, .repairWithNewSlot:
            guard let other = try unlock(as: household.code), other.body.history.isRelated(to: ours.body.history),
                !other.body.covers(ours.body)
            else { return }
            let admission: Admission =
                rule == .repairThroughCode
                ? Admission(pair: other.pair) : Admission(replacement: household.holders[5].new)
            try checkRepairing(other, known: ours, admission: admission)
        case .combineThroughCode:
            guard let change = try attempt({ try ours.combining(bytes, using: household.code.custodian) }) else {
                return
            }
            if let save = try save(ours, change) { requireKeys(of: ours.body, in: save.next.body) }
        case .importKeys:
            if let other = try unlock(as: household.code) { try checkImporting(other, into: ours) }
        case .join, .joinAgain:
            if let other = try unlock(as: household.code) { try checkJoining(other, from: rule == .join ? nil : ours) }
        }
    }

    /// A process with no copy of its own believes this one.
    private func checkUsing(_ first: KeyringContents) throws {
        require(
            first.body.keys.allSatisfy { $0.key?.id == ($0.state == .destroyed ? nil : $0.id) }, "keys match their IDs")
        require(first.body.keySet.entries[first.body.primary] != nil, "the primary can be used")
        _ = (KeyringFile.SlotInfo.all(in: first.body), first.body.refusal(as: first.slot))
        let changed = try save(first) { contents in
            for key in contents.body.keys.map(\.id) {
                _ = try attempt { try contents.destroy(key, after: 1, staleness: 1) }
                _ = try attempt { try contents.promote(key) }
            }
            let checkpoint: String = contents.body.addCheckpoint()
            _ = try contents.revoke(allExcept: [])
            try contents.body.require(checkpoint: checkpoint, path: "fuzz")
        }
        require(changed?.next.body.slots.map(\.id) == [first.slot], "nothing keeps out a revocation")
        require(changed.map { first.body[$0.next.body.primary] == nil } == true, "a revocation brings a new primary")
    }

    private func checkCombining(_ bytes: Data, into ours: KeyringContents, opened: () throws -> KeyringContents?) throws
    {
        guard let change = try attempt({ try ours.combining(bytes, using: nil) }), let once = try save(ours, change)
        else {
            return
        }
        let body: KeyringBody = once.next.body
        requireKeys(of: ours.body, in: body)
        require(body.history.includes(ours.body.history), "a history only grows")
        // No new key outranks a forged rank at the maximum, so that can take several rotations to settle.
        require(try body.rank == .max || save(once.next, change)?.mustWrite != true, "combining twice writes once")
        guard let opened = try opened(), ours.body.history.trusts(opened.body.claim) else {
            require(body.history == ours.body.history && body.keys == ours.body.keys, "an untrusted copy gives nothing")
            return
        }
        if body.primary != ours.body.primary, !opened.body.history.isInformed(of: ours.body.history) {
            require(opened.body[body.primary] == nil, "no key seals that a removed slot may know")
        }
    }

    private func checkRepairing(_ stored: KeyringContents, known: KeyringContents, admission: Admission) throws {
        guard let next = try save(stored, known: known, admission: admission, { _ in })?.next.body else { return }
        if stored.body.covers(known.body) {
            require(known.body.history.trusts(stored.body.claim), "only a trusted save is followed")
            require(known.body.keys.allSatisfy { next[$0.id] != nil }, "a save that is followed lists every key")
            return
        }
        requireKeys(of: known.body, in: next)
        require(next.heldKeys.isSuperset(of: stored.body.heldKeys), "a repair keeps the stored keys")
        if admission.pair == nil, admission.replacement == nil, !known.body.history.trusts(stored.body.claim) {
            require(next.history == known.body.history, "an untrusted save changes no slot")
            require(next.primary == known.body.primary, "an untrusted save changes no primary")
        }
    }

    private func checkImporting(_ other: KeyringContents, into ours: KeyringContents) throws {
        guard let next = try save(ours, { try $0.importKeys(from: other) })?.next.body else { return }
        requireKeys(of: ours.body, in: next)
        require(next.history == ours.body.history && next.primary == ours.body.primary, "an import brings only keys")
    }

    /// As a new device, or as one that has a file.
    private func checkJoining(_ other: KeyringContents, from old: KeyringContents?) throws {
        let joined: KeyringContents? = try attempt {
            var joined = try KeyringContents(agreeing: [other], beside: [], first: other)
            try joined.admit(household.holders[5].new, from: old, replacing: old?.slot)
            joined.promoteSuccessor()
            try joined.save(over: old?.body)
            return joined
        }
        guard let joined else { return }
        try requireOpens(joined)
        requireKeys(of: (old ?? other).body, in: joined.body)
    }

    /// Nil if it is refused.
    private func save<Output: Sendable>(
        _ stored: KeyringContents, known: KeyringContents? = nil, admission: Admission = Admission(),
        _ change: KeyringContents.Change<Output>
    ) throws -> KeyringSave<Output>? {
        let save = try attempt {
            try KeyringSave(
                change, to: stored, known: known ?? stored, admission: admission, promotes: { _ in true }, after: nil)
        }
        if let save, save.mustWrite { try requireOpens(save.next) }
        return save
    }

    private func requireOpens(_ saved: KeyringContents) throws {
        let document = try KeyringDocument(saved.export(), path: "saved")
        let body: KeyringBody? = try document.open(document.slots, with: saved.pair, known: household.history)
        require(body == saved.body, "what is saved opens again")
    }

    private func requireKeys(of old: KeyringBody, in new: KeyringBody) {
        require(new.heldKeys.isSuperset(of: old.heldKeys), "no key is lost")
        require(old.keys.allSatisfy { !$0.opens || new[$0.id]?.opens == true }, "what opened still opens")
    }
}
