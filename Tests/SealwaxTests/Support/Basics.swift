import Foundation
import Testing

@testable import Sealwax

let repository = URL(fileURLWithPath: #filePath).appendingPathComponent("../../../..").standardized
let vectorKey = try! SecretKey(bytes: Array(0..<32 as Range<UInt8>))
let environment = ProcessInfo.processInfo.environment
let allSuites = [CipherSuite.aes256GCM, .chaCha20Poly1305]
let suites = allSuites.filter(\.isAvailable)

func keyring(
    _ key: SecretKey = vectorKey, alsoOpening others: [SecretKey] = [], suite: CipherSuite = .preferred,
    configure: (inout SealOptions) throws -> Void = { _ in }
) throws -> Keyring {
    var options = SealOptions()
    options.suite = suite
    try configure(&options)
    return try Keyring(key, alsoOpening: others, options: options)
}

/// The error that `body` throws, or nil if it throws none or one of another type.
func failure<Output>(of body: () throws -> Output) -> SealwaxError? {
    do {
        _ = try body()
        return nil
    } catch {
        return error as? SealwaxError
    }
}

func code<Output>(of body: () throws -> Output) -> SealwaxError.Code? { failure(of: body)?.code }

/// Expects the plaintext where this host runs the cipher, and `suiteUnavailable` where it does not.
func expectOpens(
    _ plaintext: Data, under suite: CipherSuite, sourceLocation: SourceLocation = #_sourceLocation,
    _ open: () throws -> Data
) throws {
    if suite.isAvailable {
        #expect(try open() == plaintext, sourceLocation: sourceLocation)
    } else {
        #expect(code(of: open) == .suiteUnavailable, sourceLocation: sourceLocation)
    }
}

func vector<Value: Decodable>(_ name: String, as type: Value.Type = Value.self) throws -> Value {
    try JSONDecoder().decode(type, from: vectorFile(name))
}

func vectorFile(_ name: String) throws -> Data {
    try Data(contentsOf: repository.appendingPathComponent("Tests/Vectors/\(name)"))
}

/// Byte `i` is `i % 251`, so that a chunk out of place shows.
func pattern(_ count: Int) -> Data {
    var data = Data(0..<251 as Range<UInt8>)
    while data.count < count { data += data }
    return data.prefix(count)
}

/// SplitMix64: test inputs that are the same on every run.
struct Seeded: RandomNumberGenerator {
    var state: UInt64

    mutating func next() -> UInt64 {
        state &+= 0x9E37_79B9_7F4A_7C15
        let first = (state ^ state >> 30) &* 0xBF58_476D_1CE4_E5B9
        let second = (first ^ first >> 27) &* 0x94D0_49BB_1331_11EB
        return second ^ second >> 31
    }

    mutating func int(_ range: ClosedRange<Int>) -> Int { Int.random(in: range, using: &self) }
    mutating func bytes(_ sizes: ClosedRange<Int>) -> Data {
        Data((0..<int(sizes)).map { _ in UInt8(truncatingIfNeeded: next()) })
    }
}

/// Runs `body` on real threads at once, and gives their results in order.
@discardableResult
func onThreads<Value: Sendable>(_ count: Int, _ body: @escaping @Sendable (Int) throws -> Value) throws -> [Value] {
    let results = Locked<[Int: Result<Value, any Error>]>([:])
    let threads = (0..<count).map { index in
        WorkerThread {
            let result = Result { try body(index) }
            results.withLock { $0[index] = result }
        }
    }
    for thread in threads { try #require(thread).join() }
    return try (0..<count).map { index in try results.withLock { $0[index]! }.get() }
}

extension Data {
    init(hex: String) {
        let digits = hex.utf8.map { ($0 & 15) + ($0 >> 6) * 9 }
        self.init(stride(from: 0, to: digits.count, by: 2).map { digits[$0] << 4 | digits[$0 + 1] })
    }

    init(_ text: String) { self.init(text.utf8) }

    var hex: String { Hex.encode(Array(self)) }
    var text: String { String(decoding: self, as: UTF8.self) }
    var salt: Data { Data(dropFirst(20).prefix(8)) }
    var nonce: Data { Data(dropFirst(28).prefix(12)) }

    func flipping(_ offset: Int, bit: Int = 0) -> Data {
        var copy = Data(self)
        copy[offset] ^= 1 << bit
        return copy
    }

    func replacing(at offset: Int, with bytes: [UInt8]) -> Data {
        Data(Array(prefix(offset)) + bytes + Array(dropFirst(offset + bytes.count)))
    }
}

extension SecretKey {
    init(hex: String) throws { try self.init(bytes: Data(hex: hex)) }

    var data: Data { withUnsafeBytes { Data($0) } }
}

extension Keyring {
    /// The envelope, or nil once the budget is exhausted. Any other error is thrown.
    func sealWhileBudgetLasts(_ text: String) throws -> Data? {
        do {
            return try seal(text, context: [])
        } catch let error as SealwaxError where error.code == .budgetExhausted {
            return nil
        }
    }
}

extension Passphrase {
    static func cheap(_ text: String = "correct horse") throws -> Passphrase { try Passphrase(text, cost: .minimum) }
}
