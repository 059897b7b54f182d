/// One use of a cipher, to seal or to open.
struct CipherCall {
    let isSealing: Bool
    let nonce: RawBytes
    let associatedData: RawBytes
    let input: RawBytes
    let output: MutableRawBytes
    let tag: MutableRawBytes
}

/// A key schedule, for one thread at a time. It chooses the engine for each call. Copies share the schedule.
struct Cipher {
    private let key: CipherKey = CipherKey()
    private let engines: Engines = Engines()

    init(_ suite: CipherSuite, key: RawBytes) throws { try rekey(suite, key: key) }

    /// Cheaper than a new cipher: nothing is allocated.
    func rekey(_ suite: CipherSuite, key: RawBytes) throws {
        try suite.requireAvailable()
        self.key.replace(with: key, for: suite.algorithm)
        engines.forgetKey()
    }

    /// Writes the ciphertext and then the tag.
    @inline(__always)
    func seal(_ plaintext: RawBytes, nonce: RawBytes, associatedData: RawBytes, into sealed: MutableRawBytes) throws {
        let call = CipherCall(
            isSealing: true, nonce: nonce, associatedData: associatedData, input: plaintext,
            output: sealed.part(at: 0, count: plaintext.count), tag: sealed.part(from: plaintext.count))
        guard try run(call) else { preconditionFailure("Sealing fails only for lengths that were ruled out.") }
    }

    /// Whether the tag verified. If not, the output is zeros.
    @inline(__always)
    func open(
        _ sealed: RawBytes, nonce: RawBytes, associatedData: RawBytes, into plaintext: MutableRawBytes
    ) throws -> Bool {
        let call = CipherCall(
            isSealing: false, nonce: nonce, associatedData: associatedData,
            input: sealed.part(at: 0, count: plaintext.count), output: plaintext,
            tag: MutableRawBytes(mutating: sealed.part(from: plaintext.count)))
        var verified = false
        // Most engines write before they verify.
        defer { if !verified { plaintext.wipe() } }
        verified = try run(call)
        return verified
    }

    /// The one way to an engine. It checks every length that the C libraries take on trust; OpenSSL counts in `int`.
    @inline(__always)
    private func run(_ call: CipherCall) throws -> Bool {
        precondition(call.nonce.count == CipherSuite.nonceSize && call.tag.count == CipherSuite.tagSize)
        precondition(
            call.input.count == call.output.count && max(call.input.count, call.associatedData.count) <= Int32.max)
        return try engines.run(call, key: key)
    }
}

/// A cipher's key, with room for the schedule that an engine makes from it. Both are wiped on release.
struct CipherKey {
    /// Whose schedule the room holds.
    enum Scheduler { case nobody, sodium, ipsecMB }

    private typealias Header = (algorithm: CipherSuite.Algorithm, scheduler: Scheduler)

    /// The bytes lie in the object itself, so that a key which has left the processor's cache costs one trip to memory.
    private final class Storage: ManagedBuffer<Header, SIMD16<UInt8>> {
        deinit { withUnsafeMutablePointerToElements { MutableRawBytes(start: $0, count: CipherKey.size).wipe() } }
    }

    private static var size: Int { CipherSuite.keySize + Engines.scheduleSize }

    private let storage: ManagedBuffer<Header, SIMD16<UInt8>> = Storage.create(minimumCapacity: (size + 15) / 16) { _ in
        (.aes256GCM, .nobody)
    }

    @inline(__always)
    var algorithm: CipherSuite.Algorithm { storage.withUnsafeMutablePointerToHeader { $0.pointee.algorithm } }

    /// Only keeps the key. It is scheduled when first used, since the engine depends on the call.
    func replace(with key: RawBytes, for algorithm: CipherSuite.Algorithm) {
        precondition(key.count == CipherSuite.keySize)
        withMemory { $0.put(key) }
        storage.withUnsafeMutablePointerToHeader { $0.pointee = (algorithm, .nobody) }
    }

    @inline(__always)
    func withBytes<Output>(_ body: (RawBytes) throws -> Output) rethrows -> Output {
        try withMemory { try body($0.readOnly.part(at: 0, count: CipherSuite.keySize)) }
    }

    /// Lends the engine its schedule, after calling `make` if the room does not hold it yet.
    @inline(__always)
    func withSchedule<Schedule, Output>(
        of scheduler: Scheduler, alignment: Int, make: (UnsafeMutablePointer<Schedule>, RawBytes) -> Void,
        body: (UnsafePointer<Schedule>) -> Output
    ) -> Output {
        withMemory { memory in
            let padding = (0 &- Int(bitPattern: memory.pointer + CipherSuite.keySize)) & (alignment - 1)
            let schedule = memory.part(from: CipherSuite.keySize + padding).bound(to: Schedule.self)
            if storage.withUnsafeMutablePointerToHeader({ $0.pointee.scheduler }) != scheduler {
                make(schedule, memory.readOnly.part(at: 0, count: CipherSuite.keySize))
                storage.withUnsafeMutablePointerToHeader { $0.pointee.scheduler = scheduler }
            }
            return body(schedule)
        }
    }

    /// Lends all that is wiped on release.
    @inline(__always)
    func withMemory<Output>(_ body: (MutableRawBytes) throws -> Output) rethrows -> Output {
        try storage.withUnsafeMutablePointerToElements { try body(MutableRawBytes(start: $0, count: Self.size)) }
    }
}
