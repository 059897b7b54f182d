/// The keys behind one keyring: a branch of a tree, and the source that keeps the tree up to date.
///
/// It adds two things to ``Message``: a budget that gives the salt, and a lane's cache of ciphers.
struct LiveKeys: MessageKeys {
    /// A lane that has been entered, and the budget if its charge made rotation due. Announce that outside the lane,
    /// since the user may rotate.
    typealias Charge = (lane: Lane, subkeys: Subkeys, due: KeyBudget?)

    let tree: KeyTree
    let branch: KeyTree.Branch
    let source: (any KeySource)?

    var suite: CipherSuite { tree.options.suite }
    var nonces: SealOptions.Nonces { tree.options.nonces }
    var messageKind: MessageHeader.Kind { MessageHeader.Kind(.message, suite) }
    var primaryBudget: KeyBudget? { tree.primaryBudget(of: branch) }

    func snapshot() throws -> KeyTree.Snapshot { try tree.snapshot(of: branch) }

    /// Every key that is not destroyed. For a purpose it derives them all anew, which ``snapshot()`` does not.
    func secrets(in keys: KeyTree.Snapshot) -> [SecretKey] { keys.root.secrets(along: branch.path) }

    func derived(for purpose: [UInt8]) -> LiveKeys {
        LiveKeys(tree: tree, branch: tree.branch(at: branch.path + [purpose]), source: source)
    }

    /// The keys, after checking their source if that is due.
    func confirmed() throws -> KeyTree.Snapshot {
        _ = try source?.confirm(.opening)
        return try snapshot()
    }

    /// Checks for newer keys now. The next seal or open uses what was found.
    func refresh(afterUnknownKey: Bool = false) throws {
        guard let source else { return }
        defer { tree.dropSubkeys() }
        try source.refresh(afterUnknownKey: afterUnknownKey)
    }

    func budget(for id: KeyID) throws -> KeyBudget {
        let entry = try snapshot().entry(id)
        return tree.book.budget(for: id, root: entry.root, created: entry.created)
    }

    // MARK: Messages

    // Inlined because every return that follows a system call is mispredicted, so each frame above the draw costs.
    @inline(__always)
    func seal(
        _ plaintext: RawBytes, context: RawBytes, as kind: MessageHeader.Kind, into output: MutableRawBytes
    ) throws {
        try withUnsafeTemporaryAllocation(byteCount: 16, alignment: 16) { buffer in
            let random = buffer.part(at: 0, count: nonces.randomSize)
            Random.fill(random)
            let size = plaintext.count + context.count
            var salt: UInt64 = 0
            let (lane, subkeys, due) = try enterLane(charging: CollectionOfOne(size)) { salt = $0 }
            defer { due?.announceRotation() }
            let header = MessageHeader(kind: kind, keyID: subkeys.keys.primary.id, salt: salt)
            try leaving(lane, with: subkeys, afterWorkOn: size) {
                try $0.seal(plaintext, header: header, random: random, context: context, into: output)
            }
        }
    }

    @inline(__always)
    func open(_ message: RawBytes, header: MessageHeader, context: RawBytes, into output: MutableRawBytes) throws -> Int
    {
        var hasRefreshed = false
        while true {
            let (lane, subkeys) = try enterLane(for: .opening)
            do {
                return try leaving(lane, with: subkeys, afterWorkOn: message.count) {
                    try $0.open(message, header: header, context: context, into: output)
                }
            } catch let error as SealwaxError {
                _ = consume subkeys
                if error.code == .authenticationFailed { try? budget(for: header.keyID).countFailedOpen() }
                // Another process may have added or enabled the key.
                guard source != nil, error.concernsKeyState, !hasRefreshed else { throw error }
                try refresh(after: error)
                hasRefreshed = true
            }
        }
    }

    /// Short text opens on the stack, with no `Data` in between.
    func openText(_ message: RawBytes, header: MessageHeader, context: RawBytes) throws -> String {
        func text(through buffer: MutableRawBytes) throws -> String {
            let count = try open(message, header: header, context: context, into: buffer)
            return try Plaintext.text(in: buffer.readOnly.part(at: 0, count: count))
        }
        let size = message.count - MessageHeader.overhead
        return try size <= 1024
            ? withScratch(size, text) : SecretBytes(largeCount: size) { _ in }.withMutableBytes(text)
    }

