import SealwaxFoundation

// The one path to the record. A load is a save with no change, which writes only to repair or to finish a rotation.
extension StoreSession {
    /// Ends a try that needs the key service or the root, which is never asked during a turn.
    private struct Need: Error {
        let reading: KeyringHolder.Reading
        /// A record that no slot of this process opens, or nil for a new slot of this name.
        var document: KeyringDocument?
        var name: String = ""
    }

    /// Applies a user's change to the record as it is now. If that chooses a new primary, it waits and promotes it.
    @discardableResult
    func save<Output: Sendable>(_ change: @escaping KeyringContents.Change<Output>) async throws -> Output {
        try requireWritable()
        let (output, hasRotated) = try await write { contents in
            let before = contents.body.successor
            return (try change(&contents), contents.body.successor != before)
        }.output
        do {
            if hasRotated { try await finishRotation() }
        } catch let cause as SealwaxError {
            throw cause.afterWrite("The change is stored, so keep any new secret. The next load finishes its rotation.")
        }
        return output
    }

    /// Opens another copy off the cooperative pool, since a custodian may block, and makes the save that comes of it.
    func save<Output: Sendable>(
        bringingIn copy: some DataProtocol,
        _ prepare: @escaping @Sendable (KeyringContents, [UInt8]) throws -> KeyringContents.Change<Output>
    ) async throws -> Output {
        let (known, bytes) = (try holder.contents(), copy.firstBytes(KeyringDocument.maximumSize + 1))
        return try await save(environment.offload { try prepare(known, bytes) })
    }

    func makeSlot(named name: String, by custodian: some KeyCustodian) async throws -> NewSlot {
        let fileID = try holder.contents().document.fileID
        return try await environment.offload { try NewSlot(named: name, by: custodian, fileID: fileID) }
    }

    /// Returns once no successor is waiting.
    func finishRotation() async throws {
        while case let due = holder.read(\.promotionIsDue), due < .infinity {
            try await environment.sleep(seconds: max(due - environment.uptime, 0))
            _ = try await write { _ in }
        }
    }

    /// Waits until every process has either loaded the last save or stopped.
    func waitOutStaleness() async throws {
        try await environment.sleep(seconds: holder.read(\.body.settings).wait(at: environment.unixTime))
    }

    func erase() async throws {
        try requireWritable()
        try await record.erase(id: holder.read(\.document.fileID.base64URL))
        holder.update { $0.lock(because: record.erased) }
        try await waitOutStaleness()
    }

    func repair(using custodian: (any KeyCustodian)?) async throws -> CombineReport {
        try requireWritable()
        do {
            return try await write { _ in }.report
        } catch let error as SealwaxError where error.code == .keyringMissing {
            do {
                let known = try await record.create { try holder.contents() }.0
                holder.report(CombineReport(before: nil, others: [], after: known.body))
                _ = try await write { _ in }
                return CombineReport(before: nil, others: [], after: known.body)
            } catch let error as SealwaxError where error.code == .keyringExists {
                // Another process was faster, and its copy may be older than this one.
                return try await repair(using: custodian)
            }
        } catch let error as SealwaxError where error.code == .noMatchingSlot {
            guard let custodian else { throw error }
            let document = try KeyringDocument(keyring(in: await record.load()), path: record.path)
            let pair = try await record.open(document, with: custodian).pair
            return try await write(admission: Admission(pair: pair)) { _ in }.report
        }
    }

    /// Tries until the record has the change. Only once a save is durable do the keyrings see it.
    func write<Output: Sendable>(
        admission: Admission = Admission(), inTurn: Bool = true, _ change: @escaping KeyringContents.Change<Output>
    ) async throws -> KeyringSave<Output> {
        var (admission, refusals) = (admission, Refusals())
        var earlier: KeyringSave<Output>?
        while true {
            do {
                let attempt = { try await self.attempt(change, admission, &earlier, &refusals) }
                guard let (save, isTakenUp) = inTurn ? try await changes.inTurn(attempt) : try await attempt() else {
                    continue
                }
                holder.report(save.repair)
                if isTakenUp { return save }
            } catch let need as Need {
                try await supply(need, to: &admission)
            } catch let error as SealwaxError where earlier != nil {
                throw error.afterUncertainSave
            }
        }
    }

