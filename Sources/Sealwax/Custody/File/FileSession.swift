import SealwaxFoundation

/// Keeps a process's copy of a keyring file in step with the disk. It reads and writes; the holder decides.
final class FileSession: Sendable {
    let storage: any KeyringStorage
    let holder: SharedHolder
    let folder: SharedFolder?
    /// The file that the last refresh read. What that found stands until the file or the holder changes.
    private let lastRefresh: Locked<(status: FileStatus, revision: Int)?> = Locked(nil)
    /// Whether a check has taken up a save that `reload` has not yet reported.
    private let hasNews: Locked<Bool> = Locked(false)
    private let hasSealed: Locked<Bool> = Locked(false)

    /// For a keyring that has just been read or written, as of `began`.
    init(
        _ first: KeyringContents, began: Double, in storage: any KeyringStorage, sharing folder: SharedFolder?,
        options: SealOptions
    ) throws {
        var options = options
        // Otherwise each process would have the whole limit to itself.
        options.budget.ledgerUnderStoredLimit = storage.ledger
        (self.storage, self.folder) = (storage, folder)
        holder = try SharedHolder(first, began: began, options: options, isInStore: false)
    }

    /// Opens the file. Its check counts from before the custodian, which may prompt for minutes.
    convenience init(
        unlocking storage: any KeyringStorage, with custodian: some KeyCustodian, sharing folder: SharedFolder? = nil,
        options: SealOptions, expectingID: String? = nil
    ) throws {
        try options.validate()
        let began = options.environment.uptime
        let document = try KeyringDocument(storage.read(), path: storage.name)
        try document.requireID(expectingID)
        let first = try KeyringContents(unlocking: document, with: custodian, in: options.environment)
        storage.makeDurable()
        try self.init(first, began: began, in: storage, sharing: folder, options: options)
    }

    /// An older file may have been put back since the last check, and this may be the only copy of a key.
    deinit { if hasSealed.withLock(\.self), staleness.limit.isFinite { try? check() } }

    var environment: any Environment { holder.tree.options.environment }
    var staleness: SealOptions.Staleness { holder.tree.options.staleness }

    /// Goes on through this custodian's slot. A file that has gone back meanwhile is treated as if nothing had locked.
    func unlock(with custodian: some KeyCustodian) throws {
        let first = holder.snapshot
        let stored = Result {
            let document = try KeyringDocument(storage.read(), path: storage.name)
            try document.requireID(first.document.fileID.base64URL)
            return try KeyringContents(unlocking: document, with: custodian, in: environment)
        }
        storage.makeDurable()
        while true {
            let start = holder.snapshot
            let opened: KeyringContents
            switch stored {
            case .success(let stored) where stored.body.covers(start.body):
                opened = stored
            case .success(let stored):
                opened =
                    try stored.open(start.document, with: [stored.pair])
                    ?? KeyringContents(unlocking: start.document, with: custodian, in: environment)
            case .failure(let error):
                // Another process may have removed this secret. So the file's own answer stands, unless it is no save
                // of this keyring, or is shown to be older by a slot that has ended since.
                let found = try? KeyringDocument(storage.read(), path: storage.name)
                var codes: [SealwaxError.Code] = [.keyringMissing, .keyringDamaged, .keyringRolledBack]
                if found?.slots.contains(where: start.body.hasEnded) == true {
                    codes += [.noMatchingSlot, .wrongPassphrase]
                }
                guard let error = error as? SealwaxError, found?.bytes != start.document.bytes else { throw error }
                guard codes.contains(error.code),
                    let kept = try? KeyringContents(unlocking: start.document, with: custodian, in: environment)
                else {
                    let advice = "If the file has been overwritten, keep what exported(reloading: false) gives."
                    throw error.followed(by: error.underlying, advice)
                }
                opened = kept
            }
            if try holder.update({ try $0.unlock(with: opened, at: start.revision, since: first) }) { break }
        }
        try? check()
    }

    /// Whether this or another check since the last call has taken up a save.
    func reload() throws -> Bool {
        try check()
        return hasNews.withLock { exchange(&$0, with: false) }
    }

    /// Reads the file, and follows it. It takes the file lock only if there is something to mend or to finish.
    func check() throws {
        while true {
            var reading = try holder.beginReading()
            do {
                let stored = try holder.snapshot.open(storage.read(), since: reading.start, with: nil)
                reading.stored = stored
                let isNew = reading.start.isNew(stored)
                if isNew {
                    hasNews.withLock { $0 = true }
                    storage.makeDurable()
                }
                if stored.body.isUnfinished || (isNew && !stored.body.covers(reading.start.body)) {
                    _ = try write { _ in }
                    return
                }
            } catch {
                reading.error = SealwaxError(wrapping: error, as: .io, "The keyring could not be read. Try again.")
            }
            // Otherwise this process saved meanwhile, so what was read may be older than what it has.
            guard try didRead(reading) else { continue }
            if let error = holder.read({ $0.failure?.error }) { throw error }
            return
        }
    }

    /// Applies a user's change to the file as it is on disk now.
    @discardableResult
    func save<Output: Sendable>(_ change: KeyringContents.Change<Output>) throws -> Output {
        let hasFolder = folder != nil
        return try write { contents in
            guard hasFolder || contents.body.settings.sharing == nil else {
                throw SealwaxError.refusal(
                    "The keyring \(contents.document.path) is shared, and a change must reach its folder. "
                        + "Unlock it with sharing:, or call stopSharing().")
            }
            return try change(&contents)
        }.output
    }

