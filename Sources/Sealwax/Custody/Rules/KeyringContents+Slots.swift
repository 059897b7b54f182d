import SealwaxFoundation

// The rules for a user's changes to the slots. Each is signed by the slot that the process unlocked with.
extension KeyringContents {
    /// With no word on `rotating`, it rotates if a slot is replaced, unless that only moves within one root.
    mutating func set(_ new: NewSlot, rotating: Bool?) throws {
        let old = members(named: new.slot.name)
        if old.count == 1, old[0].addition.publicKey == new.pair.publicKey, old[0].record.slot.data == new.slot.data {
            if rotating == true { rotate() }
            return
        }
        let isMove = old.allSatisfy { $0.record.slot.sealingKeyID.map(new.rootKeys.contains) == true }
        let replaced = Set(old.map(\.record.id))
        try add(new, replacing: replaced, asOwn: replaced.contains(slot), rotating: rotating ?? !isMove)
    }

    /// A process that takes the new slot as its own goes on with it, so that one signs the removal of the old.
    mutating func add(_ new: NewSlot, replacing old: Set<SlotID> = [], asOwn: Bool = false, rotating: Bool = false)
        throws
    {
        let others = body.members.filter { !old.contains($0.record.id) }
        if let twin = others.first(where: { $0.addition.publicKey == new.pair.publicKey }) {
            throw SealwaxError.refusal(
                "That secret already opens the slot \"\(twin.record.slot.name)\". Give each slot its own.")
        }
        guard body[new.secretID]?.key == nil else { throw Self.ownKey }
        try body.requireNoKey(behind: new)
        try new.limits?.checkTotalCost(of: others.map(\.record.slot) + [new.slot])
        let addition = signed(Addition(new.slot, publicKey: new.pair.publicKey, sponsor: slot))
        let record = SlotRecord(id: addition.id, slot: new.slot, knownSince: now, behind: new.behind)
        body.history.additions.append(addition)
        body.slots.insert(record, at: body.slots.firstIndex { old.contains($0.id) } ?? body.slots.count)
        if asOwn { (slot, pair) = (addition.id, new.pair) }
        if !old.isEmpty { return try remove(old, rotating: rotating) }
        try gatherSlots()
        if rotating { rotate() }
    }

    mutating func removeSlot(_ name: String, rotating: Bool) throws {
        let slots = Set(members(named: name).map(\.record.id))
        guard !slots.isEmpty else {
            throw SealwaxError.refusal(
                "The keyring has no slot with that name. Its slots are \(body.slots.map(\.slot.name)).")
        }
        guard !slots.contains(slot) else {
            throw SealwaxError.refusal(
                "That slot unlocked this keyring, and cannot remove itself. Set it to a new secret, or add another slot "
                    + "and unlock with that first.")
        }
        try remove(slots, rotating: rotating)
    }

    /// Removes every other slot, and returns their names. Those that have ended are removed anew, so that a removal of
    /// this device's own ends each dispute with them.
    mutating func revoke(allExcept recognised: Set<SlotID>) throws -> [String] {
        let before = body
        let kept = body.history.live.intersection(recognised.union([slot]))
        let removedBefore = body.history.removals.filter { $0.signer == slot }.flatMap(\.slots)
        try remove(body.history.known.subtracting(kept).subtracting(removedBefore), rotating: true)
        return before.slotNames(missingFrom: body)
    }

    /// It spares the founders, and what those slots are known to have added.
    mutating func remove(_ slots: Set<SlotID>, rotating: Bool, gatheringFrom other: KeyringBody? = nil) throws {
        let spared = body.history.additions.filter { $0.sponsor.map(slots.contains) ?? true }.map(\.id)
        body.history.removals.append(
            signed(Removal(slots: slots, spared: Set(spared), rotates: rotating, signer: slot)))
        try gatherSlots(from: other?.slots ?? [])
        guard rotating else { return }
        for index in body.keys.indices { body.keys[index].isExposed = true }
        body.rank = 0
        rotate()
    }

    /// Makes the slots those that are live in the history. Slots with one name get suffixes, the same in every copy.
    mutating func gatherSlots(from others: [SlotRecord] = []) throws {
        var missing = body.history.live
        let advice = "Nothing was changed. Remove one first."
        try SealwaxError.check("The count of slots", missing.count, atMost: Slot.maximumCount, advice: advice)
        let arrivals = others.map { SlotRecord(id: $0.id, slot: $0.slot, knownSince: now, behind: $0.behind) }
        body.slots = (body.slots + arrivals).filter { missing.remove($0.id) != nil }
        let order = body.members.map(\.addition).enumerated().sorted {
            ($0.element.publicKey + $0.element.id).lexicographicallyPrecedes($1.element.publicKey + $1.element.id)
        }
        var names: Set<String> = []
        let firsts = order.filter { names.insert($0.element.name).inserted }.map(\.offset)
        for (index, addition) in order {
            // A hash, since a name is stored outside the body and a public key must not be.
            body.slots[index].slot.name =
                firsts.contains(index)
                ? addition.name : names.claim(addition.name, orAdd: addition.publicKey.digest.hexDigits)
        }
    }

    func requireNoSlot(openedBy keys: [SecretKey]) throws {
        let publicKeys = Set(body.members.map(\.addition.publicKey))
        guard keys.contains(where: { publicKeys.contains(SlotKeyPair(secret: $0, fileID: document.fileID).publicKey) })
        else { return }
        throw Self.ownKey
    }

    /// A name stands for every slot that was set with it.
    func members(named name: String) -> [(record: SlotRecord, addition: Signed<Addition>)] {
        body.members.filter { $0.record.slot.name == name || $0.addition.name == name }
    }

    private static var ownKey: SealwaxError {
        .refusal("A key cannot both open a slot and be kept in its keyring. Generate a separate key for the slot.")
    }
}
