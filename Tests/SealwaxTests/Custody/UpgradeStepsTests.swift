import Foundation
import Testing

@testable import Sealwax

/// Follows the changelog's numbered steps for upgrading to 2.0, from frozen files of format 1.
///
/// The tool's tests have a suite of this name for the tool's steps.
@Suite(Simulated()) struct UpgradeStepsTests {
    /// A keyring that release 1.2 saved last, and the envelopes beside it.
    struct Frozen: Sendable, CustomTestStringConvertible {
        let testDescription: String
        let secret: String
        let envelopes: [(path: String, context: SealContext, text: String)]

        static let combined = Frozen(
            testDescription: "v1-combined/keyring.json",
            secret: "sealwax-key-5yx41m9-ewjtOQmh5-vDP9JdsMDE8o3G65UVlKUd8jE0eUZI",
            envelopes: ["primary", "arrived", "disabled"].map { ("v1-combined/under-\($0).sealed", [], "memo") })

        static func inTurn(_ order: String) -> Frozen {
            Frozen(
                testDescription: "v1-in-turn/\(order).json",
                secret: "sealwax-key-nrDew4JnnujMz_bCVza8wbf2kpDG4BRen5i1C8WdxC-crgv2",
                envelopes: ["primary", "openOnly", "disabled"].map {
                    ("v1-in-turn/\(order)-under-\($0).sealed", [$0], "\(order) \($0)")
                })
        }
    }

    private struct Row: Decodable { let column, cell: String, token: String? }

    let folder = try! Folder()
    private let cloud = try! Folder()
    private let email = SealedColumn<String>(table: "users", column: "email", folding: { $0.lowercased() })
    private let text = SealedColumn<String>(table: "users", column: "text")

    func fixture(_ path: String) throws -> Data {
        try Data(contentsOf: repository.appendingPathComponent("Tests/Fixtures/\(path)"))
    }

    /// The vector key sealed them. Those whose cipher this host lacks are left out.
    private func rows(_ column: String) throws -> [(envelope: Data, token: Data)] {
        let rows = try JSONDecoder().decode([Row].self, from: fixture("v1-cells-without-form/cells.json"))
            .filter { $0.column == column }.map { (envelope: Data(hex: $0.cell), token: Data(hex: $0.token ?? "")) }
            .filter { try EnvelopeInfo($0.envelope).suite.isAvailable }
        try #require(!rows.isEmpty)
        return rows
    }

    func options(limit: UInt64? = nil) -> SealOptions {
        var options = SealOptions().on(Scheduler.current)
        if let limit { options.budget.messagesPerKey = limit }
        return options
    }

    private func format(of bytes: Data?) throws -> Int { try KeyringDocument(export: #require(bytes)).version }

    func expectEnvelopes(of frozen: Frozen, openWith keyring: Keyring, butDisabled: Bool) throws {
        for (path, context, text) in frozen.envelopes {
            let sealed = try fixture(path)
            let info = try EnvelopeInfo(sealed)
            func open() throws -> Data {
                guard info.form == .stream else { return try keyring.open(sealed, context: context) }
                let stream = try keyring.openingStream(context: context)
                return try stream.update(sealed) + stream.finish()
            }
            if butDisabled, path.contains("disabled") {
                if info.suite.isAvailable { #expect(code(of: open) == .keyDisabled) }
            } else {
                try expectOpens(Data(text), under: info.suite, open)
            }
        }
    }

    @Test(arguments: [Frozen.combined, .inTurn("10-11-12"), .inTurn("11-10-12")])
    func twoDevicesUpgrade(frozen: Frozen) throws {
        // Steps 1 and 2: the export is kept, and the copies agree.
        let (export, secret) = (try fixture(frozen.testDescription), try SecretKey(text: frozen.secret))
        let urls = try ["laptop", "phone"].map { try folder.write(export, to: $0) }

        // Step 5: the program still has its option.
        var files = try urls.map { try KeyringFile.unlock(at: $0, with: secret, options: options(limit: 1000)) }
        var memos: [Data] = []
        for file in files {
            memos.append(try file.keyring.memo())
            Scheduler.current.advance(by: 2)
            file.lock()
            try file.unlock(with: secret)
            #expect(file.keyring.result(memos[0]) == "memo")
            try expectEnvelopes(of: frozen, openWith: file.keyring, butDisabled: true)
        }
        files = []
        #expect(try folder.snapshot() == ["laptop": export, "phone": export])

        // Step 6, on each device apart.
        files = try urls.map { try KeyringFile.unlock(at: $0, with: secret, options: options(limit: 1000)) }
        for file in files {
            try file.rotate()
            try file.setMessageLimit(1000)
            memos.append(try file.keyring.memo())
            #expect(try format(of: file.exported()) == 2)
        }
        #expect(files[0].keyring.result(memos[3]) == "unknownKey")
        for url in urls {
            let budget = try KeyringFile.unlock(at: url, with: secret, options: options()).keyring.budget
            #expect(budget.messages + budget.remaining == 1000)
        }

        // Step 7.
        files = try urls.map { try KeyringFile.unlock(at: $0, with: secret, sharing: cloud.url, options: options()) }
        for file in files + files { #expect(try file.sync().skipped.isEmpty) }
        let settled = try cloud.snapshot()
        for file in files { try file.sync() }
        #expect(try cloud.snapshot() == settled && settled.count == 2)
        #expect(try files[0].keyring.primaryKeyID == files[1].keyring.primaryKeyID)
        memos += try files.map { try $0.keyring.memo() }
        let unshared = try KeyringFile.unlock(at: urls[0], with: secret, options: options())
        #expect(code { try unshared.rotate() } == .invalidArgument)

        // Nothing is lost, even to a device that has only the folder.
        let new = try KeyringFile.join(
            cloud.url, to: folder["new"], slot: "new", custodian: SecretKey.generate(), using: files[0].invite(),
            options: options())
        let old = try KeyringFile.restore(export, to: folder["old"], with: secret, options: options())
        // A secret that opens only the export gives nothing that was sealed after step 6.
        #expect(memos.map { old.keyring.result($0) } == ["memo", "memo"] + Array(repeating: "unknownKey", count: 4))
        for file in files + [new] {
            #expect(memos.map { file.keyring.result($0) } == memos.map { _ in "memo" })
            try expectEnvelopes(of: frozen, openWith: file.keyring, butDisabled: true)
            for key in old.keys where key.state == .disabled { try file.enable(key.id) }
            try expectEnvelopes(of: frozen, openWith: file.keyring, butDisabled: false)
            for key in old.keys where key.state == .named {
                #expect(try file.key(named: key.name ?? "")?.id == key.id)
            }
        }
    }

    @Test func aFleetUpgrades() async throws {
        let store = MemoryKeyStore()
        let budget = "sealwax.budget.90f36f02ffebdb9ca16ad62bec43d18b"
        for (name, file) in ["app": "app", "tenant/7": "tenant", "tenant/8": "erased", budget: budget] {
            try #require(try await store.save(fixture("v1-store/\(file).record"), as: name, replacing: nil))
        }
        let master = Keyring(vectorKey)
        let kms = KeyService(
            kind: "com.example.kms", encrypt: { try master.seal($0, context: ["kms"]) },
            decrypt: { try master.open($0, context: ["kms"]) })
        func start(limit: UInt64? = nil, atLeast checkpoint: String? = nil) async throws -> StoredKeyring {
            let root = try await StoredKeyring.unlock(
                in: store, named: "app", with: kms, options: options(limit: limit), atLeast: checkpoint)
            let tenants = TenantKeyrings<Int>(root: root, in: store, label: "tenant", options: options())
            let (app, tenant) = (try await root.keyring(), try await tenants.keyring(for: 7))
            #expect(try app.result(fixture("v1-store/app.sealed"), context: ["app"]) == "memo")
            #expect(try tenant.result(fixture("v1-store/tenant.sealed"), context: ["tenant"]) == "memo")
            #expect(try tenant.result(tenant.memo()) == "memo")
            await #expect { try await tenants.keyring(for: 8) } throws: { ($0 as? SealwaxError)?.code == .keyDestroyed }
            return root
        }

        // Step 5.
        let root = try await start(limit: 1 << 30)
        let memo = try await root.keyring().memo()
        Scheduler.current.advance(by: 2 * root.staleness)
        #expect(try await root.keyring().result(memo) == "memo")
        #expect(try await store.load("app") == fixture("v1-store/app.record"))
        #expect(try await store.load("tenant/7") == fixture("v1-store/tenant.record"))
        // The record is from the middle of a rotation, which nobody finishes now. Step 2 is there for that.
        #expect(root.keys.map(\.state) == [.primary, .openOnly])

        // Step 6. The old key has more messages booked than this limit, so it would seal nothing without the rotation.
        #expect(try await root.keyring().budget.messages > 1 << 20)
        try await root.rotate()
        try await root.setMessageLimit(1 << 20)
        #expect(try await format(of: store.load("app")) == 2)
        await #expect { try await start(limit: 1 << 30) } throws: { ($0 as? SealwaxError)?.code == .invalidArgument }
        let tenants = TenantKeyrings<Int>(root: root, in: store, label: "tenant", options: options())
        try await tenants.moveToRootPrimary([7])
        #expect(try await format(of: store.load("tenant/7")) == 2)

        let keyring = try await start(atLeast: root.checkpoint()).keyring()
        #expect(try [memo, keyring.memo()].map { keyring.result($0) } == ["memo", "memo"])
        #expect(keyring.budget.messages + keyring.budget.remaining == 1 << 20)

        // Step 4: a removal returns only once its new key seals.
        try await root.setSlot("spare", custodian: SecretKey.generate())
        let (exposed, began) = (try await root.keyring().primaryKeyID, Scheduler.current.uptime)
        try await root.removeSlot("spare")
        #expect(Scheduler.current.uptime - began >= root.staleness)
        #expect(try await root.keyring().primaryKeyID != exposed)
        #expect(try await start().keyring().result(memo) == "memo")
    }

    @Test func columnsUpgrade() throws {
        let (users, texts) = (try rows("email"), try rows("text").map(\.envelope))
        func find(in rows: [(envelope: Data, token: Data)], with keyring: Keyring) throws -> [String] {
            let tokens = try email.tokens(for: "ADA@example.com", with: keyring)
            return try rows.filter { tokens.contains($0.token) }.map {
                try email.open($0.envelope, row: 42, with: keyring)
            }
        }
        let everyone = users.map { _ in "Ada@Example.com" }

        // Steps 3 and 5: the function that made the tokens is now the folding.
        #expect(try find(in: users, with: Keyring(vectorKey)) == everyone)

        // Step 6. No frozen keyring has the cells' key, so it is added.
        let url = try folder.write(fixture(Frozen.combined.testDescription), to: "keys")
        let file = try KeyringFile.unlock(at: url, with: SecretKey(text: Frozen.combined.secret), options: options())
        try file.addKey(vectorKey)
        try file.rotate()
        #expect(try find(in: users, with: file.keyring) == everyone)

        // Step 4: a column without its folding moves no token, and a keyring moves no new cell that has one.
        let bare = SealedColumn<String>(table: "users", column: "email")
        #expect(
            code { try bare.resealed(users[0].envelope, token: users[0].token, row: 42, with: file.keyring) }
                == .invalidArgument)
        let moved = try users.map {
            try #require(try email.resealed($0.envelope, token: $0.token, row: 42, with: file.keyring))
        }
        let movedTexts = try texts.map { try #require(try text.resealed($0, row: 42, with: file.keyring)) }
        #expect(
            code { try file.keyring.reseal(moved[0].envelope, context: ["users", "email", 42]) } == .invalidArgument)
        #expect(try find(in: users + moved, with: file.keyring) == everyone + everyone)

        // Step 4: the old key goes only after a week.
        try file.disable(vectorKey.id)
        #expect(code { try file.destroy(vectorKey.id) } == .keyInUse)
        Scheduler.current.advance(by: 7 * 86_400 + 1)
        try file.destroy(vectorKey.id)
        #expect(try find(in: users + moved, with: file.keyring) == everyone)
        for cell in movedTexts { #expect(try text.open(cell, row: 42, with: file.keyring) == "Zoë") }
        try expectEnvelopes(of: .combined, openWith: file.keyring, butDisabled: true)
    }
}
