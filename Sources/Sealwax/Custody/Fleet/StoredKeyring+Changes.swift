import SealwaxFoundation

extension StoredKeyring {
    // MARK: Keys

    /// Adds a key that only opens until it is promoted.
    ///
    /// - Parameter key: A new key, or one that has already sealed your data.
    /// - Returns: The key's ID.
    /// - Throws: As ``KeyringFile/addKey(_:)`` does, and the errors of a change.
    @discardableResult
    public func addKey(_ key: SecretKey = .generate()) async throws -> KeyID {
        try await session.save { try $0.add(key) }
        return key.id
    }

    /// Waits out the staleness, so that every process knows the key, and then makes it the one that seals.
    ///
    /// - Parameter key: A key that opens.
    /// - Throws: As ``KeyringFile/promote(_:)`` does, and the errors of a change.
    public func promote(_ key: KeyID) async throws {
        try await session.save { try $0.promote(key) }
        try await session.finishRotation()
    }

    /// Adds a key, waits out the staleness, and promotes it, or the key of a rotation that has begun since.
    ///
    /// So no process meets a key that it does not know. Others may seal under the old key for one more staleness.
    /// If this call is cancelled or its process ends, any other that may write finishes the rotation.
    ///
    /// - Returns: The primary afterwards, whoever made it.
    /// - Throws: The errors of a change.
    @discardableResult
    public func rotate() async throws -> KeyID {
        try await session.save { $0.rotate() }
        return session.holder.read(\.primary)
    }

    /// Rotates unless another process already has, so that many who find rotation due make one key between them.
    ///
    /// - Parameter due: The ID that ``BudgetOptions/onRotationDue`` gave.
    /// - Returns: The primary afterwards, whoever made it.
    /// - Throws: The errors of a change.
    @discardableResult
    public func rotate(ifPrimaryIs due: KeyID) async throws -> KeyID {
        let root = session.holder.tree.book.root(of: due)
        try await session.save { $0.rotate(ifPrimaryIs: root) }
        if session.holder.read(\.primary) == root { try await session.finishRotation() }
        return session.holder.read(\.primary)
    }

    /// Makes a key refuse to open: here at once, and everywhere within the staleness.
    ///
    /// - Parameter key: Any key but the primary.
    /// - Throws: As ``KeyringFile/disable(_:)`` does, and the errors of a change.
    public func disable(_ key: KeyID) async throws { try await session.save { try $0.disable(key) } }

    /// Lets a disabled key open again.
    ///
    /// - Parameter key: The keyring's own key, and not a purpose key.
    /// - Throws: As ``KeyringFile/enable(_:)`` does, and the errors of a change.
    public func enable(_ key: KeyID) async throws { try await session.save { try $0.enable(key) } }

    /// Erases a key that has been disabled for long enough, and with it whatever it sealed.
    ///
    /// - Parameters:
    ///   - key: A disabled key.
    ///   - wait: Seconds, by default a week. It is never less than the staleness.
    /// - Throws: As ``KeyringFile/destroy(_:ifDisabledFor:)`` does, and the errors of a change.
    public func destroy(_ key: KeyID, ifDisabledFor wait: TimeInterval = 7 * 86_400) async throws {
        let refusal = try await session.save { contents in
            let since = Double(contents.body[key]?.disabledSince ?? 0)
            return try contents.destroy(key, after: wait, staleness: contents.body.settings.wait(at: since))
        }
        if let refusal { throw refusal }
    }

    /// Keeps a key for you, such as an index key.
    ///
    /// - Parameters:
    ///   - key: The key.
    ///   - name: From 1 to 256 bytes. No other key takes it until this one is destroyed.
    /// - Throws: As ``KeyringFile/store(_:named:)`` does, and the errors of a change.
    public func store(_ key: SecretKey, named name: String) async throws {
        try await session.save { try $0.add(key, named: name) }
    }

    // MARK: Settings

    /// Changes the ``staleness`` for every process. After it is lowered, every wait keeps the old value until that has passed.
    ///
    /// - Parameter seconds: From 0.01 to 86,400.
    /// - Throws: `invalidArgument` for another value, and the errors of a change.
    public func setStaleness(_ seconds: TimeInterval) async throws {
        try await session.save { try $0.body.settings.setStaleness(seconds, at: $0.environment.unixTime) }
    }

    /// Stores how many messages each key may seal in the whole fleet. Every process obeys it within the staleness.
    ///
    /// - Parameter limit: Nil for none.
    /// - Throws: `invalidArgument` for 0, and the errors of a change.
    public func setMessageLimit(_ limit: UInt64?) async throws {
        try await session.save { try $0.body.settings.setMessageLimit(limit) }
        try await session.makeReady()
    }

    /// Notes this moment in the record, for `unlock` to insist on. It saves only if the keys or the removals have changed.
    ///
    /// - Returns: A short text that is not secret. Keep it with the deployment, and not in the store.
    /// - Throws: The errors of a change.
    public func checkpoint() async throws -> String { try await session.save { $0.body.addCheckpoint() } }

    // MARK: Slots

    /// Adds a way in, or replaces the one of that name.
    ///
    /// A process that used the old one asks its key service or its root again, or else must call ``repair(using:)``.
    ///
    /// - Parameters:
    ///   - name: From 1 to 256 bytes.
    ///   - custodian: The new way in. It runs off the cooperative pool, so it may block.
    ///   - rotating: As for a file. If it rotates, it waits as ``rotate()`` does.
    /// - Throws: As ``KeyringFile/setSlot(_:custodian:rotating:)`` does, and the errors of a change.
    public func setSlot(_ name: String, custodian: some KeyCustodian, rotating: Bool? = nil) async throws {
        let new = try await session.makeSlot(named: name, by: custodian)
        try await session.save { try $0.set(new, rotating: rotating) }
    }

    /// Removes a way in, and rotates. It waits as ``rotate()`` does.
    ///
    /// - Parameters:
    ///   - name: The slot's name.
    ///   - rotating: Pass false to go on sealing under a key that its secret can get from an old record.
    /// - Throws: As ``KeyringFile/removeSlot(_:rotating:)`` does, and the errors of a change.
    public func removeSlot(_ name: String, rotating: Bool = true) async throws {
        try await session.save { try $0.removeSlot(name, rotating: rotating) }
    }

    /// Removes every slot that you do not recognise, as ``KeyringFile/revoke(allExcept:)`` does. It waits as ``rotate()`` does.
    ///
    /// - Parameter recognised: Those of ``slots`` to keep. The slot that unlocked this keyring always stays.
    /// - Returns: The names of the slots that were removed.
    /// - Throws: The errors of a change.
    @discardableResult
    public func revoke(allExcept recognised: some Sequence<KeyringFile.SlotInfo>) async throws -> [String] {
        let kept = Set(recognised.map(\.slotID))
        return try await session.save { try $0.revoke(allExcept: kept) }
    }
}