    private func refresh(after failure: SealwaxError) throws {
        do {
            try refresh(afterUnknownKey: true)
        } catch let error as SealwaxError where error.code != .locked {
            throw failure.followed(by: error, "The keyring file could not be reloaded: \(error.message)")
        }
    }

    // MARK: Lanes

    /// Charges the primary key a message of each size, and gives their salts. A ledger may take long, so it leases
    /// outside the lane. The caller must leave the lane.
    @inline(__always)
    func enterLane(charging sizes: some Collection<Int>, salts: (UInt64) -> Void) throws -> Charge {
        while true {
            let (lane, subkeys) = try enterLane(for: .sealing)
            let budget = subkeys.budget ?? tree.primaryBudget(of: branch, in: subkeys.keys)
            if subkeys.budget == nil { subkeys.budget = budget }
            switch budget.charge(sizes, salts: salts) {
            case .charged: return (lane, subkeys, nil)
            case .chargedAndDue: return (lane, subkeys, budget)
            case .short:
                // Locking the keyring must wipe the subkeys, however long the ledger takes.
                _ = consume subkeys
                lane.leave()
                try budget.lease(atLeast: UInt64(sizes.count))
            }
        }
    }

    /// Enters a lane whose keys their source has confirmed for this use. The caller must leave it.
    @inline(__always)
    func enterLane(for use: KeyUse) throws -> (lane: Lane, subkeys: Subkeys) {
        let (lane, subkeys) = try enterLane()
        guard source != nil, tree.options.environment.uptime > subkeys.confirmedUntil[use.rawValue] else {
            return (lane, subkeys)
        }
        lane.leave()
        return try confirmAndEnterLane(for: use)
    }

    /// Enters a lane, and gives it subkeys if it has none. The caller must leave it.
    @inline(__always)
    func enterLane() throws -> (lane: Lane, subkeys: Subkeys) {
        let lane = Lane.enter()
        return (lane, try branch.subkeys[lane] ?? fill(lane))
    }

    /// Runs the cipher's work, and leaves the lane. Long work leaves first, with subkeys of its own.
    @inline(__always)
    func leaving<Output>(
        _ lane: Lane, with subkeys: Subkeys, afterWorkOn size: Int, _ work: (Subkeys) throws -> Output
    ) rethrows -> Output {
        if size < smallestWorkOutsideLanes {
            defer { lane.leave() }
            return try work(subkeys)
        }
        tree.countLongWork(1)
        defer { tree.countLongWork(-1) }
        lane.leave()
        return try work(Subkeys(subkeys.keys, nonces: nonces))
    }

    /// The source may do I/O, so it is asked outside the lane. If another thread replaces the keys meanwhile, the
    /// answer is about the old ones, and the source is asked again.
    @inline(never)
    private func confirmAndEnterLane(for use: KeyUse) throws -> (lane: Lane, subkeys: Subkeys) {
        while true {
            let epoch = tree.epoch
            let answer = Result { try source?.confirm(use) ?? .infinity }
            tree.dropSubkeys()
            let confirmedUntil = try answer.get()
            let (lane, subkeys) = try enterLane()
            if subkeys.keys.epoch == epoch {
                subkeys.confirmedUntil[use.rawValue] = confirmedUntil
                return (lane, subkeys)
            }
            lane.leave()
        }
    }

    /// It leaves the lane if it throws.
    @inline(never)
    private func fill(_ lane: Lane) throws -> Subkeys {
        do {
            let subkeys = Subkeys(try snapshot(), nonces: nonces)
            branch.subkeys[lane] = subkeys
            return subkeys
        } catch {
            lane.leave()
            throw error
        }
    }
}

extension LiveKeys {
    /// Keys that never change. The options must have been validated.
    init(_ keys: KeySet, options: SealOptions) {
        let tree = KeyTree(.success(keys), options: options)
        self.init(tree: tree, branch: tree.root, source: nil)
    }

    init(_ key: SecretKey, options: SealOptions) { self.init(KeySet(primary: key), options: options) }
}
