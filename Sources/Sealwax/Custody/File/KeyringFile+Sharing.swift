import SealwaxFoundation

extension KeyringFile {
    /// What a ``sync()`` found.
    public struct SyncStatus: Sendable {
        /// What the other copies changed here.
        public let changes: CombineReport
        /// The slot that has removed this device's, if one has. The device then opens, but seals nothing.
        public let cutOffBy: String?
        /// The slots that have removed one which is live here, and that this device cannot tell from a thief's.
        ///
        /// It seals nothing until it joins again or calls ``KeyringFile/revoke(allExcept:)``.
        public let disputing: [String]
        /// Whether a recovery code opens the keyring. An invitation does not count.
        public let hasRecoveryCode: Bool
        /// The copies that nothing was taken from, and why.
        public let skipped: [(file: URL, error: SealwaxError)]
    }

    /// Makes this a device of the keyring that a folder shares. It blocks while the custodians work, and for the saves.
    ///
    /// It serves a new device, a recovery, and a device that was cut off. A file that is already at the path keeps its
    /// keys, even if it is another keyring. If it is cut short, call it again.
    ///
    /// - Parameters:
    ///   - folder: The shared folder.
    ///   - url: Where this device's file goes, outside that folder.
    ///   - name: The name of this device's slot, which no other live slot may have.
    ///   - custodian: This device's way in.
    ///   - code: An invitation, the recovery code or a passphrase.
    ///   - options: How the file's keyrings seal.
    /// - Returns: The file, unlocked and shared.
    /// - Throws: `keyringMissing` if the folder has no copy. `noMatchingSlot` or `wrongPassphrase` if the code opens
    ///   none, has been used up, or opens copies that are in dispute. `invalidArgument` for the name, the errors of
    ///   unlocking a file that is already there, and those of a save.
    public static func join(
        _ folder: URL, to url: URL, slot name: String, custodian: some KeyCustodian, using code: some KeyCustodian,
        options: SealOptions = SealOptions()
    ) throws -> KeyringFile {
        try options.validate()
        let (storage, environment) = (try DiskStorage(path: FilePath(url)), options.environment)
        let folder = try SharedFolder(folder, for: storage.path)
        var (old, oldSlot): (KeyringContents?, SlotID?) = (nil, nil)
        if storage.path.isTaken {
            let document = try KeyringDocument(storage.read(), path: storage.name)
            do {
                old = try KeyringContents(unlocking: document, with: custodian, in: environment)
                oldSlot = old?.slot
            } catch {
                // A backup may have brought the file to a device that lacks its key.
                guard let opened = try? KeyringContents(unlocking: document, with: code, in: environment) else {
                    let advice =
                        "The code does not open it either. If no key does, move that file aside, keep it, and join again."
                    throw (error as? SealwaxError).map { $0.followed(by: $0.underlying, advice) } ?? error
                }
                old = opened
            }
        }
        var joined: KeyringContents
        if let old, old.hasJoined(as: name, using: code) {
            joined = old
        } else {
            try old?.requirePresent(code)
            let copies: [KeyringContents]
            (joined, copies) = try folder.keyring(openedBy: code, preferring: old?.id, in: environment)
            try joined.admit(
                NewSlot(named: name, by: custodian, fileID: joined.document.fileID), from: old, replacing: oldSlot)
            joined.noteAbsorbed(copies)
            try storage.install(&joined, over: old, options: options)
        }
        let file = KeyringFile(
            try FileSession(joined, began: -.infinity, in: storage, sharing: folder, options: options))
        try file.sync()
        return file
    }

