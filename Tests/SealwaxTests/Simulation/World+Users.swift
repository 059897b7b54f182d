import Foundation

@testable import Sealwax

// What the users do with their data, through the public calls.
extension World {
    /// A keyring that was kept from an earlier request skips `keyring()`.
    private func request(_ process: Process, _ ring: any Ring) async throws -> (Keyring, isKept: Bool) {
        if let kept = process.keyring, percent(20) { return (kept, true) }
        let call = begin(.request, by: process)
        let keyring = try await perform(call) { try await ring.keyringForRequest() }
        note(.hungCallPassed, if: process.hangs.contains { $0 > call.began })
        process.keyring = keyring
        return (keyring, false)
    }

    private func beginSealing(in process: Process, isKept: Bool) -> Call {
        let call = begin(.request, by: process)
        // Only `keyring()` renews a store's keys, and its lease.
        if kind == .store, isKept || setup.hasLimit { call.refusal = { _ in .keysStale } }
        return call
    }

    /// Opens the newest envelope and another, and seals a few.
    func serve(_ process: Process, _ ring: any Ring) async throws {
        let (keyring, isKept) = try await request(process, ring)
        for envelope in [envelopes.last, pick(envelopes)].compactMap(\.self) {
            try? await open(envelope, with: keyring, in: beginSealing(in: process, isKept: isKept))
        }
        let call = beginSealing(in: process, isKept: isKept)
        let batch = (0...int(below: setup.hasLimit ? 6 : 1)).map { _ in BatchRecord(Data("memo"), context: []) }
        let sealed = try await counting(.sealRefused) {
            try await perform(call) { batch.count > 1 ? try keyring.seal(batch: batch) : [try keyring.memo()] }
        }
        let key = try EnvelopeInfo(sealed[0]).keyID!
        record("\(process) seals under \(key.short)")
        // A file's holder that cannot write a repair may go on with a key that the file has.
        let cannotWrite = kind == .file && process.wasProvoked(.keyringRolledBack, since: call.began - staleness)
        checkUse(by: process, since: call.began - staleness) {
            $0.primary == key || (cannotWrite && $0[key]?.opens == true)
        }
        for _ in sealed { checkSeal(under: key, in: call) }
        keep(sealed[0], under: key, by: process)
        note(.sealed)
    }

    private func open(_ envelope: (bytes: Data, key: KeyID), with keyring: Keyring, in call: Call) async throws {
        let (process, key) = (call.process, envelope.key)
        let result = try await perform(call) {
            do {
                return try keyring.openString(envelope.bytes, context: [])
            } catch let error as SealwaxError where [.unknownKey, .keyDisabled, .keyDestroyed].contains(error.code) {
                return error.code.rawValue
            }
        }
        switch result {
        case "memo":
            // A file that cannot be read goes on opening.
            if kind == .store { checkUse(by: process, since: now - staleness) { $0[key]?.opens == true } }
            note(process.save?.successor?.key == key ? .openedUnderStagedKey : .opened)
        case "unknownKey":
            record("\(process) lacks key \(key.short)")
            let isCutOff = kind == .file && process.wasProvoked(.io, .noMatchingSlot, since: call.began)
            let hasCause = places.count > 1 || process.place.hasGoneBack || isCutOff
            require(hasCause || wasStagedLate(key, at: process.place), else: .unknownKey)
        default:
            let isRetired = truth.destroyed.contains(key) || (result == "keyDisabled" && truth.disabled.contains(key))
            // Whoever may write the record can make a key that was not here seem retired.
            require(isRetired || process.place.isErased || call.known?[key]?.isWhole != true, else: .lostKey)
            note(.metRetiredKey)
        }
    }

    /// A rotation whose save took over a staleness to arrive looks like one that was cut short, and is promoted two
    /// stalenesses after it was sent. Until one has passed since it arrived, a process may lack the key.
    private func wasStagedLate(_ key: KeyID, at place: Place) -> Bool {
        guard let staged = place.history.first(where: { $0.save?.successor?.key == key }),
            let promoted = place.history.first(where: { $0.save?.primary == key })
        else { return false }
        let sent = staged.save!.successor!.since - (clock.unixTime - now)
        return promoted.since > sent + 2 * staleness - Self.moment && now < staged.since + staleness
    }

