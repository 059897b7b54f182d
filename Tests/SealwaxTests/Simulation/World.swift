import Foundation

@testable import Sealwax

/// One history of processes that share a keyring, in a store or in a file on one or two devices.
///
/// They run the code that ships, on real documents and with the default options. Only the clock, the generator of keys,
/// the disk and the store are stand-ins. The scheduler runs one task at a time, so nothing here needs a mutex.
final class World: @unchecked Sendable {
    enum Kind: CaseIterable { case file, store }

    enum Event: CaseIterable {
        case pausedPastTheWaitAfterReading, crashedWhileSaving, lockedDuringCall, unlockedOverOlderFile, copiesSettled
        case writeFailed, repairedOnRelease
        // Files and stores, from here on.
        case sealed, opened, streamed, sealRefused, streamRefused, fileRewrapped, sealedUnderFormerPrimary
        case saved, rotated, disabled, enabled, destroyed, destroyedKeyHadSealed, destroyTooEarly, metRetiredKey
        case named, namedKeyRead, slotRemoved, slotReplaced, removedWithoutRotation, revoked, ownSlotGone
        case crashed, restored, putBack, repaired, combineAddedKeys, lostWithItsLastHolder, budgetExhausted
        case thiefShutOut, sealedInSecret, forgeryRepaired, forgeryRefused, recoverySlotAttacked
        // Stores alone, from here on.
        case openedUnderStagedKey, successorShared, rotationCancelled, rotationFinishedByAnother, serviceAskedAgain
        case servedDuringOutage, keysStale, frozenPastStaleness, hungCallPassed, stormInOutage, stormOfUnknownKeys
        case saveRefused, answerLost, lostAnswerResolved, lateWriteStored, lateWriteRefused, sealedAfterRestore
        case leased, failedOver, erased

        static func all(of kind: Kind) -> [Event] {
            Array(kind == .file ? allCases.prefix { $0 != .openedUnderStagedKey } : allCases.drop { $0 != .sealed })
        }
    }

    /// What a history starts from.
    struct Setup: Hashable {
        /// Nil for a file, which goes by its options.
        let storeStaleness: Double?
        let hasService: Bool
        let hasThief: Bool
        let hasLimit: Bool

        var deviceKind: String { hasService ? Way.serviceKind : "device" }
    }

    /// It makes leases of four messages. Each key starts with most of it spent, so that a history reaches it.
    static let limit: UInt64 = 1024
    static let spent: UInt64 = limit - 10

    let kind: Kind
    let clock: Scheduler
    let setup: Setup
    let staleness: Double
    /// Whether files and records may be overwritten by other copies.
    let hasRestores: Bool
    private var random: Seeded

    var places: [Place] = []
    var processes: [Process] = []
    var tasks: [Task<Void, Never>] = []
    var saves: [Save] = []
    var envelopes: [(bytes: Data, key: KeyID)] = []
    var ledgers: [KeyID: (now: KeyUsage, before: KeyUsage)] = [:]
    var truth = Truth()
    var isSettling = false
    var secretCount = 2

    private(set) var counts: [Event: Int] = [:]
    private(set) var violation: String?
    private(set) var steps: [String] = []
    private var log: [() -> String] = []

    private init(_ kind: Kind, seed: Int) {
        var random = Seeded(state: ~UInt64(seed))
        func percent(_ chance: UInt64) -> Bool { random.next() % 100 < chance }
        let isStore = kind == .store
        setup = Setup(
            storeStaleness: !isStore ? nil : percent(70) ? 60 : 1, hasService: isStore && percent(55),
            hasThief: percent(50), hasLimit: percent(isStore ? 25 : 10))
        hasRestores = percent(70)
        staleness = setup.storeStaleness ?? SealOptions().staleness.limit
        (self.kind, self.random, clock) = (kind, random, Scheduler(seed: seed))
    }

    /// Its steps are kept if it fails, or if they are asked for.
    static func history(of kind: Kind, seed: Int, keepingSteps: Bool = false) async throws -> World {
        let world = World(kind, seed: seed)
        try await world.clock.run { await world.run() }
        if keepingSteps || world.violation != nil { world.steps = ["\(world.setup)"] + world.log.map { $0() } }
        // The entries refer to it, and would keep it alive.
        world.log = []
        return world
    }

    var now: Double { clock.uptime }

    func int(below count: Int) -> Int { Int(random.next() % UInt64(count)) }
    func percent(_ chance: Int) -> Bool { int(below: 100) < chance }
    func seconds(upTo most: Double) -> Double { most * Double.random(in: 0.001...1, using: &random) }
    func pick<Value>(_ values: [Value]) -> Value? { values.isEmpty ? nil : values[int(below: values.count)] }

    static let moment: Double = 0.004

    /// Mostly a moment, and now and then longer than any limit or wait.
    func pauseLength() -> Double {
        switch isSettling ? 99 : int(below: 100) {
        case 0..<2: seconds(upTo: 6 * staleness)
        case 2..<(kind == .file ? 10 : 5): seconds(upTo: 1.5 * staleness)
        default: seconds(upTo: Self.moment)
        }
    }

