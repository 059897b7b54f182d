import SealwaxFoundation

extension KeyringFile {
    // MARK: Keys

    /// Adds a key that only opens until it is promoted. It blocks for one save.
    ///
    /// - Parameter key: A new key, or one that has already sealed your data. Adding it twice is harmless.
    /// - Returns: The key's ID.
    /// - Throws: `keyDisabled` or `keyDestroyed` if the file has retired the key, `invalidArgument` if it has another
    ///   use there, and the errors of a save.
    @discardableResult
    public func addKey(_ key: SecretKey = .generate()) throws -> KeyID {
        try session.save { try $0.add(key) }
        return key.id
    }

    /// Makes a key the one that seals. The old primary goes on opening. It blocks for one save.
    ///
    /// - Parameter key: A key that opens.
    /// - Throws: `unknownKey`, `keyDisabled`, `keyDestroyed`, `invalidArgument` for a named key or one that a removed
    ///   slot may know, and the errors of a save.
    public func promote(_ key: KeyID) throws { try session.save { try $0.promote(key) } }

    /// Adds a key and promotes it. It blocks for one save.
    ///
    /// Where copies of the file are handed out, take the two steps apart.
    ///
    /// - Returns: The new primary.
    /// - Throws: The errors of a save.
    @discardableResult
    public func rotate() throws -> KeyID { try session.save { $0.rotate() } }

    /// Rotates unless another process already has, so that many who find rotation due make one key between them.
    ///
    /// It blocks for at most one save.
    ///
    /// - Parameter due: The ID that ``BudgetOptions/onRotationDue`` gave. A purpose key stands for its key in the file.
    /// - Returns: The primary afterwards, whoever made it.
    /// - Throws: The errors of a save.
    @discardableResult
    public func rotate(ifPrimaryIs due: KeyID) throws -> KeyID {
        let root = session.holder.tree.book.root(of: due)
        return try session.save { $0.rotate(ifPrimaryIs: root) }
    }

    /// Makes a key refuse to open, to learn whether anything still needs it. It blocks for one save.
    ///
    /// - Parameter key: Any key but the primary. A named one is then refused by ``key(named:)``.
    /// - Throws: `unknownKey`, `keyDestroyed`, `invalidArgument` for the primary, and the errors of a save.
    public func disable(_ key: KeyID) throws { try session.save { try $0.disable(key) } }

    /// Lets a disabled key open again. It blocks for one save.
    ///
    /// - Parameter key: The file's own key, and not a purpose key: see ``Keyring/rootKeyID(of:)``.
    /// - Throws: `unknownKey`, `keyDestroyed`, and the errors of a save.
    public func enable(_ key: KeyID) throws { try session.save { try $0.enable(key) } }

    /// Erases a key that has been disabled for long enough, and with it whatever it sealed. It blocks for one save.
    ///
    /// Calling it for a key that is already destroyed does nothing.
    ///
    /// - Parameters:
    ///   - key: A disabled key.
    ///   - wait: Seconds, by default a week: long enough to notice what no longer opens. It is never less than a second
    ///     or than the staleness limit. The file keeps whole seconds, so it may be one second longer.
    /// - Throws: `keyInUse` if the key has not been disabled for that long. If the time is unknown, as after a
    ///   `disable` under a clock that was behind, the wait starts now. Also `unknownKey`, and the errors of a save.
    public func destroy(_ key: KeyID, ifDisabledFor wait: TimeInterval = 7 * 86_400) throws {
        let staleness = session.staleness.limit.isFinite ? max(session.staleness.limit, 1) : 1
        if let refusal = try session.save({ try $0.destroy(key, after: wait, staleness: staleness) }) { throw refusal }
    }

    /// Stores how many messages each key may seal, for every holder of the file. It blocks for at most one save.
    ///
    /// Its holders then count together, in `<path>.ledger` unless their options have a ledger.
    ///
    /// - Parameter limit: Nil for none but the safe one. A lower ``BudgetOptions/messagesPerKey`` still holds.
    /// - Throws: `invalidArgument` for 0, and the errors of a save.
    public func setMessageLimit(_ limit: UInt64?) throws {
        try session.save { try $0.body.settings.setMessageLimit(limit) }
    }

    /// Keeps a key for you, such as an index key or an old CryptoKit key. It blocks for one save.
    ///
    /// - Parameters:
    ///   - key: The key. Storing it twice under one name is harmless.
    ///   - name: From 1 to 256 bytes.
    /// - Throws: `invalidArgument` if another key has the name or this one has another use, and the errors of a save.
    public func store(_ key: SecretKey, named name: String) throws {
        try session.save { try $0.add(key, named: name) }
    }

    /// The key stored under a name. It checks for a newer file before it says nil.
    ///
    /// - Parameter name: The name that it was stored under.
    /// - Returns: Nil if there is none.
    /// - Throws: `locked`, `keyDisabled`, and the errors of ``reload()`` if it had to check.
    public func key(named name: String) throws -> SecretKey? {
        _ = try session.confirm(.opening)
        if let key = try session.holder.contents().key(named: name) { return key }
        try session.refresh()
        return try session.holder.contents().key(named: name)
    }

    // MARK: Slots

    /// Adds a way in, or replaces the one of that name. It blocks while the custodian works, and for one save.
    ///
    /// It needs none of the other slots' secrets.
    ///
    /// - Parameters:
    ///   - name: From 1 to 256 bytes.
    ///   - custodian: The new way in.
    ///   - rotating: Whether to rotate too. By default it does if a slot is replaced, since the old secret still opens
    ///     old copies of the file. Moving a slot to another key of the same root keyring does not.
    /// - Throws: `invalidArgument` if the secret already has a use in the file, `limitExceeded` for too many slots or
    ///   too high a cost, the custodian's own error, and the errors of a save.
    public func setSlot(_ name: String, custodian: some KeyCustodian, rotating: Bool? = nil) throws {
        let new = try NewSlot(named: name, by: custodian, fileID: session.holder.contents().document.fileID)
        try session.save { try $0.set(new, rotating: rotating) }
    }

    /// Removes a way in, and rotates. The slots that it added stay. It blocks for one save.
    ///
    /// - Parameters:
    ///   - name: The slot's name. For one that was stolen, call ``revoke(allExcept:)``.
    ///   - rotating: Pass false to go on sealing under a key that its secret can get from an old copy of the file.
    /// - Throws: `invalidArgument` if there is no such slot or it unlocked this file, and the errors of a save.
    public func removeSlot(_ name: String, rotating: Bool = true) throws {
        try session.save { try $0.removeSlot(name, rotating: rotating) }
    }

    /// Removes every slot that the user does not recognise, along with any that a thief has yet to show, and rotates.
    ///
    /// It also ends a dispute in this device's favour, and works while it is cut off. It blocks for one save.
    ///
    /// - Parameter recognised: Those of ``slots`` to keep. The slot that unlocked this file always stays.
    /// - Returns: The names of the slots that were removed.
    /// - Throws: The errors of a save. If only the publishing fails, the revocation holds on this device.
    @discardableResult
    public func revoke(allExcept recognised: some Sequence<SlotInfo>) throws -> [String] {
        let kept = Set(recognised.map(\.slotID))
        return try session.save { try $0.revoke(allExcept: kept) }
    }
}
