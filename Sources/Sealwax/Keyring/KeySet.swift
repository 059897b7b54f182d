/// The keys of a keyring at one moment.
struct KeySet: Sendable {
    struct Entry: Sendable {
        /// Nil once it is destroyed. A disabled key is kept, so that its purpose keys can be named as disabled too.
        var secret: SecretKey?
        /// The key that this one was derived from through all its purposes, or else its own ID.
        let root: KeyID
        /// Unix seconds, where a keyring file records it.
        var created: Int64?
        var isDisabled: Bool = false

        func key(_ id: KeyID) throws -> SecretKey {
            guard let secret else { throw SealwaxError.keyDestroyed(id) }
            guard !isDisabled else { throw SealwaxError.keyDisabled(id, root: root) }
            return secret
        }

        /// The purpose key, in the same state.
        func derived(along path: KeyTree.Path) -> Entry {
            let child = secret.map { path.reduce($0) { SecretKey(storage: $0.derived(.purpose, from: $1)) } }
            return Entry(secret: child, root: root, created: created, isDisabled: isDisabled)
        }
    }

    let primary: KeyID
    let entries: [KeyID: Entry]
    /// The messages that each key may seal, if the keyring stores a limit.
    var messageLimit: UInt64?
    /// The keys of other keyrings that this one's slots need.
    var keysBehindSlots: [KeyID] = []

    /// The purpose key of every key that is not destroyed. To find one of them, ``PurposeKeys`` costs far less.
    func secrets(along path: KeyTree.Path) -> [SecretKey] {
        entries.values.compactMap { $0.derived(along: path).secret }
    }
}

extension KeySet {
    init(primary: SecretKey, others: [SecretKey] = []) {
        var entries = [primary.id: Entry(secret: primary, root: primary.id)]
        for key in others { entries[key.id] = Entry(secret: key, root: key.id) }
        self.init(primary: primary.id, entries: entries)
    }
}
