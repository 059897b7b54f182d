/// A holder that threads share, and the keys that come from it. Its mutex is never held across I/O or a user's code.
final class SharedHolder: Sendable {
    let tree: KeyTree
    private let holder: Locked<KeyringHolder>

    /// For a keyring that has just been read or written, as of `began`.
    init(_ first: KeyringContents, began: Double, options: SealOptions, isInStore: Bool) throws {
        try first.body.settings.check(options)
        tree = KeyTree(.success(first.body.keySet), options: options, isInStore: isInStore)
        holder = Locked(KeyringHolder(first, began: began, isInStore: isInStore))
    }

    var snapshot: KeyringHolder { holder.withLock { $0 } }

    func contents() throws -> KeyringContents { try read { try $0.unlocked() } }

    func keyring(from source: some KeySource) -> Keyring {
        Keyring(keys: LiveKeys(tree: tree, branch: tree.root, source: source))
    }

    func read<Output>(_ body: (KeyringHolder) throws -> Output) rethrows -> Output {
        try holder.withLock { try body($0) }
    }

    /// Comes before the read. A copy taken after it could be newer than what is stored, and pass for a rollback.
    func beginReading() throws -> KeyringHolder.Reading {
        let start = snapshot
        return KeyringHolder.Reading(start: start, began: try start.unlocked().environment.uptime)
    }

    /// Tells the user of a repair, if there was one.
    func report(_ repair: CombineReport?) { if let repair { tree.options.staleness.onRepair?(repair) } }

    /// Returns once no lane still serves keys that the change has replaced, and tells the user of a new failure.
    func update<Output>(_ change: (inout KeyringHolder) throws -> Output) rethrows -> Output {
        let (output, newFailure) = try holder.withLock { holder in
            let (revision, known) = (holder.revision, holder.failure)
            let output = try change(&holder)
            let isNewFailure = holder.failure?.error.description != known?.error.description
            if holder.revision != revision {
                tree.replaceKeys(with: holder.contents.map { .success($0.body.keySet) } ?? .failure(holder.absence))
            } else if isNewFailure || holder.failure?.permitsSealing != known?.permitsSealing {
                tree.withdrawConfirmations()
            }
            return (output, isNewFailure ? holder.failure?.error : nil)
        }
        tree.dropSubkeys()
        if let newFailure { tree.options.staleness.onFailure?(newFailure) }
        return output
    }
}
