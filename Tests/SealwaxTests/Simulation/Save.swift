import Foundation

@testable import Sealwax

// All that the simulation knows of the inside of a keyring is in this file.

/// One version of the keyring, as its bytes have it.
final class Save: CustomStringConvertible, @unchecked Sendable {
    struct Member {
        let id: String
        /// As it was set, with no suffix.
        let name: String
        let way: Way
    }

    struct Key {
        let id: KeyID
        let state: KeyringFile.KeyState
        let name: String?
        let disabledSince: Double?
        let isExposed: Bool

        var opens: Bool { state == .primary || state == .openOnly }
        var isInUse: Bool { opens || state == .named }
        var isWhole: Bool { state != .destroyed }
        /// The error for a use of it.
        var retirement: SealwaxError.Code? { isInUse ? nil : isWhole ? .keyDisabled : .keyDestroyed }
    }

    let number: Int
    let bytes: Data
    let keys: [Key]
    let members: [Member]
    let primary: KeyID
    /// The key that waits to become a store's primary, and the Unix time since when.
    let successor: (key: KeyID, since: Double)?
    private let contents: KeyringContents

    var knowledge = World.Knowledge()
    /// The earliest time from which each disabled key's wait may be counted.
    var waitBegan: [KeyID: Double] = [:]
    var isForged = false
    var isFlushed = true

    init(_ contents: KeyringContents, number: Int) {
        let body = contents.body
        (self.number, self.contents, bytes, primary) = (number, contents, contents.document.bytes, body.primary)
        successor = body.successor.map { ($0.key, $0.since) }
        keys = body.keys.map {
            Key(
                id: $0.id, state: .init(rawValue: $0.state.rawValue), name: $0.name,
                disabledSince: $0.disabledSince.map(Double.init),
                isExposed: $0.isExposed)
        }
        members = body.members.map { Member(id: $0.id.hexDigits, name: $1.name, way: Way($0.slot)) }
    }

    /// The signatures that `earlier` has are not checked again.
    convenience init(_ bytes: Data, number: Int, after earlier: Save) throws {
        let document = try KeyringDocument(bytes, path: "")
        let pair = Way(document.slots[0]).pair(in: earlier.contents)
        guard let contents = try earlier.contents.open(document, with: [pair]) else { throw document.lostSlot }
        self.init(contents, number: number)
    }

    subscript(id: KeyID) -> Key? { keys.first { $0.id == id } }

    var chosenKey: KeyID { successor?.key ?? primary }
    var wholeKeys: [KeyID] { keys.filter(\.isWhole).map(\.id) }
    var ways: [Way] { members.map(\.way) }
    var honestWays: [Way] { ways.filter { !$0.isThiefs } }
    var hasThief: Bool { members.contains(where: \.way.isThiefs) }
    var isSavedByThief: Bool { members.contains { $0.way.isThiefs && $0.id == contents.body.saver?.hexDigits } }
    /// Whether it has heard of a copy that cuts it off, or disputes a slot.
    var isHalted: Bool { !contents.body.settings.objections.isEmpty }
    var slotNames: [String] { contents.body.slots.map(\.slot.name) }

    // These excuse errors and choose what users do. Nothing is called safe on their word.
    func follows(_ earlier: Save) -> Bool { self === earlier || contents.body.covers(earlier.contents.body) }
    func trusts(_ other: Save) -> Bool { history.trusts(other.contents.body.claim) }
    /// Whether the other halts it, and was saved by a slot that it still has.
    func isHalted(byMembersCopy other: Save) -> Bool {
        let claim = other.contents.body.claim
        return contents.body.settings.objections.contains {
            $0.saver == claim.saver && claim.history.includes($0.history)
                && claim.saver.map(history.live.contains) == true
        }
    }
    func hasRemovals(of other: Save) -> Bool { history.hasRemovals(of: other.history) }

    private var history: History { contents.body.history }