    func sleep(_ seconds: Double) async { try? await clock.sleep(seconds: seconds) }
    func spawn(_ work: @escaping @Sendable () async -> Void) { tasks.append(clock.start(work)) }

    func note(_ event: Event, if hasHappened: Bool = true) { if hasHappened { counts[event, default: 0] += 1 } }

    func require(_ holds: Bool, else broken: Violation, file: String = #fileID, line: Int = #line) {
        guard !holds, violation == nil else { return }
        record("here it breaks")
        violation = "\(broken) at \(file.split(separator: "/").last!):\(line)"
    }

    /// The text is made only if the steps are kept.
    func record(_ text: @autoclosure @escaping () -> String) {
        let time = now - 1000
        if violation == nil { log.append { String(format: "%8.3f ", time) + text() } }
    }
}

extension World {
    /// Where a keyring is stored: one device's file, or the record in the store.
    final class Place: CustomStringConvertible {
        let description: String
        /// What it has had. Nil stands for a missing or an erased keyring.
        var history: [(since: Double, save: Save?)]
        var isErased = false
        var awayUntil: Double = 0
        var fullUntil: Double = 0
        /// Who has the file lock.
        var saver: Process?
        /// Counts the times that anything but a save has replaced it.
        var overwrites = 0
        /// Joining again drops the removals of the side that was turned down, which to others looks like a restore.
        var hasGoneBack: Bool {
            let saves = history.compactMap(\.save)
            return overwrites > 0 || zip(saves, saves.dropFirst()).contains { !$1.hasRemovals(of: $0) }
        }

        init(_ number: Int, _ saves: [Save]) { (description, history) = ("place \(number)", saves.map { (0, $0) }) }

        var save: Save? { history[history.count - 1].save }

        func has(since time: Double, _ fits: (Save) -> Bool) -> Bool {
            history[(history.lastIndex { $0.since < time } ?? 0)...].contains { $0.save.map(fits) == true }
        }
    }

    final class Process: CustomStringConvertible, @unchecked Sendable {
        let description: String
        let place: Place
        /// The name of the slot that it unlocks with.
        let slotName: String
        let usesService: Bool
        var ring: (any Ring)?
        /// What it was handed for an earlier request.
        var keyring: Keyring?
        /// The save that it was last seen to have in memory, and its way into that. Locking leaves both.
        var save: Save?
        var way: Way?
        var sealedUnder: [KeyID] = []
        var isAlive = true
        /// Whether it has let go of its keyring, or is about to.
        var isDone = false
        var isLocked = false
        var lockedAt: Double = -.infinity
        var unlockBegan: Double = -.infinity
        var frozenUntil: Double = 0
        var userCount = 0
        /// Until when the simulation last gave it cause for each error.
        var provoked: [SealwaxError.Code: Double] = [:]
        var hangs: [Double] = []
        /// When its requests called the store, by record.
        var calls: [String: [Double]] = [:]
        /// When its requests' calls went on, having been held up.
        var resumptions: [Double] = []

        init(_ number: Int, at place: Place, slotName: String, usesService: Bool) {
            (description, self.place) = ("process \(number)", place)
            (self.slotName, self.usesService) = (slotName, usesService)
        }

        var isRunning: Bool { isAlive && !isDone }
        var hasLostItsSlot: Bool { way.map { place.save?.ways.contains($0) == false } ?? false }

        func provoke(_ codes: SealwaxError.Code..., until time: Double) {
            for code in codes { provoked[code] = max(provoked[code] ?? time, time) }
        }

        func wasProvoked(_ codes: SealwaxError.Code..., since time: Double) -> Bool {
            codes.contains { provoked[$0].map { $0 >= time } ?? false }
        }
    }

    /// What a user means by one public call, and what it has read and written so far. The tasks that it starts share it.
    final class Call: @unchecked Sendable {
        enum Aim: Equatable {
            case request, change, unlock, repair
            case disable(KeyID)
            case destroy(KeyID, wait: Double)
            case endSlot(String, rotates: Bool)
            case revoke
        }

        static let running = TaskLocal<Call?>(wrappedValue: nil)

        let aim: Aim
        let process: Process
        let began: Double
        /// The save that the process had when it began.
        let known: Save?
        /// The custodian that it was given.
        let way: Way?
        /// The error with which the library must be allowed to refuse it, if this is the keyring.
        var refusal: (Save) -> SealwaxError.Code? = { _ in nil }
        /// The errors that are right if it repairs first, when nothing stored shows the keyring that it changes.
        var refusalsAfterRepair: [SealwaxError.Code] = []
        var read: (save: Save?, overwrites: Int)?
        /// What it has read or written, in order.
        var met: [Save] = []
        var written: [Save] = []
        /// Counts its saves that brought new keys or slots.
        var growths = 0
        var hasMetOlderSave = false
        var hasLostAnswer = false
        /// Whether its own change was a removal with a rotation, in a save that the thief is out of.
        var hasShutOut = false

        init(_ aim: Aim, by process: Process, with way: Way?, at time: Double) {
            (self.aim, self.process, self.way, began, known) = (aim, process, way, time, process.save)
        }
    }
}

extension World.Process {
    var call: World.Call? { World.Call.running.get().flatMap { $0.process === self ? $0 : nil } }
}