    func repair(using custodian: (any KeyCustodian)?) throws -> CombineReport {
        do {
            return try write { _ in }.report
        } catch let error as SealwaxError where error.code == .keyringMissing {
            let known = try holder.contents()
            do {
                try storage.create(known.export())
                holder.report(CombineReport(before: nil, others: [], after: known.body))
                try check()
                return CombineReport(before: nil, others: [], after: known.body)
            } catch let error as SealwaxError where error.code == .keyringExists {
                // Another process was faster, and its copy may be older than this one.
                return try repair(using: custodian)
            }
        } catch let error as SealwaxError where error.code == .noMatchingSlot {
            guard let custodian else { throw error }
            let document = try KeyringDocument(storage.read(), path: storage.name)
            let pair = try KeyringContents(unlocking: document, with: custodian, in: environment).pair
            return try write(admission: Admission(pair: pair)) { _ in }.report
        }
    }

    /// Repairs the file if need be, applies the change, and publishes. Only what is durable do the keyrings see.
    func write<Output: Sendable>(
        admission: Admission = Admission(), _ change: KeyringContents.Change<Output>
    ) throws -> KeyringSave<Output> {
        var earlier: KeyringSave<Output>?
        while true {
            var reading = try holder.beginReading()
            var (isTakenUp, unpublished): (Bool, SealwaxError?) = (false, nil)
            do {
                try storage.withFileLock { target in
                    reading = try holder.beginReading()
                    let stored = try holder.snapshot.open(target.read(), since: reading.start, with: admission.pair)
                    reading.stored = stored
                    if reading.start.isNew(stored) { target.makeDurable() }
                    var save = try reading.start.plan(change, to: stored, admission: admission, after: earlier)
                    holder.update { $0.willWrite(save.next, from: reading.start) }
                    if save.mustWrite { try target.replace(with: save.next.document.bytes) }
                    unpublished = publish(&save, in: target)
                    isTakenUp = holder.update { $0.didWrite(save, after: reading) }
                    earlier = save
                }
            } catch let error as SealwaxError {
                // Outside the file lock, since the user is told. A lock that cannot be taken says nothing of the file.
                reading.error = error
                if reading.stored != nil || error.code != .io { _ = try? didRead(reading) }
                throw error
            }
            holder.report(earlier?.repair)
            if let unpublished { throw unpublished }
            if isTakenUp, let earlier { return earlier }
        }
    }

    /// For a copy that has been deleted from the folder, or put back there.
    func publishIfBehind() throws {
        try storage.withFileLock { _ in
            try folder?.publish(holder.contents(), pairs: holder.read(\.otherPairs), hasChanged: false)
        }
    }

    /// A new primary is saved, then published, and then saved as published. So a kill at any point loses no envelope.
    private func publish<Output>(_ save: inout KeyringSave<Output>, in target: any KeyringStorage) -> SealwaxError? {
        guard let folder, save.next.body.settings.sharing != nil, save.mustWrite || save.next.body.isUnpublished else {
            return nil
        }
        do {
            try folder.publish(save.next, pairs: holder.read(\.otherPairs), hasChanged: true)
            guard save.next.body.isUnpublished else { return nil }
            var published = save.next
            try published.savePublished()
            try target.replace(with: published.document.bytes)
            save.next = published
            return nil
        } catch {
            return SealwaxError(wrapping: error, as: .io, "The keyring could not be published.")
                .afterWrite("The change holds on this device. Call sync() once the folder can be written.")
        }
    }

    private func didRead(_ reading: KeyringHolder.Reading) throws -> Bool {
        var reading = reading
        reading.isExcused =
            !staleness.refusesToSeal && ![.noMatchingSlot, .keyringRolledBack].contains(reading.error?.code)
        return try holder.update { try $0.didRead(reading) }
    }
}

extension FileSession: KeySource {
    /// Each thread that finds a check due makes its own: one that went on meanwhile could seal under a destroyed key.
    /// A seal that would be refused looks again. If the keyring is locked in between, the keys report that.
    func confirm(_ use: KeyUse) throws -> Double {
        let (began, isUnsettled) = holder.read { ($0.checkBegan, $0.refusal != nil || $0.body.successor != nil) }
        if environment.uptime - began >= staleness.limit || (use == .sealing && isUnsettled) { try? check() }
        if use == .sealing { hasSealed.withLock { $0 = true } }
        return try holder.read { holder in
            if use == .sealing, holder.contents != nil, let refusal = holder.refusal { throw refusal }
            return staleness.limit.isFinite ? holder.checkBegan + staleness.limit : .infinity
        }
    }

    func refresh(afterUnknownKey: Bool = false) throws {
        let status = try storage.status()
        let (revision, failure) = holder.read { ($0.revision, $0.failure) }
        if let last = lastRefresh.withLock(\.self), last.status == status, last.revision == revision, failure == nil {
            return
        }
        try check()
        let afterwards = holder.read(\.revision)
        lastRefresh.withLock { $0 = status.map { ($0, afterwards) } }
    }

    func primary(finishing streamKey: KeyID?) throws -> KeyID {
        let checks = staleness.limit.isFinite
        if checks { try? check() }
        let now = holder.snapshot
        // A locked keyring cannot open the file, but can tell that it has changed. A locked device cannot even read it.
        if now.contents == nil, checks, let bytes = try? storage.read(), bytes != now.document.bytes {
            throw SealwaxError.locked.followed(by: nil, "It changed while data was sealed, so its key may be retired.")
        }
        return try now.primary(finishing: streamKey)
    }
}

extension KeyringBody {
    /// Whether a save was cut short before its key could seal.
    fileprivate var isUnfinished: Bool { successor != nil || isUnpublished }

    fileprivate func hasEnded(_ slot: Slot) -> Bool {
        history.additions.map(\.dataHash).contains(slot.data.digest) && !slots.contains { $0.slot.data == slot.data }
    }
}
