import Foundation
import Testing

@testable import Sealwax

private let nistFolder =
    environment["SEALWAX_NIST_VECTORS"].map(URL.init(fileURLWithPath:))
    ?? repository.appendingPathComponent("../shared/vectors/nist").standardized
private let runsNIST = environment["CI"] != nil || FileManager.default.fileExists(atPath: nistFolder.path)

private func nistCases(_ file: String) throws -> [[String: Data]] {
    let text = try String(contentsOf: nistFolder.appendingPathComponent(file), encoding: .utf8)
    return text.components(separatedBy: "Count = ").dropFirst().map { block in
        var fields: [String: Data] = [:]
        for words in block.split(whereSeparator: \.isNewline).map({ $0.split(separator: " ") })
        where ["Key", "IV", "PT", "CT", "AAD", "Tag"].contains(words.first) {
            fields[String(words[0])] = Data(hex: words.count > 2 ? String(words[2]) : "")
        }
        return fields
    }
}

private var engines: [any Engine.Type] { [SodiumEngine.self, OpenSSLEngine.self, IPsecMBEngine.self] }

/// A way to run a cipher: the library's own choice, or one engine whatever the size.
private struct Runner {
    let run: (CipherCall) throws -> Bool

    static func all(_ suite: CipherSuite, key: Data) throws -> [Runner] {
        let cipher = try key.withUnsafeBytes { try Cipher(suite, key: $0) }
        func whole(_ bytes: RawBytes) -> RawBytes { RawBytes(start: bytes.pointer, count: bytes.count + 16) }
        var runners = [
            Runner { call in
                let (nonce, extra) = (call.nonce, call.associatedData)
                guard call.isSealing else {
                    return try cipher.open(whole(call.input), nonce: nonce, associatedData: extra, into: call.output)
                }
                let sealed = MutableRawBytes(mutating: whole(call.output.readOnly))
                try cipher.seal(call.input, nonce: nonce, associatedData: extra, into: sealed)
                return true
            }
        ]
        // These share one key, so each also meets a room that holds another's schedule.
        let shared = CipherKey()
        key.withUnsafeBytes { shared.replace(with: $0, for: suite.algorithm) }
        for type in engines where type.canRun(suite.algorithm) {
            let engine = type.init()
            runners.append(Runner { try engine.run($0, key: shared) })
        }
        return runners
    }

    func sealed(_ plaintext: Data, nonce: Data, extra: Data) throws -> Data {
        try Data(count: plaintext.count + 16) { output in
            try withAll(nonce, extra, plaintext) {
                _ = try run(
                    CipherCall(
                        isSealing: true, nonce: $0, associatedData: $1, input: $2,
                        output: output.part(at: 0, count: $2.count),
                        tag: output.part(from: $2.count)))
            }
        }
    }

    func opened(_ sealed: Data, nonce: Data, extra: Data) throws -> Data? {
        var verified = false
        let plaintext = try Data(count: sealed.count - 16) { output in
            try withAll(nonce, extra, sealed) {
                verified = try run(
                    CipherCall(
                        isSealing: false, nonce: $0, associatedData: $1, input: $2.part(at: 0, count: output.count),
                        output: output,
                        tag: MutableRawBytes(mutating: $2.part(from: output.count))))
            }
        }
        return verified ? plaintext : nil
    }

    private func withAll(
        _ a: Data, _ b: Data, _ c: Data, _ body: (RawBytes, RawBytes, RawBytes) throws -> Void
    ) throws {
        try a.withUnsafeBytes { a in try b.withUnsafeBytes { b in try c.withUnsafeBytes { try body(a, b, $0) } } }
    }
}

struct CipherTests {
    @Test(.enabled(if: runsNIST, "NIST's vectors are absent"), .enabled(if: CipherSuite.aes256GCM.isAvailable))
    func sealsNISTVectors() throws {
        let cases = try nistCases("gcmEncryptExtIV256.rsp")
        #expect(cases.count == 375)
        for test in cases {
            for runner in try Runner.all(.aes256GCM, key: test["Key"]!) {
                let sealed = try runner.sealed(test["PT"]!, nonce: test["IV"]!, extra: test["AAD"]!)
                #expect(sealed == test["CT"]! + test["Tag"]!)
            }
        }
    }

