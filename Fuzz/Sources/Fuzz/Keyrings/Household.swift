import Foundation

@testable import Sealwax

/// One keyring at several moments of an honest life, and every secret that it has had.
struct Household {
    struct Holder {
        let custodian: any KeyCustodian
        let new: NewSlot

        var pair: SlotKeyPair { new.pair }
    }

    /// The laptop, whose view the targets take, the phone, the tablet, the recovery code and two strangers.
    let holders: [Holder]
    /// The laptop's copy: upgraded from format 1, with more slots, and without the tablet. Then two of the phone's.
    let stages: [KeyringContents]
    /// Those of every stage, and some that none has.
    let keys: [SecretKey]
    let fileID: Data
    /// The records of every stage, whose signatures an oracle need not check for each input.
    let history: History

    var laptop: Holder { holders[0] }
    var code: Holder { holders[3] }

    init() throws {
        let environment = RepeatingEnvironment("household")
        let fileID: Data = environment.bytes(KeyringDocument.idSize)
        func newKey() -> SecretKey { SecretKey(filledBy: environment.fill) }
        let holders: [Holder] = try ["laptop", "phone", "tablet", "paper", "desk", "watch"].map { name in
            let custodian: any KeyCustodian = name == "paper" ? RecoveryCode(in: environment) : newKey()
            return Holder(custodian: custodian, new: try NewSlot(named: name, by: custodian, fileID: fileID))
        }
        let founders = holders.prefix(2).map {
            Signed(Addition($0.new.slot, publicKey: $0.pair.publicKey, sponsor: nil))
        }
        let first: SecretKey = newKey()
        var contents = KeyringContents(
            body: KeyringBody(
                history: History(additions: founders, marks: [environment.bytes(History.markSize)]),
                slots: zip(founders, holders).map {
                    SlotRecord(id: $0.id, slot: $1.new.slot, knownSince: 0, behind: [])
                },
                keys: [KeyRecord(id: first.id, state: .primary, created: 1_750_000_000, key: first)]),
            document: KeyringDocument(fileID: fileID, path: "fuzz"), slot: founders[0].id, pair: holders[0].pair,
            environment: environment)
        var stages: [KeyringContents] = []
        func stage(_ change: (inout KeyringContents) throws -> Void) throws {
            try change(&contents)
            contents.promoteSuccessor()
            try contents.savePublished()
            stages.append(contents)
        }
        try stage { $0.startSharing() }
        try stage { for holder in holders[2...3] { try $0.add(holder.new) } }
        try stage {
            let (spare, destroyed) = (newKey(), $0.body.keys.count)
            try $0.removeSlot("tablet", rotating: true)
            $0.promoteSuccessor()
            try $0.add(spare)
            try $0.disable(spare.id)
            try $0.add(newKey(), named: "index")
            $0.body.keys.insert(
                KeyRecord(id: newKey().id, state: .destroyed, created: 0, retired: .here), at: destroyed)
            _ = $0.body.addCheckpoint()
        }
        contents = stages[1]
        (contents.slot, contents.pair, contents.body.settings.sharing) = (founders[1].id, holders[1].pair, nil)
        try stage {
            $0.startSharing()
            try $0.add(holders[4].new)
            $0.rotate()
        }
        try stage { try $0.removeSlot("laptop", rotating: true) }

        (self.holders, self.stages, self.fileID) = (holders, stages, fileID)
        history = stages.reduce(into: History()) { $0.add($1.body.history) }
        var seen: Set<KeyID> = []
        keys = (stages.flatMap { $0.body.keys.compactMap(\.key) } + (0..<3).map { _ in newKey() })
            .filter { seen.insert($0.id).inserted }
    }

    /// One of the laptop's copies, with an environment of its own, so that no input depends on an earlier one.
    func laptopsCopy(_ choices: inout Choices) -> KeyringContents {
        let stage: KeyringContents = choices.one(of: Array(stages.prefix(3)))
        return KeyringContents(
            body: stage.body, document: stage.document, slot: stage.slot, pair: stage.pair,
            environment: RepeatingEnvironment("laptop", unixTime: 1_800_000_100))
    }

    func holder(of publicKey: Data?) -> Holder? { holders.first { $0.pair.publicKey == publicKey } }

    /// What the bytes hold, if anyone can open them.
    func body(in bytes: Data) -> KeyringBody? {
        guard let document = try? KeyringDocument(bytes, path: "fuzz") else { return nil }
        for holder in holders {
            // Every slot has the same file key, so a body that is damaged for one is so for all.
            do {
                if let body = try document.open(document.slots, with: holder.pair, known: history) { return body }
            } catch {
                return nil
            }
        }
        return nil
    }
}

extension KeyringBody {
    /// The keys whose bytes it has.
    var heldKeys: Set<KeyID> { Set(keys.filter { $0.key != nil }.map(\.id)) }
}
