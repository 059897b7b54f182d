import Foundation

@testable import Sealwax

// What the users do to the keyring, through the public calls.
extension World {
    /// Once it has returned, something stored must have shown its effect, and it must have happened only once.
    @discardableResult
    private func change(
        _ title: String, _ aim: Call.Aim = .change, by process: Process, refusals: [SealwaxError.Code] = [],
        when refusal: @escaping (Save) -> SealwaxError.Code? = { _ in nil }, effect: (Save) -> Bool,
        body: () async throws -> Void
    ) async throws -> Call {
        let call = begin(aim, by: process)
        (call.refusal, call.refusalsAfterRepair) = (refusal, refusals)
        record("\(process) begins to \(title)")
        try await perform(call, body)
        record("\(process) has finished")
        require(call.met.contains(where: effect) || process.place.has(since: call.began, effect), else: .lostSave)
        // If a restore takes away a save whose answer was lost, it is rightly made again.
        require(call.growths <= 1 || process.place.hasGoneBack, else: .doubleSave)
        return call
    }

    func newKey() -> SecretKey { SecretKey(filledBy: clock.fill) }

    func newWay(kind: String, isThiefs: Bool = false) -> Way {
        secretCount += 1
        return Way(slotKind: kind, number: secretCount, isThiefs: isThiefs)
    }

    // MARK: Keys

    func changeKeys(_ process: Process, _ ring: any Ring) async throws {
        guard let known = observe(process) else { return }
        func any(_ states: KeyringFile.KeyState...) -> KeyID? {
            pick(known.keys.filter { states.contains($0.state) })?.id
        }
        switch (int(below: 14), any(.openOnly, .named), any(.disabled)) {
        case (0..<3, let key?, _): try await retire(key, by: process, ring)
        case (3, let key?, _): try await promote(key, by: process, ring)
        case (4, _, let key?):
            try await change(
                "enable \(key.short)", by: process, refusals: [.keyDestroyed],
                when: { $0[key]?.isWhole == false ? .keyDestroyed : nil }, effect: { $0[key]?.isInUse == true },
                body: { try await ring.enable(key) })
            note(.enabled)
        case (5..<7, _, let key?): try await destroy(key, after: pick([0, 2 * staleness, nil])!, by: process, ring)
        case (7, _, _):
            let key = newKey()
            try await change(
                "add a key", by: process, when: { $0[key.id]?.retirement }, effect: { $0[key.id] != nil },
                body: { _ = try await ring.addKey(key) })
        case (8..<10, _, _): try await useNamedKey(known, by: process, ring)
        case (10, _, _):
            // Processes find a key due at about the same time.
            for process in [process, pick(processes.filter(\.isRunning))!] {
                guard let ring = process.ring else { continue }
                user(process) { [self] in
                    let call = try await change(
                        "share a rotation", by: process, effect: { _ in true },
                        body: {
                            _ = try await ring.rotate(ifPrimaryIs: known.primary)
                        })
                    note(.successorShared, if: call.growths == 0 && now > call.began + staleness / 2)
                }
            }
        default:
            try await rotate(known, by: process, ring)
        }
    }

    private func rotate(_ known: Save, by process: Process, _ ring: any Ring) async throws {
        // Another process that loads just before a store's promotion knows the new key only as one that waits.
        let other = pick(processes.filter(\.isRunning))!
        if kind == .store, let ring = other.ring {
            user(other) { [self] in
                await sleep(0.9 * staleness)
                try await perform(begin(.request, by: other)) { _ = try await ring.keyringForRequest() }
            }
        }
        try await cancellingNowAndThen(process) { [self] in
            try await change(
                "rotate", by: process, effect: { $0.keys.contains { known[$0.id] == nil } },
                body: {
                    _ = try await ring.rotate()
                })
        }
        note(.rotated)
        try await serve(process, ring)
        if other.isRunning, let ring = other.ring { user(other) { try await self.serve(other, ring) } }
        if percent(50) { try await retire(known.primary, by: process, ring) }
    }

    /// A store's rotation waits, so its task may be cancelled half way.
    private func cancellingNowAndThen(_ process: Process, _ work: @escaping @Sendable () async throws -> Void)
        async throws
    {
        guard kind == .store, !isSettling, percent(25) else { return try await work() }
        let task = clock.task(work)
        await sleep(seconds(upTo: staleness))
        record("\(process) cancels")
        task.cancel()
        note(.rotationCancelled, if: process.place.save?.successor != nil)
        try await task.value
    }

    private func promote(_ key: KeyID, by process: Process, _ ring: any Ring) async throws {
        // A promotion whose answer is lost may count as overtaken by one that was made meanwhile.
        let before = process.save!.chosenKey
        try await change(
            "promote \(key.short)", by: process, refusals: [.keyDisabled, .keyDestroyed, .invalidArgument],
            when: { save in
                guard let key = save[key] else { return nil }
                return key.retirement ?? (key.isExposed || !key.opens ? .invalidArgument : nil)
            }, effect: { $0.chosenKey == key || (kind == .store && $0.chosenKey != before) },
            body: { try await ring.promote(key) })
    }

