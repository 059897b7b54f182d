import Foundation

@testable import Sealwax

/// Makes a keyring file out of any input, as a thief with every secret would: encrypted, and signed where it must be.
struct Forger {
    /// An input's first byte says what the rest is.
    enum Form: UInt8, CaseIterable {
        /// Edits to one of the household's copies, whose new records are signed.
        case edits
        case metadata, metadataOfFormat1
        /// A whole body, with its length and its keys.
        case plaintext
        /// The text of a notice to the laptop, in a copy that it cannot open.
        case notice
        case file
    }

    let household: Household
    private let fileKey: SecretKey
    /// By public key. One file key serves every copy, which spares most of the work.
    private var wrappedKeys: [Data: Data] = [:]

    init() throws {
        household = try Household()
        fileKey = try Vectors.key()
        for holder in household.holders {
            wrappedKeys[holder.pair.publicKey] = fileKey.withUnsafeBytes {
                SlotKeyPair.wrap($0, for: holder.pair.publicKey)
            }
        }
    }

    func seeds() throws -> [Data] {
        var seeds: [Data] = Edits.seeds.map { [Form.edits.rawValue] + $0 }
        for stage in household.stages {
            var body: KeyringBody = stage.body
            // A sealed box differs on every run.
            for index in body.slots.indices { body.slots[index].slot.wrappedKey = Data() }
            let (current, older) = (try JSON.encode(body), try body.metadataOfFormat1())
            seeds += [[Form.metadata.rawValue] + current, [Form.metadataOfFormat1.rawValue] + older]
            if body.history.removals.isEmpty { continue }
            seeds.append([Form.plaintext.rawValue] + plaintext(of: current, version: 2))
            let notice = History(additions: body.history.additions, removals: body.history.removals)
            seeds.append(try [Form.notice.rawValue] + JSON.encode(notice))
        }
        return seeds
    }

    func copy(from input: Data) throws -> Data {
        var choices = Choices(input)
        switch choices.one(of: Form.allCases) {
        case .edits:
            return try copy(Edits(choices, in: household))
        case .metadata:
            return try file(plaintext(of: choices.rest, version: 2), version: 2, for: household.holders)
        case .metadataOfFormat1:
            return try file(plaintext(of: choices.rest, version: 1), version: 1, for: household.holders)
        case .plaintext:
            return try file(choices.rest, version: 2, for: household.holders)
        case .notice:
            let box: Data? = choices.rest.withUnsafeBytes { SlotKeyPair.wrap($0, for: household.laptop.pair.publicKey) }
            return try file(Data(), version: 2, for: [household.holders[1]], notices: [box ?? Data()])
        case .file:
            return choices.rest
        }
    }

    private func copy(_ edits: Edits) throws -> Data {
        var body: KeyringBody = edits.body
        let publicKeys: [Data] = body.members.map(\.addition.publicKey)
        for (index, key) in publicKeys.enumerated() { body.slots[index].slot.wrappedKey = wrappedKeys[key] ?? Data() }
        let metadata: Data = try edits.version == 1 ? body.metadataOfFormat1() : JSON.encode(body)
        return try file(
            plaintext(of: metadata, saying: body, version: edits.version), version: edits.version,
            for: publicKeys.compactMap(household.holder), notices: body.history.sealedNotices())
    }

    private func plaintext(of metadata: Data, version: Int) -> Data {
        let body: KeyringBody? =
            version == 1
            ? JSON.decode(Format1.self, from: metadata)?.upgraded(fileKey: fileKey)
            : JSON.decode(KeyringBody.self, from: metadata)
        return plaintext(of: metadata, saying: body, version: version)
    }

    /// Signs as the saver that the metadata names, and adds the bytes of the keys that it lists.
    private func plaintext(of metadata: Data, saying body: KeyringBody?, version: Int) -> Data {
        var plaintext = Data(framing: [metadata])
        if version > 1 {
            let saver = household.holder(of: body?.history.additions.first { $0.id == body?.saver }?.publicKey)
            plaintext += (saver ?? household.laptop).pair.sign(
                [Data("save".utf8), metadata], in: RepeatingEnvironment("save"))
        }
        for record in body?.keys ?? [] where record.state != .destroyed {
            plaintext += (household.keys.first { $0.id == record.id } ?? fileKey).withUnsafeBytes { Data($0) }
        }
        return plaintext
    }

    private func file(_ plaintext: Data, version: Int, for holders: [Household.Holder], notices: [Data] = []) throws
        -> Data
    {
        struct Outside: Encodable {
            let format: String = "sealwax-keyring"
            let version: Int
            let id: Data
            let slots: [Slot]
            let notices: [Data]
            let body: Data
        }
        let context: SealContext = ["keyring", household.fileID]
        let body: Data = try context.withBytes { context in
            try plaintext.withUnsafeBytes {
                try OneTimeKey(key: fileKey, suite: .chaCha20Poly1305).seal($0, context: context)
            }
        }
        let slots: [Slot] = holders.map { holder in
            var slot: Slot = holder.new.slot
            slot.wrappedKey = wrappedKeys[holder.pair.publicKey] ?? Data()
            return slot
        }
        return try JSON.encode(
            Outside(version: version, id: household.fileID, slots: slots, notices: notices, body: body))
    }
}

extension KeyringBody {
    /// With every member that format 1 came to have.
    fileprivate func metadataOfFormat1() throws -> Data {
        func json(_ value: some Encodable) throws -> String { String(decoding: try JSON.encode(value), as: UTF8.self) }
        let slots: [String] = try members.map { record, addition in
            try #"{"publicKey":\#(json(addition.publicKey)),"givenName":\#(json(addition.name)),"behind":[],"#
                + json(record.slot).dropFirst()
        }
        let keys: [String] = try keys.map { try #"{"arrivedAs":"named","# + json($0).dropFirst() }
        let sorted: [Data] = history.marks.sorted { $0.lexicographicallyPrecedes($1) }
        let text: String = try """
        {"generation":\(settings.version),"savedGeneration":1,"staleness":60,"marks":\(json(sorted)),\
        "marked":{"generation":0,"slots":\(json(members.map(\.addition.publicKey)))},\
        "rank":{"key":\(json(self.keys.last?.id)),"value":\(rank)},\
        "keys":[\(keys.joined(separator: ","))],"slots":[\(slots.joined(separator: ","))]}
        """
        return Data(text.utf8)
    }
}
