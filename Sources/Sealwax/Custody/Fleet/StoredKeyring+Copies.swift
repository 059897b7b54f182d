import SealwaxFoundation

extension StoredKeyring {
    /// Brings another copy of this keyring together with it, as ``KeyringFile/combine(with:using:)`` does.
    ///
    /// If that brings a new primary, it waits as ``rotate()`` does.
    ///
    /// - Parameters:
    ///   - copy: An export of the same keyring.
    ///   - custodian: A way into that copy, if this keyring's slot does not open it. ``KeyService/custodian(for:)``
    ///     gives a key service's.
    /// - Returns: What changed.
    /// - Throws: As the file's does, and the errors of a change.
    @discardableResult
    public func combine(
        with copy: some DataProtocol, using custodian: (any KeyCustodian)? = nil
    ) async throws -> CombineReport {
        try await session.save(bringingIn: copy) { try $0.combining($1, using: custodian) }.get()
    }

    /// Combines what this process has into the record, as ``KeyringFile/repair(using:)`` does.
    ///
    /// A stored keyring does this by itself when it finds that its record has diverged. Call it for a record that is
    /// missing, which it never puts back unasked, since that may have been meant.
    ///
    /// - Parameter custodian: A way into a record that this process's own slot does not open. It is asked only then.
    /// - Returns: What changed in the record.
    /// - Throws: As the file's does, and the errors of a change.
    @discardableResult
    public func repair(using custodian: (any KeyCustodian)? = nil) async throws -> CombineReport {
        try await session.repair(using: custodian)
    }

    /// Adds the keys of any keyring, as ``KeyringFile/importKeys(from:using:)`` does.
    ///
    /// - Parameters:
    ///   - export: The bytes of a keyring file or of a record.
    ///   - custodian: A way into them.
    /// - Returns: The keys that were new.
    /// - Throws: As the file's does, and the errors of a change.
    @discardableResult
    public func importKeys(from export: some DataProtocol, using custodian: some KeyCustodian) async throws -> [KeyID] {
        try await session.save(bringingIn: export) { try $0.importing($1, using: custodian) }
    }
}