    /// Disables a key, and tries to destroy it just before its wait is over and just after.
    private func retire(_ key: KeyID, by process: Process, _ ring: any Ring) async throws {
        try await change(
            "disable \(key.short)", .disable(key), by: process, refusals: [.keyDestroyed, .invalidArgument],
            when: {
                $0[key]?.isWhole == false
                    ? .keyDestroyed : $0.primary == key || $0.successor?.key == key ? .invalidArgument : nil
            }, effect: { $0[key]?.state == .disabled },
            body: { try await ring.disable(key) })
        let wait = pick([0, 0, 2 * staleness, nil])!
        let least = max(wait ?? 0, staleness)
        for delay in [least - seconds(upTo: staleness), least + 1] where percent(50) {
            user(process) { [self] in
                await sleep(delay)
                try await destroy(key, after: wait, by: process, ring)
            }
        }
    }

    /// With no wait it takes the default, which is a week.
    private func destroy(_ key: KeyID, after wait: Double?, by process: Process, _ ring: any Ring) async throws {
        let (least, began) = (max(wait ?? 7 * 86_400, staleness), clock.unixTime)
        try await change(
            "destroy \(key.short) after \(least)", .destroy(key, wait: least), by: process, refusals: [.keyInUse],
            when: { $0[key]?.disabledSince.map { $0 + 1 + least <= began } == true ? nil : .keyInUse },
            effect: { $0[key]?.isWhole == false },
            body: {
                if let wait {
                    try await ring.destroy(key, ifDisabledFor: wait)
                } else {
                    try await ring.destroyByDefault(key)
                }
            })
    }

    private func useNamedKey(_ known: Save, by process: Process, _ ring: any Ring) async throws {
        func named(in save: Save) -> Save.Key? { save.keys.first { $0.name == "index" } }
        guard named(in: known) == nil || percent(20) else {
            let call = begin(.request, by: process)
            call.refusal = { named(in: $0)?.isInUse == false ? .keyDisabled : nil }
            let key = try await perform(call) { try await ring.key(named: "index") }?.id
            note(.namedKeyRead, if: key != nil)
            let saves = call.met + [call.known, process.save].compactMap(\.self)
            return require(saves.contains { named(in: $0)?.id == key }, else: .wrongName)
        }
        let key = newKey()
        // While the answer to its save is held up, another user may retire the key.
        try await change(
            "name \(key.id.short)", by: process, refusals: [.invalidArgument],
            when: { $0[key.id]?.retirement ?? named(in: $0).flatMap { $0.id == key.id ? nil : .invalidArgument } },
            effect: { named(in: $0)?.id == key.id },
            body: { try await ring.store(key, named: "index") })
        note(.named)
        if let save = process.save, percent(50) { try await useNamedKey(save, by: process, ring) }
    }

    // MARK: Slots

    /// Mostly it removes the thief, if he has a slot. Otherwise it sets or removes another.
    func changeSlots(_ process: Process, _ ring: any Ring) async throws {
        guard let known = observe(process), let own = process.way else { return }
        let stolen = percent(75) ? pick(known.members.filter(\.way.isThiefs)) : nil
        if percent(stolen == nil ? 5 : 25), !own.isThiefs { return try await revoke(by: process, ring) }
        let (name, rotates) = (stolen?.name ?? (percent(60) ? "device" : "spare"), percent(75))
        let exists = known.members.contains { $0.name == name }
        let (removes, way) = (name != "device" && exists, newWay(kind: name == "device" ? setup.deviceKind : name))
        try await cancellingNowAndThen(process) { [self] in
            let call = try await change(
                "\(removes ? "remove" : "set") \(name)\(rotates ? "" : " with no rotation")",
                .endSlot(name, rotates: rotates), by: process, refusals: removes ? [.invalidArgument] : [],
                when: { save in
                    let ways = save.members.filter { $0.name == name }.map(\.way)
                    return removes && (ways.isEmpty || ways.contains(process.way ?? own)) ? .invalidArgument : nil
                }, effect: { save in removes ? !save.members.contains { $0.name == name } : save.ways.contains(way) },
                body: {
                    switch (removes, rotates) {
                    case (true, true): try await ring.removeSlotByDefault(name)
                    case (true, false): try await ring.removeSlot(name, rotating: false)
                    case (false, true): try await ring.setSlotByDefault(name, custodian: way)
                    case (false, false): try await ring.setSlot(name, custodian: way, rotating: false)
                    }
                })
            checkRotation(in: call)
        }
        note(removes ? .slotRemoved : .slotReplaced, if: exists)
        note(.removedWithoutRotation, if: exists && !rotates)
        if percent(40) { try await serve(process, ring) }
        if stolen != nil, percent(40) { try await forge(against: process, ring) }
    }