    private func keep(_ envelope: Data?, under key: KeyID, by process: Process) {
        if let envelope { envelopes.append((envelope, key)) }
        process.sealedUnder.append(key)
        guard kind == .store, process.place.save?[key] == nil else { return }
        note(.sealedAfterRestore)
        spawn { [self] in await expectPutBack([key], by: process) { await sleep(staleness) } }
    }

    func stream(_ process: Process, _ ring: any Ring) async throws {
        let (keyring, isKept) = try await request(process, ring)
        let start = beginSealing(in: process, isKept: isKept)
        let stream = try await perform(start) { try keyring.sealingStream(context: []) }
        let primary = process.save!.primary
        await sleep(seconds(upTo: 6 * staleness))
        record("\(process) finishes a stream")
        let end = begin(.request, by: process)
        end.refusal = { $0[primary]?.retirement }
        let bytes = try await counting(.streamRefused) { try await perform(end) { try stream.finish() } }
        let key = try EnvelopeInfo(bytes).keyID!
        checkEnd(of: end, since: end.began, startedAt: start.began) { $0[key]?.opens == true }
        checkSeal(under: key, in: start)
        keep(nil, under: key, by: process)
        note(.streamed)
    }

    func sealFile(_ process: Process, _ ring: any Ring) async throws {
        let (keyring, isKept) = try await request(process, ring)
        let (call, folder) = (beginSealing(in: process, isKept: isKept), try Folder())
        let (primary, refusal) = (call.known!.primary, call.refusal)
        // With no lease on the new primary, a file cannot move from a key that was retired meanwhile.
        if kind == .store, setup.hasLimit { call.refusal = { $0[primary]?.retirement ?? refusal($0) } }
        let work = Locked((length: seconds(upTo: 6 * staleness), ended: 0.0))
        try await perform(call) {
            try keyring.sealFile(at: folder.write(Data("memo"), to: "in"), to: folder["out"], context: []) { [self] _ in
                clock.pauseThread(for: work.withLock(\.length))
                let ended = now
                work.withLock { $0 = (0, ended) }
            }
        }
        let key = try EnvelopeInfo(contentsOf: folder["out"]).keyID!
        record("\(process) seals a file under \(key.short)")
        checkEnd(of: call, since: work.withLock(\.ended), startedAt: call.began) { $0[key]?.opens == true }
        checkSeal(under: key, in: call)
        keep(nil, under: key, by: process)
        note(.fileRewrapped, if: key != call.known?.primary)
    }

    /// Long work ends on a store's fresh keys, or after a look at the file.
    private func checkEnd(of call: Call, since end: Double, startedAt start: Double, _ isAllowed: (Save) -> Bool) {
        let process = call.process
        // A device that is locked may be unable to read its file, and must still finish the work that it began.
        let isBlind = process.lockedAt > start && process.wasProvoked(.io, .keyringMissing, since: end)
        checkUse(by: process, since: kind == .store ? now - staleness : isBlind ? start - staleness : end, isAllowed)
    }

    private func counting<Output>(_ refusal: Event, _ body: () async throws -> Output) async throws -> Output {
        do {
            return try await body()
        } catch {
            note(refusal)
            throw error
        }
    }

    /// Lets go of the keyring once its calls have ended, as a program does before it exits.
    func release(_ process: Process) {
        process.isDone = true
        start(at: process.place)
        spawn { [self] in
            while process.userCount > 0 { await sleep(staleness / 2) }
            if hasRestores, kind == .file, percent(50) { restore(process.place) }
            record("\(process) releases its keyring")
            let call = begin(.request, by: process)
            await expectPutBack(kind == .file && !process.isLocked ? process.sealedUnder : [], by: process) {
                // The keyring goes after the process has ceased to show it, since its last look may be paused.
                var last = Optional((process.ring, process.keyring))
                (process.ring, process.keyring) = (nil, nil)
                Call.running.withValue(call) { _ = last.take() }
            }
            note(.repairedOnRelease, if: !call.written.isEmpty)
        }
    }
}
