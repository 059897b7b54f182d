/// A keyring's keys as they change, and the keys of every purpose derived from them.
///
/// A thread may take its mutex while it is in a lane, and never the other way round.
final class KeyTree: Sendable {
    /// The purposes that lead from the root, by their bytes: `String` would confuse composed and decomposed names.
    typealias Path = [[UInt8]]

    /// The root, or one purpose. It does not keep its tree alive, so releasing a keyring returns its leases.
    final class Branch: Sendable {
        let path: Path
        let subkeys: PerLane<Subkeys> = PerLane()
        /// So that a locked keyring still has a budget to show. The tree's mutex guards it.
        fileprivate nonisolated(unsafe) var lastPrimaryBudget: KeyBudget?

        init(_ path: Path) { self.path = path }
    }

    /// A branch's keys as of one epoch, which may have passed: a lane must not mix two sets of keys.
    struct Snapshot {
        let epoch: Int
        let root: KeySet
        let primary: SecretKey
        fileprivate let purpose: PurposeKeys?

        func find(_ id: KeyID) -> KeySet.Entry? { purpose == nil ? root.entries[id] : purpose?.entry(id) }

        /// A root key that was destroyed left nothing to derive from, so its purpose key cannot be told from a stranger's.
        func entry(_ id: KeyID) throws -> KeySet.Entry {
            if let entry = find(id) { return entry }
            let error = SealwaxError.unknownKey(id)
            let destroyed = purpose == nil ? [] : root.entries.filter { $0.value.secret == nil }.map(\.key.description)
            guard let example = destroyed.min() else { throw error }
            throw error.followed(by: nil, "It may be the purpose key of a destroyed key, such as \(example).")
        }

        func key(_ id: KeyID) throws -> SecretKey { try id == primary.id ? primary : entry(id).key(id) }
    }

    private struct Purpose {
        weak var branch: Branch?
        /// Nil until it is next needed.
        var keys: PurposeKeys?
    }

    private struct State {
        var root: Result<KeySet, SealwaxError>
        var epoch: Int = 0
        /// The lanes have nothing from before this epoch.
        var epochOfLanes: Int = 0
        var purposes: [Path: Purpose] = [:]
        var countToPruneAt: Int = 16
        /// The newest purposes, kept alive for callers that derive a keyring for each call.
        var recent: [Branch] = []
        /// The calls that are at work outside the lanes, by fork generation, since a child inherits none of them.
        var longWork: [Int: Int] = [:]
    }

    private static let recentPurposes: Int = 256

    let options: SealOptions
    let book: BudgetBook
    let root: Branch = Branch([])
    private let state: Locked<State>

    init(_ keys: Result<KeySet, SealwaxError>, options: SealOptions, isInStore: Bool = false) {
        self.options = options
        let terms = KeyBudget.Terms(options: options.budget, environment: options.environment, isInStore: isInStore)
        book = BudgetBook(terms, storedLimit: try? keys.get().messageLimit)
        state = Locked(State(root: keys))
    }

    /// Counts the changes that outdate what is in the lanes.
    var epoch: Int { state.withLock { $0.epoch } }

    func snapshot(of branch: Branch) throws -> Snapshot {
        try state.withLock { state in
            let root = try state.root.get()
            var purpose: PurposeKeys?
            if !branch.path.isEmpty {
                purpose = state.purposes[branch.path]?.keys ?? PurposeKeys(of: root, along: branch.path)
                state.purposes[branch.path]?.keys = purpose
            }
            let entry = purpose?.primary ?? root.entries[root.primary]
            guard let primary = try entry?.key(root.primary) else { throw SealwaxError.unknownKey(root.primary) }
            return Snapshot(epoch: state.epoch, root: root, primary: primary, purpose: purpose)
        }
    }

    func primaryBudget(of branch: Branch, in keys: Snapshot) -> KeyBudget {
        let root = keys.root.primary
        let budget = book.budget(for: keys.primary.id, root: root, created: keys.root.entries[root]?.created)
        state.withLock { _ in branch.lastPrimaryBudget = budget }
        return budget
    }

    /// The primary key's budget; while locked, that of the last primary that was counted.
    func primaryBudget(of branch: Branch) -> KeyBudget? {
        guard let keys = try? snapshot(of: branch) else { return state.withLock { _ in branch.lastPrimaryBudget } }
        return primaryBudget(of: branch, in: keys)
    }

    func branch(at path: Path) -> Branch {
        state.withLock { state in
            if let known = state.purposes[path]?.branch { return known }
            if state.purposes.count >= state.countToPruneAt {
                state.purposes = state.purposes.filter { $0.value.branch != nil }
                state.countToPruneAt = 2 * state.purposes.count + 16
            }
            let branch = Branch(path)
            state.purposes[path, default: Purpose()].branch = branch
            if state.recent.count == Self.recentPurposes { state.recent.removeFirst() }
            state.recent.append(branch)
            return branch
        }
    }

    /// Takes new keys, or the reason why there are none. Call ``dropSubkeys()`` next, under no mutex.
    ///
    /// References are dropped and the last release wipes: wiping in place could seal under zeros.
    func replaceKeys(with keys: Result<KeySet, SealwaxError>) {
        state.withLock { state in
            if case .success(let keys) = keys { book.obey(storedLimit: keys.messageLimit) }
            state.root = keys
            state.epoch += 1
            state.purposes = state.purposes.mapValues { Purpose(branch: $0.branch) }
        }
    }

    /// Makes the lanes ask their source again, though the keys are the same. Call ``dropSubkeys()`` next.
    func withdrawConfirmations() { state.withLock { $0.epoch += 1 } }

    /// Returns once no lane is behind. Whoever learns of a change calls it, since whoever made it may not be done yet.
    func dropSubkeys() {
        let behind: (epoch: Int, branches: [Branch])? = state.withLock { state in
            state.epochOfLanes < state.epoch ? (state.epoch, [root] + state.purposes.values.compactMap(\.branch)) : nil
        }
        guard let behind else { return }
        PerLane.clear(behind.branches.map(\.subkeys))
        state.withLock { $0.epochOfLanes = max($0.epochOfLanes, behind.epoch) }
    }

    /// Counts work that begins or ends outside the lanes, with schedules of its own that no change of keys waits for.
    @inline(never)
    func countLongWork(_ change: Int) { state.withLock { $0.longWork[Host.forkGeneration, default: 0] += change } }

    /// Whether it has been locked, and some long work still has keys from before.
    var isStillLocking: Bool {
        state.withLock { (try? $0.root.get()) == nil && $0.longWork[Host.forkGeneration, default: 0] > 0 }
    }
}
