/// The keys of one purpose, each derived when it is used.
///
/// An envelope names a purpose key, which does not show its root key. So the root keys are tried in turn, and of each
/// try only a hash is kept: thousands of keys then cost a purpose kilobytes, and no root key is tried twice in vain.
final class PurposeKeys: Sendable {
    private struct Found {
        /// The hashes of the purpose keys' IDs, in the order of the root's entries, as far as those have been tried.
        var hashes: [Int32] = []
        var inUse: [KeyID: KeySet.Entry] = [:]
    }

    static var mostKeysKept: Int { 32 }

    let primary: KeySet.Entry?
    private let root: KeySet
    private let path: KeyTree.Path
    private let found: Locked<Found> = Locked(Found())

    init(of root: KeySet, along path: KeyTree.Path) {
        self.root = root
        self.path = path
        primary = root.entries[root.primary]?.derived(along: path)
    }

    /// A search can be long, so it works on a copy, under no mutex.
    func entry(_ id: KeyID) -> KeySet.Entry? {
        if id == primary?.secret?.id { return primary }
        var known = found.withLock { $0 }
        if let entry = known.inUse[id] { return entry }
        defer { found.withLock { if known.hashes.count >= $0.hashes.count { $0 = known } } }
        let wanted = Self.hash(id)
        for (index, parent) in root.entries.values.enumerated()
        where index == known.hashes.count || known.hashes[index] == wanted {
            let child = parent.derived(along: path)
            if index == known.hashes.count { known.hashes.append(Self.hash(child.secret?.id)) }
            guard child.secret?.id == id else { continue }
            if known.inUse.count == Self.mostKeysKept { known.inUse.remove(at: known.inUse.startIndex) }
            known.inUse[id] = child
            return child
        }
        return nil
    }

    private static func hash(_ id: KeyID?) -> Int32 { Int32(truncatingIfNeeded: id.hashValue) }
}