    /// The user recognises every slot that is not the thief's.
    func revoke(by process: Process, _ ring: any Ring) async throws {
        guard let known = observe(process) else { return }
        let honest = ring.slots.filter { slot in known.members.contains { $0.id == slot.id && !$0.way.isThiefs } }
        // A recovery slot that was set since the user looked goes too.
        if !known.ways.contains(.paper) { truth.mayThiefRemoveSlots = true }
        let call = try await change(
            "revoke", .revoke, by: process, effect: { _ in true },
            body: {
                _ = try await ring.revoke(allExcept: honest)
            })
        require(call.written.contains { $0.ways.count(where: \.isThiefs) <= 1 }, else: .lostSave)
        checkRotation(in: call)
        note(.revoked)
    }

    /// A call that shuts the thief out returns only once a key that he lacks is the primary.
    private func checkRotation(in call: Call) {
        // If its save is overwritten before the process takes it up, the removal is made again on what is there.
        guard call.hasShutOut, call.process.lockedAt < call.began, let save = call.process.save,
            save.knowledge.hasRotated
        else { return }
        learn(Knowledge(isSecret: true), in: save)
    }

    func erase(_ process: Process, _ ring: StoredKeyring) async throws {
        record("\(process) begins to erase")
        try await perform(begin(.change, by: process)) { try await ring.erase() }
        truth.hasEraseReturned = true
    }

    // MARK: Copies

    /// A secret that the users have, and that opens this save.
    func way(into save: Save) -> Way? { save.honestWays.contains(.paper) ? .paper : save.honestWays.last }

    /// Repairs the process's place, or combines the other device's copy or any other.
    func mend(_ process: Process, _ ring: any Ring) async throws {
        guard let stored = process.place.save, stored.follows(process.save!), stored.ways.contains(process.way!) else {
            return try await repair(by: process, ring, using: process.place.save.flatMap(way))
        }
        var copy = percent(70) ? places.first { $0 !== process.place }?.save : nil
        copy = try copy ?? (percent(50) ? copyFromElsewhere(of: stored) : pick(saves))
        guard let copy else { return }
        try await combine(copy, by: process, ring, using: percent(50) ? way(into: copy) : nil)
        if percent(50) { try await serve(process, ring) }
        if let other = pick(processes.filter(\.isRunning)), let ring = other.ring, kind == .store {
            user(other) { try await self.serve(other, ring) }
        }
    }

    func repair(by process: Process, _ ring: any Ring, using way: Way?) async throws {
        record("\(process) begins to repair\(way.map { " with \($0.slotKind)" } ?? "")")
        try await perform(begin(.repair, by: process, with: way)) {
            _ = try await ring.repair(using: way)
        }
    }

    func combine(_ copy: Save, by process: Process, _ ring: any Ring, using way: Way?) async throws {
        let before = process.place.history.count
        let call = try await combineOnce(copy, by: process, ring, using: way)
        guard let result = call.met.last else { return require(false, else: .lostSave) }
        for key in copy.wholeKeys where !truth.destroyed.contains(key) {
            require(result[key]?.isWhole == true, else: .lostKey)
        }
        // A store takes the copy's primary only after a wait.
        var knowledge = copy.knowledge
        knowledge.isSecret = false
        learn(knowledge, in: result)
        // If nobody else has written meanwhile, the same again must write nothing.
        let count = process.place.history.count
        guard call.written.last === result, count == before + call.written.count, result.successor == nil, percent(30)
        else {
            return
        }
        let again = try await combineOnce(copy, by: process, ring, using: way)
        require(again.written.isEmpty || process.place.history.count > count + 1, else: .unsettled)
    }

    private func combineOnce(_ copy: Save, by process: Process, _ ring: any Ring, using way: Way?) async throws -> Call
    {
        record("\(process) combines save \(copy.number)\(way.map { " with \($0.slotKind)" } ?? "")")
        let (call, own) = (begin(.change, by: process), process.way!)
        meet(copy, in: process, knowing: call.known)
        if way != nil, copy.isForged { truth.mayThiefRemoveSlots = true }
        call.refusalsAfterRepair = [.noMatchingSlot]
        call.refusal = { ours in
            let ways = way.map { [$0] } ?? [own, process.way!]
            let isShared = ways.allSatisfy {
                copy.ways.contains($0) && (ours.ways.contains($0) || copy.hasRemovals(of: ours))
            }
            return isShared && (ours.trusts(copy) || way != nil) ? nil : .noMatchingSlot
        }
        do {
            let report = try await perform(call) { try await ring.combine(with: copy.bytes, using: way) }
            note(.combineAddedKeys, if: !report.addedKeys.isEmpty)
            return call
        } catch let error as Judged {
            note(.forgeryRefused, if: copy.isForged && error.code == .noMatchingSlot)
            throw error
        }
    }
}
