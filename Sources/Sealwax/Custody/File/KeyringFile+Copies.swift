import SealwaxFoundation

extension KeyringFile {
    /// Brings another copy of this keyring together with it. It blocks for at most one save.
    ///
    /// Every key of either copy is kept, and none is disabled or destroyed. Changes to the slots all stay, so a slot that
    /// either has removed stays removed. It makes a new primary if the copies have none that is safe. Nothing is taken
    /// from a copy that a removed slot has saved, and combining the same copy again writes nothing.
    ///
    /// With a custodian, where the two copies have removed each other's slots, it joins again: it sides with that copy,
    /// removes anew every other slot that was removed here, and rotates. If this process's own slot does not survive,
    /// it goes on with the custodian's.
    ///
    /// - Parameters:
    ///   - copy: Another device's export, or a conflicting copy.
    ///   - custodian: A way into that copy, if the slot that unlocked this file does not open it. It may block.
    /// - Returns: What changed.
    /// - Throws: `keyringRolledBack` if the copy is another keyring, and `keyringDamaged`. `noMatchingSlot` if it does
    ///   not open or is not trusted, or if the custodian's secret has been removed here; if the copy also cuts this
    ///   device off or disputes a slot, sealing stops. Also `limitExceeded` for more than 64 slots, the custodian's own
    ///   error, and the errors of a save.
    @discardableResult
    public func combine(with copy: some DataProtocol, using custodian: (any KeyCustodian)? = nil) throws
        -> CombineReport
    {
        try session.save(session.holder.contents().combining(copy, using: custodian)).get()
    }

    /// Puts a missing file back, which a keyring never does unasked, or repairs one that is older or has diverged.
    /// It blocks for at most one save, and writes nothing if nothing is wrong.
    ///
    /// The rules are those of ``combine(with:using:)``, except that every key which either copy can use stays usable, since
    /// data that was restored with the file may need it. So retire again any key in ``CombineReport/retiredKeys``.
    ///
    /// - Parameter custodian: A way into a file that this process's own slot does not open, or is in dispute with. It is
    ///   asked only then. The process joins again, and if its own slot does not survive, goes on with the custodian's.
    /// - Returns: What changed in the file.
    /// - Throws: `noMatchingSlot` if it needs a custodian and has none, or that secret has been removed here.
    ///   `keyringDamaged` or `keyringRolledBack` if the file is damaged or is another keyring, which it never
    ///   overwrites: move that aside, and call this again. Also the custodian's own error, and the errors of a save.
    @discardableResult
    public func repair(using custodian: (any KeyCustodian)? = nil) throws -> CombineReport {
        try session.repair(using: custodian)
    }

    /// Adds the keys of any keyring, so that this one opens what that one sealed. It blocks for at most one save.
    ///
    /// None of them seals, and no slot comes with them. A disabled key stays disabled, and a named key gets a suffix if
    /// its name is taken. A key that has been destroyed here stays destroyed.
    ///
    /// - Parameters:
    ///   - export: The bytes of a keyring file or of a record.
    ///   - custodian: A way into them.
    /// - Returns: The keys that were new.
    /// - Throws: `keyringDamaged`, `noMatchingSlot` or the custodian's own error if they do not open,
    ///   `noMatchingSlot` if they are a copy that has removed a slot which is live here, and the errors of a save.
    @discardableResult
    public func importKeys(from export: some DataProtocol, using custodian: some KeyCustodian) throws -> [KeyID] {
        try session.save(session.holder.contents().importing(export, using: custodian))
    }
}