    /// Nil if another process was faster, or this one has taken up another save meanwhile.
    private func attempt<Output: Sendable>(
        _ change: KeyringContents.Change<Output>, _ admission: Admission, _ earlier: inout KeyringSave<Output>?,
        _ refusals: inout Refusals
    ) async throws -> (KeyringSave<Output>, isTakenUp: Bool)? {
        var reading = try holder.beginReading()
        do {
            let old = try await record.load()
            let stored = try open(old, in: reading, admission: admission)
            reading.stored = stored
            var save = try reading.start.plan(
                change, to: stored, admission: admission, after: earlier, promoting: !opensOnly)
            if save.mustWrite {
                try requireWritable()
                holder.update { $0.willWrite(save.next, from: reading.start) }
                let isStored = try await record.save(save.next.document.bytes, replacing: old) { stored in
                    if stored == save.next.document.bytes { return true }
                    let later = try? holder.snapshot.open(stored, since: reading.start, with: save.next.pair)
                    // Another process has replaced this one's slot since, so only the next try can tell.
                    if later == nil { earlier = save }
                    guard let later, save.isKept(in: later.body) else { return false }
                    // Ours may never have been stored, and may seal under a key that was retired long ago.
                    save.next = later
                    return true
                }
                guard isStored else {
                    try await refusals.wait(replacing: old, in: record, since: reading.began)
                    return nil
                }
                earlier = save
            }
            await leaseAhead(for: save.next)
            if save.mustWrite { return (save, holder.update { $0.didWrite(save, after: reading) }) }
            return try holder.update { try $0.didRead(reading) } ? (save, true) : nil
        } catch let error as SealwaxError {
            (reading.error, reading.isExcused) = (error, error.code == .io)
            // What was read may be older than a save that this process has made since.
            guard try holder.update({ try $0.didRead(reading) }) || reading.stored != nil || error.code == .io else {
                return nil
            }
            throw error
        }
    }

    private func open(_ stored: Data?, in reading: KeyringHolder.Reading, admission: Admission) throws
        -> KeyringContents
    {
        let (bytes, known) = (try keyring(in: stored), try reading.start.unlocked())
        let found: KeyringContents
        do {
            found = try holder.snapshot.open(bytes, since: reading.start, with: admission.pair)
        } catch let error as SealwaxError where error.code == .noMatchingSlot && source != nil {
            throw Need(reading: reading, document: try KeyringDocument(bytes, path: record.path))
        }
        guard source != nil, !opensOnly, admission.replacement == nil, !found.body.covers(known.body),
            source is KeyringCustodian || known.mustJoinAgain(toRepair: found),
            let own = found.body.members.first(where: { $0.record.id == found.slot }),
            own.addition.kind == source?.slotKind
        else { return found }
        throw Need(reading: reading, name: own.addition.name)
    }

    /// If the key service or the root cannot help, the record is known to differ from this copy, so sealing stops.
    private func supply(_ need: Need, to admission: inout Admission) async throws {
        do {
            guard let custodian = try await source?.renewed(for: need.document) else { return }
            if let document = need.document {
                admission.pair = try await record.open(document, with: custodian).pair
                // The loop would never end if that pair then opened nothing.
                guard try holder.contents().open(document, with: [admission.pair].compactMap(\.self)) != nil else {
                    throw document.lostSlot
                }
            } else {
                admission.replacement = try await makeSlot(named: need.name, by: custodian)
            }
        } catch let cause as SealwaxError {
            var reading = need.reading
            let isLost = [.noMatchingSlot, .keyDisabled, .keyDestroyed].contains(cause.code)
            let error = need.document.flatMap { isLost ? $0.lostSlot.followed(by: cause, cause.message) : nil } ?? cause
            reading.error = error
            if try holder.update({ try $0.didRead(reading) }) { throw error }
        }
    }

    /// The record, if it can be a keyring. Finding it erased drops the keys at once.
    private func keyring(in stored: Data?) throws -> Data {
        if let stored, ErasedRecord.matches(stored) { holder.update { $0.lock(because: record.erased) } }
        return try record.keyring(in: stored)
    }
}
