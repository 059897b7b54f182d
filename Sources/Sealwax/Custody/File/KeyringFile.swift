import SealwaxFoundation

/// Keys kept in one file, behind any number of ways in, and shared safely between threads and processes.
///
/// Creating and unlocking are separate, so no failure to read ever leads to a new key. There is no escrow: losing
/// every slot, or every copy of the file, loses the data.
///
/// ```swift
/// let file = try KeyringFile.unlock(at: url, with: key)
/// let envelope = try file.keyring.seal(memo, context: [memoID])
/// try file.rotate()
/// ```
///
/// If the file is replaced by an older or a diverged copy, a process that has it unlocked repairs it. While the file is
/// missing, damaged or another keyring, that process opens but does not seal.
///
/// ## Saving
///
/// Every call that changes the file is one save. It blocks while it waits for other savers and for the disk, and it
/// is applied to the file as it is then, so concurrent changes all survive. Beside its own errors, a save throws
/// `locked`, `io`, `keyringMissing`, `keyringDamaged`, `keyringRolledBack` for another keyring, `noMatchingSlot` if the
/// slot that unlocked the file is gone, or `invalidArgument` if the keyring is shared and this process was given no
/// folder. It has then changed nothing, unless ``SealwaxError/wasWritten`` is true.
///
/// A save takes `flock` on `<path>.lock`. It keeps the file's group, mode and extended attributes, and its owner if the
/// process may set that, and gives the lock file the same. After a `chown` or `chmod` of your own, make the same change
/// to the lock file. A save that is killed can leave a hidden `.sealwax-….tmp` copy, which the next one removes.
/// Unlocking and reloading a sound file take no file lock, work on a read-only mount, and notice a link that is swapped.
///
/// ## Work in flight
///
/// If its key is retired while it runs, `sealFile` moves its output to the new primary. A stream's header is already
/// out, so it throws `keyDisabled` or `keyDestroyed` at its end. While the keyring is locked it cannot learn of that, so
/// both throw `locked` if the file has changed at all.
public final class KeyringFile: Sendable {
    let session: FileSession

    init(_ session: FileSession) { self.session = session }

    /// Creates a file with one new key and one slot. It blocks until the file is durable.
    ///
    /// - Parameters:
    ///   - url: Where the file goes. Its folder must exist.
    ///   - name: The slot's name, of 1 to 256 bytes.
    ///   - custodian: The first way in.
    ///   - folder: A folder that something else syncs or backs up. Every change then reaches it by itself.
    ///   - options: How the file's keyrings seal. A ``BudgetOptions/messagesPerKey`` is stored for every holder.
    /// - Returns: The file, unlocked.
    /// - Throws: `keyringExists` if anything is at the path or the folder has a keyring, `invalidArgument` for the name
    ///   or an option, `io`, or the custodian's own error.
    public static func create(
        at url: URL, slot name: String, custodian: some KeyCustodian, sharing folder: URL? = nil,
        options: SealOptions = SealOptions()
    ) throws -> KeyringFile {
        let folder = try folder.map { try SharedFolder($0, for: FilePath(url)) }
        if let other = try folder?.copies(opening: { _ in nil }).first?.url.path {
            let message = "The shared folder already has the keyring \(other). Join that one, or choose another folder."
            throw SealwaxError(.keyringExists, message).about(path: other)
        }
        let file = try create(at: url, sharing: folder, options: options) { path in
            var first = try KeyringContents(slot: name, custodian: custodian, path: path, options: options)
            if folder != nil { first.startSharing() }
            try first.save()
            return first
        }
        if folder != nil { try file.sync() }
        return file
    }

    /// Puts an export back and unlocks it. It blocks until the file is durable.
    ///
    /// It writes only if the custodian opens the export and nothing is at the path. If a file is there, unlock that
    /// and call ``combine(with:using:)``.
    ///
    /// - Parameters:
    ///   - export: What ``exported(reloading:)`` gave.
    ///   - url: Where the file goes.
    ///   - custodian: A way into the export.
    ///   - options: How the file's keyrings seal.
    /// - Returns: The file, unlocked.
    /// - Throws: `keyringExists` if anything is at the path, and the errors of
    ///   ``unlock(at:with:sharing:options:expectingID:)`` for the export.
    public static func restore(
        _ export: some DataProtocol, to url: URL, with custodian: some KeyCustodian,
        options: SealOptions = SealOptions()
    ) throws -> KeyringFile {
        try create(at: url, sharing: nil, options: options) { path in
            let document = try KeyringDocument(export, path: "exported for \(path)")
            var contents = try KeyringContents(unlocking: document, with: custodian, in: options.environment)
            contents.document.path = path
            return contents
        }
    }

