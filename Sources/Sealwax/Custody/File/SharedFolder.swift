import SealwaxFoundation

/// A folder that something else syncs, in which each device keeps one copy of its keyring file.
struct SharedFolder: Sendable {
    /// A file there that may be a copy.
    struct Copy: Sendable {
        let url: URL
        var document: KeyringDocument?
        var contents: KeyringContents?
        /// Why it did not open.
        var error: SealwaxError?
    }

    private static let suffix: String = ".keyring"

    let url: URL

    init(_ url: URL, for file: FilePath) throws {
        self.url = url
        guard let folder = try? FilePath(url).resolved(),
            let own = try? (try? file.resolved())?.directory ?? file.directory.resolved(),
            "\(own)/".hasPrefix("\(folder)/")
        else { return }
        throw SealwaxError.refusal(
            "The keyring file \(file) is in the shared folder, where a sync could overwrite it. Keep it elsewhere.")
    }

    /// Conflicted copies are among them, and the placeholders of iCloud. A sync's other hidden files are not.
    func copies(opening open: (KeyringDocument) throws -> KeyringContents?) throws -> [Copy] {
        let names: [String]
        do {
            names = try FileManager.default.contentsOfDirectory(atPath: FilePath(url).description)
        } catch {
            let message = "The shared folder \(url.path) cannot be read. Check that it is there, then call sync()."
            throw SealwaxError(wrapping: error, as: .io, message).about(path: url.path)
        }
        let candidates = names.filter { $0.contains(Self.suffix) && (!$0.hasPrefix(".") || $0.hasSuffix(".icloud")) }
        return candidates.sorted().map { name in
            var copy = Copy(url: url.appending(path: name))
            do {
                guard !name.hasPrefix(".") else {
                    throw SealwaxError(
                        .io, "\(name) stands for a file that iCloud has yet to download. Sync again once it has.")
                }
                let storage = try DiskStorage(path: FilePath(copy.url))
                let document = try KeyringDocument(storage.read(), path: storage.name)
                copy.document = document
                copy.contents = try open(document)
                if copy.contents == nil {
                    throw SealwaxError(
                        .noMatchingSlot,
                        "\(name) has no slot of this device's. If its own device syncs and that stays so, or is gone, "
                            + "join again. If it has been revoked, pass the copy to importKeys(from:using:).")
                }
            } catch let error as SealwaxError where [.keyringDamaged, .keyringMissing].contains(error.code) {
                let message = "\(name) is damaged, or has only half arrived. If it stays so, delete it."
                copy.error = SealwaxError(.keyringDamaged, message, underlying: error)
            } catch let error as SealwaxError where error.code == .keyringRolledBack {
                let advice = "If you need its keys, pass it to importKeys(from:using:). Then move it out of the folder."
                copy.error = SealwaxError(.keyringRolledBack, "\(name) is another keyring. \(advice)")
            } catch {
                copy.error = SealwaxError(wrapping: error, as: .io, "\(name) could not be opened. Sync again later.")
            }
            return copy
        }
    }

    /// Brings this device's copy up to date, and then deletes those of devices that are gone. The caller has the file lock.
    ///
    /// Whatever may hold something new is neither overwritten nor deleted, so the copy takes the first name that is safe.
    func publish(_ own: KeyringContents, pairs: [SlotKeyPair], hasChanged: Bool) throws {
        guard let stem = own.body.settings.sharing?.name else { return }
        let copies = try copies { try own.open($0, with: [own.pair] + pairs) }
        let spent = copies.filter { $0.contents.map { own.body.canSpare($0.body) } ?? own.body.canSpare($0.document) }
        let taken = Set(copies.map(\.url.lastPathComponent)).subtracting(spent.map(\.url.lastPathComponent))
        var (name, number) = (stem + Self.suffix, 1)
        while taken.contains(name) || taken.contains(".\(name).icloud") {
            number += 1
            name = "\(stem)-\(number)\(Self.suffix)"
        }
        let published = spent.first { $0.url.lastPathComponent == name }?.contents?.body
        // The others delete the copy of a device that they have removed, and may be unable to open another from it.
        let isCutOff = !own.objectionsThatCutOff.isEmpty
        guard own.body.isUnpublished || own.body.settings.objections.isEmpty || (hasChanged && !isCutOff) else {
            return
        }
        if hasChanged || published?.lags(behind: own.body) != false {
            try PendingFile.write([UInt8](own.export()), to: FilePath(url.appending(path: name)), replacing: true)
        }
        // One that cannot be deleted is tried again at the next sync.
        for copy in spent where copy.url.lastPathComponent != name { try? FileManager.default.removeItem(at: copy.url) }
    }
}

extension KeyringBody {
    /// Whether a copy is this device's own or that of one which is gone, and holds nothing that this one could need.
    fileprivate func canSpare(_ copy: KeyringBody) -> Bool {
        guard !lacksKeys(of: copy), !settings.objections.contains(where: { $0.saver == copy.saver }) else {
            return false
        }
        guard let saver = copy.saver else { return copy.hasKey(destroyedIn: self) }
        guard history.trusts(copy.claim) else { return !slots.contains { $0.id == saver } }
        return copy.settings.sharing?.name == settings.sharing?.name && history.includes(copy.history)
    }

    /// The same for one that this device cannot open.
    fileprivate func canSpare(_ closed: KeyringDocument?) -> Bool {
        guard let closed, let saver = settings.absorbed[closed.sealedBody.digest.hexDigits] else { return false }
        return !slots.contains { $0.id == saver }
    }

    /// Whether a published copy lacks something that other devices would take from this later one.
    fileprivate func lags(behind later: KeyringBody) -> Bool {
        let keys = keysByID
        return !hasNothingToLearn(from: later) || primary != later.primary || hasKey(destroyedIn: later)
            || later.keys.contains { $0.retired != nil && keys[$0.id]?.retired == nil }
    }

    private func hasKey(destroyedIn other: KeyringBody) -> Bool {
        let theirs = other.keysByID
        return keys.contains { $0.key != nil && theirs[$0.id]?.state == .destroyed }
    }
}

extension KeyringContents {
    var objectionsThatCutOff: [Claim] { body.settings.objections.filter { body.history.isCutOff(by: $0, as: slot) } }

    mutating func startSharing() {
        body.settings.sharing = body.settings.sharing ?? Settings.Sharing(name: environment.bytes(8).hexDigits)
    }

    mutating func noteAbsorbed(_ copies: [KeyringContents]) {
        for copy in copies where body.settings.sharing != nil && copy.id == id && !body.lacksKeys(of: copy.body) {
            body.settings.absorbed[copy.document.sealedBody.digest.hexDigits] = copy.body.saver
        }
    }

    /// Makes the save that lets the primary seal.
    mutating func savePublished() throws {
        let stored = body
        body.settings.sharing?.published = stored.primary
        try save(over: stored)
    }
}