    /// Combines every copy in the shared folder in one save, and then publishes this one. Call it when the folder
    /// changes. It writes nothing once the copies agree.
    ///
    /// A copy that cannot be taken never stops the others, or the publishing.
    ///
    /// - Returns: What changed, and whether this device may seal.
    /// - Throws: `invalidArgument` if the keyring is not shared, `io` for the folder, and the errors of a save.
    @discardableResult
    public func sync() throws -> SyncStatus {
        let known = try session.holder.contents()
        guard let folder = session.folder, known.body.settings.sharing != nil else {
            throw SealwaxError.refusal(
                "This keyring was given no folder, or has stopped sharing. Unlock it with sharing:.")
        }
        let copies = try folder.copies { try known.open($0, with: [known.pair]) }
        let (opened, closed) = (copies.filter { $0.contents != nil }, copies.filter { $0.contents == nil })
        let save = try session.write { contents in
            let (before, others) = (contents.body, opened.compactMap(\.contents))
            let errors = contents.take(others, notices: closed.compactMap(\.document).flatMap(contents.notices))
            return (CombineReport(before: before, others: others.map(\.body), after: contents.body), errors)
        }
        if !save.mustWrite { try session.publishIfBehind() }
        let (body, cutting) = (save.next.body, save.next.objectionsThatCutOff)
        return SyncStatus(
            changes: save.output.0, cutOffBy: cutting.first?.saverName,
            disputing: body.settings.objections.filter { !cutting.contains($0) }.map(\.saverName),
            hasRecoveryCode: body.members.contains { $1.kind == Slot.recoveryKind && !$1.content.isInvitation },
            skipped: zip(opened + closed, save.output.1 + closed.map(\.error)).compactMap { copy, error in
                error.map { (copy.url, $0) }
            })
    }

    /// Syncs, and adds a code that lets one device ``join(_:to:slot:custodian:using:options:)``.
    ///
    /// - Returns: The code for the user to type there. Until it is used it is a slot called `invitation`.
    /// - Throws: As ``sync()`` does.
    public func invite() throws -> RecoveryCode {
        try sync()
        let code = RecoveryCode(in: session.environment)
        let new = try NewSlot(named: Slot.invitationName, by: code, fileID: session.holder.contents().document.fileID)
        try session.save { try $0.add(new) }
        return code
    }

    /// Makes this file stand alone, so that it needs no folder. It blocks for at most one save.
    ///
    /// Its slot and its last copy stay with the other devices, until one of them revokes it.
    ///
    /// - Throws: The errors of a save.
    public func stopSharing() throws { _ = try session.write { $0.body.settings.sharing = nil } }
}

extension SharedFolder {
    /// The copies that a code opens, and the keyring as they have it.
    fileprivate func keyring(
        openedBy code: some KeyCustodian, preferring id: String?, in environment: any Environment
    ) throws -> (KeyringContents, [KeyringContents]) {
        var last: KeyringContents?
        var refusal: (any Error)?
        let copies = try copies { document in
            // A passphrase is slow, so its key pair is tried first.
            if let known = last, let opened = try? known.open(document, with: [known.pair]) { return opened }
            do {
                last = try KeyringContents(unlocking: document, with: code, in: environment)
                return last
            } catch {
                if (refusal as? SealwaxError)?.code != .wrongPassphrase { refusal = error }
                return nil
            }
        }
        let opened = copies.compactMap(\.contents)
        guard let first = opened.first(where: { $0.id == id }) ?? opened.first else {
            let missing = "The folder \(url.path) has no whole copy of a keyring. Wait until one has arrived."
            throw (refusal as? SealwaxError)?.followed(
                by: nil, "A new invitation may not have reached this folder yet.")
                ?? refusal ?? SealwaxError(.keyringMissing, missing).about(path: url.path)
        }
        let closed = copies.filter { $0.contents == nil }.compactMap(\.document)
        return (try KeyringContents(agreeing: opened, beside: closed, first: first), opened)
    }
}

extension DiskStorage {
    /// Saves a keyring that has joined, in place of the file that it took in.
    fileprivate func install(_ joined: inout KeyringContents, over old: KeyringContents?, options: SealOptions) throws {
        try joined.body.settings.check(options)
        joined.document.path = name
        joined.promoteSuccessor()
        try joined.save(over: old?.body)
        guard let old else { return try create(joined.document.bytes) }
        try withFileLock { target in
            guard try target.read() == old.document.bytes else {
                throw SealwaxError(.io, "Another process changed \(name) while this one was joining. Join again.")
            }
            try target.replace(with: joined.document.bytes)
        }
    }
}