    /// Opens a file. It writes only if it is given a folder, and it blocks while the custodian works.
    ///
    /// - Parameters:
    ///   - url: The file.
    ///   - custodian: A way in.
    ///   - folder: The folder that the keyring is shared with, or is to be from now on. It then syncs. If a keyring
    ///     that is shared already cannot, it still unlocks, and ``sync()`` tells why.
    ///   - options: How the file's keyrings seal, and how often they check the file.
    ///   - expectingID: The ``id`` that the file must have, if you have kept it.
    /// - Returns: The file, unlocked.
    /// - Throws: `keyringMissing`, `keyringDamaged`, `unsupportedVersion` or `io` for the file, and
    ///   `keyringRolledBack` for another ID. If the custodian does not open it: `noMatchingSlot`, `wrongPassphrase`,
    ///   `needsRecovery`, `locked` or `limitExceeded`.
    public static func unlock(
        at url: URL, with custodian: some KeyCustodian, sharing folder: URL? = nil,
        options: SealOptions = SealOptions(),
        expectingID: String? = nil
    ) throws -> KeyringFile {
        let storage = try DiskStorage(path: FilePath(url))
        let folder = try folder.map { try SharedFolder($0, for: storage.path) }
        let file = KeyringFile(
            try FileSession(
                unlocking: storage, with: custodian, sharing: folder, options: options, expectingID: expectingID))
        guard let folder else { return file }
        if try file.session.holder.contents().body.settings.sharing == nil {
            // A mistaken folder must not stop a keyring that was sealing.
            _ = try folder.copies { _ in nil }
            try file.session.save { $0.startSharing() }
        }
        _ = try? file.sync()
        return file
    }

    private static func create(
        at url: URL, sharing folder: SharedFolder?, options: SealOptions, contents: (String) throws -> KeyringContents
    ) throws -> KeyringFile {
        try options.validate()
        let storage = try DiskStorage(path: FilePath(url))
        // Before the custodian, which may prompt.
        try storage.requireVacant()
        let first = try contents(storage.name)
        let session = try FileSession(
            first, began: options.environment.uptime, in: storage, sharing: folder, options: options)
        try storage.create(first.export())
        return KeyringFile(session)
    }

    /// Seals and opens with the file's keys. It sees changes made here at once, and those of other processes
    /// within ``SealOptions/Staleness/limit``.
    public var keyring: Keyring { session.holder.keyring(from: session) }

    /// The file's public ID, which no save changes.
    public var id: String { session.holder.read { $0.document.fileID.base64URL } }

    /// Every key that the file has ever had, in the order that they came to it, as last read.
    public var keys: [KeyInfo] { session.holder.read(\.body).keys.map(KeyInfo.init) }

    /// The ways in, as last read.
    public var slots: [SlotInfo] { SlotInfo.all(in: session.holder.read(\.body)) }

    /// The names of slots that are damaged on disk, and may not unlock. The next save repairs them.
    public var damagedSlots: [String] { session.holder.read { $0.body.damagedSlots(in: $0.document) } }

    /// Whether ``lock()`` is in force.
    public var isLocked: Bool { session.holder.read { $0.contents == nil } }

    /// Wipes the keys. Every keyring from this file throws `locked` until it is unlocked.
    ///
    /// It blocks until the seals under way have finished. Streams and readers that have started keep their own file
    /// keys.
    public func lock() {
        session.holder.update { $0.lock() }
        while session.holder.tree.isStillLocking { Host.pause() }
    }

    /// Brings the file's keyrings back to life, through this custodian's slot. It blocks while the custodian works.
    ///
    /// A file that has gone back or gone missing meanwhile is treated as if the keyring had never been locked. It does
    /// not sync.
    ///
    /// - Parameter custodian: A way in.
    /// - Throws: As ``unlock(at:with:sharing:options:expectingID:)`` does.
    public func unlock(with custodian: some KeyCustodian) throws { try session.unlock(with: custodian) }

    /// Reads the file now, and takes up what other processes have saved, or repairs it.
    ///
    /// Keyrings also do this by themselves: as their options say, when an envelope names an unknown key, and before a
    /// reseal or a rewrap.
    ///
    /// - Returns: Whether it took up a save, or any other check has taken one up since the last call.
    /// - Throws: The errors of a save, if the file can be neither followed nor repaired.
    @discardableResult
    public func reload() throws -> Bool { try session.reload() }

    /// The file's bytes, still sealed, for a backup. They have the keys of this moment: for a backup
    /// that keeps up, share the keyring with a folder.
    ///
    /// Any ``damagedSlots`` are whole in the export.
    ///
    /// - Parameter reloading: Pass false for the last good bytes that this process saw, to rescue a file that has
    ///   since been deleted, damaged or overwritten. That works while the keyring is locked too.
    /// - Returns: Bytes that ``restore(_:to:with:options:)`` and ``combine(with:using:)`` take.
    /// - Throws: When reloading, `locked` and the errors of ``reload()``.
    public func exported(reloading: Bool = true) throws -> Data {
        if reloading { try session.check() }
        return try session.holder.read { try $0.contents?.export() ?? $0.document.bytes }
    }
}

extension KeyringFile: CustomStringConvertible, CustomReflectable {
    /// The path, and whether it is locked.
    public var description: String { "KeyringFile(\(session.storage.name)\(isLocked ? ", locked" : ""))" }

    /// Shows nothing.
    public var customMirror: Mirror { Mirror(self, children: [:]) }
}