    /// Everything in it is the same in each run of a seed.
    var description: String {
        let keys = keys.map { "\($0.id.short) \($0.id == successor?.key ? "next" : $0.name ?? "") \($0.state)" }
        let slots = members.map { "\($0.name) \($0.id.prefix(4))\($0.way.isThiefs ? "!" : "")" }
        let removals = history.removals.map { "-\($0.id.hexDigits.prefix(4))" }
        let saver = contents.body.saver?.hexDigits.prefix(4) ?? ""
        return "save \(number) by \(saver) (\((keys + slots + removals).joined(separator: ", ")))"
            + (isHalted ? ", halted" : "")
    }

    /// A copy away from every process, for the holder of one of its slots to change.
    func draft(through member: Member, on clock: Scheduler) -> Draft {
        Draft(
            contents: KeyringContents(
                body: contents.body, document: contents.document, slot: Data(hex: member.id),
                pair: member.way.pair(in: contents), environment: clock))
    }
}

/// A keyring that is changed with no file and no store: for the start of a history, on another device, or by the thief.
struct Draft {
    fileprivate(set) var contents: KeyringContents

    var primary: (id: KeyID, keyring: Keyring) {
        (contents.body.primary, Keyring(contents.body[contents.body.primary]!.key!))
    }

    mutating func setSlot(_ name: String, to way: Way) throws {
        try contents.set(NewSlot(named: name, by: way, fileID: contents.document.fileID), rotating: nil)
    }

    mutating func removeSlot(_ name: String, rotating: Bool) throws {
        try contents.removeSlot(name, rotating: rotating)
    }

    mutating func rotate(toRank rank: Int64? = nil) {
        contents.rotate()
        if let rank { contents.body.rank = rank }
    }

    mutating func disable(_ key: KeyID) throws { try contents.disable(key) }
    mutating func store(_ key: SecretKey, named name: String) throws { try contents.add(key, named: name) }

    /// Says that these keys were destroyed, later than anything that happened to them. It needs only their public IDs.
    mutating func claimDestroyed(_ keys: [KeyID]) {
        for key in keys where key != contents.body.primary && key != contents.body.chosenKey {
            contents.body.keys.removeAll { $0.id == key }
            contents.body.keys.append(KeyRecord(id: key, state: .destroyed, version: 1000, created: 0, retired: .here))
        }
    }

    mutating func saved() throws -> KeyringContents {
        contents.promoteSuccessor()
        try contents.save()
        return contents
    }
}

extension Draft {
    init(staleness: Double?, messageLimit: UInt64?, on clock: Scheduler) throws {
        contents = try KeyringContents(slot: "paper", custodian: Way.paper, path: "", options: SealOptions().on(clock))
        if let staleness { try contents.body.settings.setStaleness(staleness) }
        try contents.body.settings.setMessageLimit(messageLimit)
    }
}

extension Way {
    fileprivate init(_ slot: Slot) { self.init(slotKind: slot.kind, data: slot.data) }

    fileprivate func pair(in contents: KeyringContents) -> SlotKeyPair {
        let known = contents.body.slots.first { $0.id == contents.slot }?.slot.data
        return known == data ? contents.pair : SlotKeyPair(secret: secret, fileID: contents.document.fileID)
    }
}

extension Ring {
    /// Which save it goes by, and through which slot. Nil while it is locked.
    var standing: (bytes: Data, slot: String)? {
        holder.read { $0.contents.map { ($0.document.bytes, $0.slot.hexDigits) } }
    }
}

extension KeyringFile {
    var holder: SharedHolder { session.holder }

    static func unlock(on disk: some KeyringStorage, with way: Way, options: SealOptions) throws -> KeyringFile {
        KeyringFile(try FileSession(unlocking: disk, with: way, options: options))
    }
}

extension StoredKeyring {
    var holder: SharedHolder { session.holder }
}

extension KeyID {
    var short: Substring { description.prefix(4) }
}
