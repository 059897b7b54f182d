import Foundation

@testable import Sealwax

/// A shared folder, in which anyone may have put anything.
///
/// The first byte chooses our own file, and the second what follows the first sync. Between separators follow up to five
/// other files: each a name, then what `Forger` reads.
struct SharedFolders: FuzzTarget {
    /// Settling and joining each cost more than the first sync, so most inputs have neither.
    private enum Sequel: UInt8 { case settle, join }

    private static let separator: Data = Data([0xFF, 0xFE])

    let seeds: [Data]
    private let forger: Forger
    private let root: URL = FileManager.default.temporaryDirectory.appending(path: "sealwax-fuzz-\(UUID())")

    private var folder: URL { root.appending(path: "shared") }

    init() throws {
        forger = try Forger()
        let copies: [Data] = try forger.seeds()
        seeds = copies.indices.flatMap { index in
            let one: Data = [UInt8(index % 7)] + copies[index]
            let others: [Data] = [2, 3].map { Self.separator + [$0] + copies[(index + Int($0)) % 10] }
            let start = Data([UInt8(index % 3), UInt8(index % 8)])
            return [start + one, start + one + others.joined()]
        }
    }

    func check(_ input: Data) throws {
        var choices = Choices(input)
        let ours: KeyringContents = forger.household.laptopsCopy(&choices)
        let sequel = Sequel(rawValue: UInt8(choices.byte() % 8))
        // Most mutations only damage a copy. To a folder such copies are all alike, and `KeyringInside` fuzzes the damage.
        let mayHaveDamage: Bool = input.digest[0] % 16 == 0 || seeds.contains(input)
        var copies: [(name: String, bytes: Data)] = []
        for part in choices.rest.split(separator: Self.separator).prefix(5) {
            var choices = Choices(part)
            let name: String = name(&choices, beside: ours.body.settings.sharing?.name ?? "")
            let bytes: Data = try forger.copy(from: choices.rest)
            guard mayHaveDamage || forger.household.body(in: bytes) != nil else { return }
            copies.append((name, bytes))
        }

        let url: URL = root.appending(path: "keys.json")
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
        defer { try? FileManager.default.removeItem(at: root) }
        try ours.export().write(to: url)
        for (name, bytes) in copies { try bytes.write(to: folder.appending(path: name)) }
        let planted: [String: Data] = try files()
        var options = SealOptions()
        options.environment = ours.environment

        // Unlocking is the first sync. What it takes from one copy can make another trusted, so each may need one more.
        let laptop: any KeyCustodian = forger.household.laptop.custodian
        let file = try KeyringFile.unlock(at: url, with: laptop, sharing: folder, options: options)
        var (saved, synced) = try (Data(contentsOf: url), files())
        var isSilent = false
        for _ in 0..<max(planted.count, 1) where sequel == .settle && !isSilent {
            try file.sync()
            let now = try (Data(contentsOf: url), files())
            isSilent = now == (saved, synced)
            (saved, synced) = now
        }

        let document = try KeyringDocument(saved, path: "saved")
        guard let body = saved == ours.document.bytes ? ours.body : try ours.open(document, with: [ours.pair])?.body
        else {
            return require(false, "our own file still opens")
        }
        // No new key outranks a forged rank at the maximum, so that can take several rotations to settle.
        require(sequel != .settle || isSilent || body.rank == .max, "syncing falls silent")
        require(body.heldKeys.isSuperset(of: ours.body.heldKeys), "no key is lost")
        require(body.history.includes(ours.body.history), "a history only grows")
        requireSpent(planted, replacedBy: synced, given: body)
        if try attempt({ try file.keyring.seal("memo", context: []) }) != nil {
            // The copy that has just been published is the likeliest to have it.
            let candidates: [Data] = synced.filter { planted[$0.key] != $0.value }.map(\.value) + synced.values
            require(
                candidates.contains { forger.household.body(in: $0)?.heldKeys.contains(body.primary) == true },
                "a key seals only once it is in the folder")
        }
        if sequel == .join { try checkJoining(options: options, finding: synced) }
    }

    private func checkJoining(options: SealOptions, finding before: [String: Data]) throws {
        let url: URL = root.appending(path: "joined.json")
        let (custodian, code) = (forger.household.holders[5].custodian, forger.household.code.custodian)
        let joined: KeyringFile? = try attempt {
            try KeyringFile.join(folder, to: url, slot: "new", custodian: custodian, using: code, options: options)
        }
        guard joined != nil else { return }
        let document = try KeyringDocument(Data(contentsOf: url), path: "joined")
        let body: KeyringBody = try KeyringContents(unlocking: document, with: custodian, in: options.environment).body
        try requireSpent(before, replacedBy: files(), given: body)
    }

    private func requireSpent(_ before: [String: Data], replacedBy after: [String: Data], given body: KeyringBody) {
        for (name, bytes) in before where after[name] != bytes {
            let keys: Set<KeyID>? = forger.household.body(in: bytes)?.heldKeys
            require(
                keys?.allSatisfy { body[$0]?.wasOnlyHeardOf == false } == true,
                "a file is deleted or overwritten only if it opens, and each of its keys is here or was destroyed here")
        }
    }

    private func name(_ choices: inout Choices, beside own: String) -> String {
        let names: [String?] = [
            "\(own).keyring", "\(own)-2.keyring", "0a.keyring", "ff.keyring", "\(own) (conflicted copy).keyring",
            ".\(own).keyring.icloud", ".0a.keyring.tmp", "notes.txt", nil,
        ]
        if let name = choices.one(of: names) { return name }
        let stem: Data = choices.bytes().filter { $0 != 0 && $0 != UInt8(ascii: "/") }
        return String(decoding: stem, as: UTF8.self) + ".keyring"
    }

    private func files() throws -> [String: Data] {
        try FileManager.default.contentsOfDirectory(atPath: folder.path).reduce(into: [:]) { files, name in
            // `Data(contentsOf:)` leaks 4 KiB for an empty file.
            files[name] = try DiskStorage(path: FilePath(folder.appending(path: name))).read()
        }
    }
}