    @Test(.enabled(if: runsNIST, "NIST's vectors are absent"), .enabled(if: CipherSuite.aes256GCM.isAvailable))
    func opensOrRefusesNISTVectors() throws {
        let cases = try nistCases("gcmDecrypt256.rsp")
        #expect(cases.count == 375)
        #expect(cases.contains { $0["PT"] == nil })
        for test in cases {
            for runner in try Runner.all(.aes256GCM, key: test["Key"]!) {
                let opened = try runner.opened(test["CT"]! + test["Tag"]!, nonce: test["IV"]!, extra: test["AAD"]!)
                #expect(opened == test["PT"])
            }
        }
    }

    /// One kept context seals, opens and fails in turn, which is where stale state would show.
    @Test(arguments: suites)
    func enginesAgree(suite: CipherSuite) throws {
        var random = Seeded(state: 1)
        let runners = try Runner.all(suite, key: random.bytes(32...32))
        for _ in 0..<100 {
            let plaintext = pattern(random.int(0...3000))
            let nonce = random.bytes(12...12)
            let extra = random.bytes(0...40)
            let sealed = try runners[0].sealed(plaintext, nonce: nonce, extra: extra)
            for runner in runners {
                #expect(
                    try runner.opened(sealed.flipping(random.int(0...sealed.count - 1)), nonce: nonce, extra: extra)
                        == nil)
                #expect(try runner.opened(sealed, nonce: nonce, extra: extra) == plaintext)
                #expect(try runner.sealed(plaintext, nonce: nonce, extra: extra) == sealed)
            }
        }
    }

    /// Each engine has code of its own for short tails, and for the carry out of the counter's low byte and two bytes.
    @Test(.enabled(if: CipherSuite.aes256GCM.isAvailable))
    func enginesAgreeAtEveryBoundary() throws {
        let runners = try Runner.all(.aes256GCM, key: pattern(32))
        let nonce = pattern(12)
        for size in Array(0...800) + Array(4030...4130) + [1_048_653] {
            let plaintext = pattern(size)
            let extra = pattern(size % 150)
            let sealed = try runners[0].sealed(plaintext, nonce: nonce, extra: extra)
            for runner in runners.dropFirst() {
                #expect(try runner.sealed(plaintext, nonce: nonce, extra: extra) == sealed)
                #expect(try runner.opened(sealed, nonce: nonce, extra: extra) == plaintext)
            }
        }
    }

    @Test(arguments: suites)
    func everyByteOfTheTagIsChecked(suite: CipherSuite) throws {
        for runner in try Runner.all(suite, key: pattern(32)) {
            let sealed = try runner.sealed(Data(), nonce: pattern(12), extra: Data())
            for offset in 0..<16 {
                #expect(try runner.opened(sealed.flipping(offset), nonce: pattern(12), extra: Data()) == nil)
            }
        }
    }

    @Test(arguments: [16, 5000])
    func aNewKeyLeavesNoOldScheduleInUse(size: Int) throws {
        func sealed(by cipher: Cipher) throws -> Data {
            try Data(count: size + 16) { output in
                try pattern(size).withUnsafeBytes {
                    try cipher.seal($0, nonce: $0.part(at: 0, count: 12), associatedData: .empty, into: output)
                }
            }
        }
        var random = Seeded(state: 2)
        let kept = try pattern(32).withUnsafeBytes { try Cipher(.preferred, key: $0) }
        for suite in suites + suites.reversed() + suites {
            let key = random.bytes(32...32)
            try key.withUnsafeBytes { try kept.rekey(suite, key: $0) }
            let fresh = try key.withUnsafeBytes { try Cipher(suite, key: $0) }
            #expect(try sealed(by: kept) == sealed(by: fresh))
        }
    }

    /// An AES-256 schedule starts with the key itself. `CipherKey` wipes it, which a search of the heap checks.
    @Test(.enabled(if: SodiumEngine.canRun(.aes256GCM)))
    func schedulesLiveInSecretMemory() throws {
        let secret = pattern(32)
        for type in engines where type.scheduleSize > 0 && type.canRun(.aes256GCM) {
            let key = CipherKey()
            key.withMemory { $0.wipe() }
            secret.withUnsafeBytes { key.replace(with: $0, for: .aes256GCM) }
            let runner = Runner { try type.init().run($0, key: key) }
            _ = try runner.sealed(Data(), nonce: pattern(12), extra: Data())
            #expect(key.withMemory { Data($0.dropFirst(32)) }.range(of: secret) != nil)
        }
    }

    /// The engines leave different things behind: the plaintext, a fill byte, or what was there.
    @Test(arguments: suites, [16, 5000])
    func aWrongTagLeavesZeros(suite: CipherSuite, size: Int) throws {
        let cipher = try pattern(32).withUnsafeBytes { try Cipher(suite, key: $0) }
        let output = try Data(count: size) { output in
            output.initializeMemory(as: UInt8.self, repeating: 0xAA)
            let verified = try pattern(size + 16).withUnsafeBytes {
                try cipher.open($0, nonce: $0.part(at: 0, count: 12), associatedData: .empty, into: output)
            }
            #expect(!verified)
        }
        #expect(output == Data(count: size))
    }

    @Test func engineFollowsTheTrait() {
        #if OpenSSL
            let next = CipherEngine.openSSL
            #expect(CipherSuite.aes256GCM.isAvailable)
        #else
            let next = CipherEngine.libsodium
            #expect(CipherSuite.aes256GCM.isAvailable == Sodium.hasAESGCM)
        #endif
        #if IPsecMB && os(Linux) && arch(x86_64)
            let expected = Sodium.hasAESGCM && Sodium.seesAVX2 ? .ipsecMB : next
        #else
            let expected = next
        #endif
        #expect(CipherEngine.current == expected)
        #expect(IPsecMBEngine.wins(.aes256GCM, size: 0) == (expected == .ipsecMB))
        #expect(!IPsecMBEngine.wins(.chaCha20Poly1305, size: 1 << 20))
        if Sodium.hasAESGCM { #expect(CipherSuite.preferred == .aes256GCM) }
    }

    #if IPsecMB && os(Linux) && arch(x86_64)
        @Test(.enabled(if: CipherEngine.current == .ipsecMB))
        func anotherMinorVersionOfIPsecMBIsNotUsed() throws {
            let numbers = CipherEngine.currentVersion.split(separator: ".").compactMap { UInt32($0) }
            let loaded = numbers[0] << 16 | numbers[1] << 8
            #expect(IPsecMBEngine.matchesHeaders(version: loaded + 9))
            #expect(!IPsecMBEngine.matchesHeaders(version: loaded + 0x100))
            #expect(!IPsecMBEngine.matchesHeaders(version: loaded + 0x10000))
        }
    #endif

    @Test func libsodiumMatchesItsHeaders() {
        #expect(Sodium.version == Sodium.headerVersion)
        if let expected = environment["SEALWAX_EXPECT_SODIUM"] { #expect(Sodium.version == expected) }
    }

    @Test(.enabled(if: environment["SEALWAX_EXPECT_NO_AES"] != nil, "only for a processor without AES"))
    func fallsBackWithoutAESHardware() throws {
        #expect(!Sodium.seesAESInstructions)
        #expect(!IPsecMBEngine.canRun(.aes256GCM))
        #expect(CipherSuite.preferred == .chaCha20Poly1305)
        #expect(try EnvelopeInfo(Keyring(vectorKey).seal("memo", context: [])).suite == .chaCha20Poly1305)
        let refusal = failure { try keyring(suite: .aes256GCM) }
        #if OpenSSL
            #expect(refusal == nil)
        #else
            #expect(refusal?.code == .suiteUnavailable)
            #expect(refusal?.message.contains("OpenSSL trait") == true)
            #expect(code { try CryptoKitBox(key: vectorKey).seal(Data()) } == .suiteUnavailable)
        #endif
    }
}
