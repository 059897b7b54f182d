import Foundation

@testable import Sealwax

// How a history ends. Users have what is stored, their running processes and their own secrets, and no other copy
// but one that halts them.
extension World {
    /// Loads, and does what any error says.
    func followAdvice(_ process: Process, _ ring: any Ring) async throws {
        do {
            try await perform(begin(.request, by: process)) { _ = try await ring.exported(reloading: true) }
        } catch let error as Judged where error.code == .keyringMissing {
            try await repair(by: process, ring, using: nil)
        } catch let error as Judged where error.code == .noMatchingSlot {
            guard let stored = process.place.save else { return }
            if stored.isSavedByThief, process.way.map(stored.ways.contains) == true {
                try await revoke(by: process, ring)
            } else {
                try await repair(by: process, ring, using: way(into: stored))
            }
        }
        guard let save = process.save, save.isHalted else { return }
        // A revocation spares an honest slot, and so leaves its halt. The error says to join again from its copy.
        if let copy = saves.last(where: { !$0.isForged && save.isHalted(byMembersCopy: $0) }) {
            try await combine(copy, by: process, ring, using: way(into: copy))
        } else {
            try await revoke(by: process, ring)
        }
    }

    func settle() async {
        record("all is well again")
        for process in processes where process.isRunning && process.ring?.standing == nil { try? await unlock(process) }
        let running = processes.filter { $0.isRunning && observe($0) != nil }
        let held = Set((running.compactMap(\.save) + places.compactMap(\.save)).flatMap(\.wholeKeys))
        // A locked file whose slot has left what is stored cannot tell a forgery from a removal. Its export is kept.
        var aside: [Save] = []
        for process in processes where process.isRunning && process.ring?.standing == nil {
            guard let save = process.save, !save.honestWays.isEmpty else { continue }
            let export = try? await process.ring?.exported(reloading: false)
            require(export == save.bytes && process.place.save !== save, else: .unsettled)
            aside.append(save)
        }
        do {
            for place in places { try await settle(place, keeping: &aside) }
            try await settleCopies(places.compactMap { followers(at: $0).first })
            try openEverything(in: places.compactMap(\.save) + aside, held: held)
        } catch {
            record("settling ends with \(error)")
            require(false, else: .unsettled)
        }
    }

    private func followers(at place: Place) -> [Process] {
        processes.filter { $0.place === place && $0.isRunning && observe($0) != nil }
    }

    /// Each process takes its turn until a whole round writes nothing.
    private func settle(_ place: Place, keeping aside: inout [Save]) async throws {
        guard !followers(at: place).isEmpty else { return }
        for _ in 0..<6 {
            let count = place.history.count
            var stranded: [Process] = []
            for process in followers(at: place) {
                do {
                    try await followAdvice(process, process.ring!)
                } catch let error as Judged where error.code == .noMatchingSlot && saves.contains(where: \.isForged) {
                    stranded.append(process)
                }
            }
            if place.save?.successor != nil { await sleep(2 * staleness) }
            guard place.history.count == count else { continue }
            if !stranded.isEmpty {
                try await rescue(stranded[0], keeping: &aside)
            } else if place.save?.successor == nil {
                return await checkSettled(place)
            }
        }
        require(false, else: .unsettled)
    }

    /// The thief has left no secret that both opens what is stored and is accepted by this process.
    ///
    /// If another process can go on, this one is exported and stopped. Otherwise what is stored is moved aside.
    private func rescue(_ stranded: Process, keeping aside: inout [Save]) async throws {
        let place = stranded.place
        let follower = followers(at: place).first { $0.save === place.save }
        let copy = follower == nil ? place.save! : stranded.save!
        if follower == nil {
            overwrite(place, with: nil)
            try await repair(by: stranded, stranded.ring!, using: nil)
        } else {
            record("\(stranded) is stopped")
            stranded.isAlive = false
        }
        if await !importKeys(of: copy, by: follower ?? stranded) { aside.append(copy) }
    }

    /// False if the copy must be kept apart.
    private func importKeys(of copy: Save, by process: Process) async -> Bool {
        guard let way = way(into: copy) else { return false }
        record("\(process) imports the keys of save \(copy.number)")
        let call = begin(.change, by: process)
        meet(copy, in: process, knowing: call.known)
        call.refusal = { $0.hasRemovals(of: copy) ? nil : .noMatchingSlot }
        return (try? await perform(call) { try await process.ring!.importKeys(from: copy.bytes, using: way) }) != nil
    }

    private func checkSettled(_ place: Place) async {
        for process in followers(at: place) {
            require(process.save === place.save, else: .unsettled)
            let call = begin(.request, by: process)
            process.provoked = [:]
            _ = try? await perform(call) { try await process.ring!.keyringForRequest().memo() }
        }
    }

    /// Two devices combine each other's copies. They come to agree, unless the thief has removed the recovery slot.
    private func settleCopies(_ pair: [Process]) async throws {
        guard pair.count == 2, pair.allSatisfy({ $0.save!.ways.contains(.paper) }) else { return }
        for round in 0..<4 {
            let count = saves.count
            for (one, other) in zip(pair, pair.reversed()) {
                try await combine(other.place.save!, by: one, one.ring!, using: .paper)
            }
            guard saves.count == count else { continue }
            let (ours, theirs) = (pair[0].place.save!, pair[1].place.save!)
            let slots = [ours, theirs].map { Set(zip($0.members, $0.slotNames).map { $0.id + $1 }) }
            note(.copiesSettled, if: round > 0)
            return require(ours.primary == theirs.primary && slots[0] == slots[1], else: .unsettled)
        }
        require(false, else: .unsettled)
    }

    /// `held` has the keys that were stored, or in a running process, when the trouble ended.
    private func openEverything(in stored: [Save], held: Set<KeyID>) throws {
        let keyrings = try stored.compactMap { save in
            try way(into: save).map { try Keyring(export: save.bytes, with: $0) }
        }
        for (bytes, key) in envelopes where !truth.destroyed.contains(key) {
            let results = keyrings.map { $0.result(bytes) }
            if results.contains("memo") || (results.contains("keyDisabled") && truth.disabled.contains(key)) {
                continue
            }
            record("key \(key.short) is lost: \(results)")
            let isLockedOut = stored.contains { $0[key]?.isWhole == true && $0.honestWays.isEmpty }
            require(isLockedOut || (truth.takenAway.contains(key) && !held.contains(key)), else: .lostKey)
            note(.lostWithItsLastHolder)
        }
    }
}
