/// The engines of this build. The first that wins a call runs it.
typealias Engines = Preferring<IPsecMBEngine, Preferring<OpenSSLEngine, SodiumEngine>>

/// One library's way to run the ciphers. An instance serves one ``Cipher``.
///
/// To add one, write its file, with an alias to ``AbsentEngine`` for builds without its trait, and name it above.
protocol Engine {
    /// The library and its version as loaded, or nil if it does nothing on this host.
    static var library: (name: CipherEngine, version: String)? { get }
    /// The room that it needs in a ``CipherKey``.
    static var scheduleSize: Int { get }
    /// Whether it knows that it runs AES in hardware here.
    static var hasAESHardware: Bool { get }

    static func canRun(_ algorithm: CipherSuite.Algorithm) -> Bool
    /// Whether it can run the call, and faster than the engines after it.
    static func wins(_ algorithm: CipherSuite.Algorithm, size: Int) -> Bool

    init()
    /// Called when the key changes, for an engine that keeps its schedule outside the ``CipherKey``.
    func forgetKey()
    /// False if the call opens and its tag does not verify. The output may then hold anything.
    func run(_ call: CipherCall, key: CipherKey) throws -> Bool
}

extension Engine {
    @inline(__always)
    static func wins(_ algorithm: CipherSuite.Algorithm, size: Int) -> Bool { canRun(algorithm) }

    func forgetKey() {}
}

/// Two engines as one. The compiler resolves the choice, so an absent engine costs nothing.
struct Preferring<First: Engine, Second: Engine>: Engine {
    private let first: First = First()
    private let second: Second = Second()

    static var library: (name: CipherEngine, version: String)? { First.library ?? Second.library }
    static var scheduleSize: Int { max(First.scheduleSize, Second.scheduleSize) }
    static var hasAESHardware: Bool { First.hasAESHardware || Second.hasAESHardware }

    static func canRun(_ algorithm: CipherSuite.Algorithm) -> Bool {
        Second.canRun(algorithm) || First.canRun(algorithm)
    }

    func forgetKey() {
        first.forgetKey()
        second.forgetKey()
    }

    @inline(__always)
    func run(_ call: CipherCall, key: CipherKey) throws -> Bool {
        try First.wins(key.algorithm, size: call.input.count) ? first.run(call, key: key) : second.run(call, key: key)
    }
}

/// Takes the place of an engine whose trait is off.
struct AbsentEngine: Engine {
    static var library: (name: CipherEngine, version: String)? { nil }
    static var scheduleSize: Int { 0 }
    static var hasAESHardware: Bool { false }

    static func canRun(_ algorithm: CipherSuite.Algorithm) -> Bool { false }

    func run(_ call: CipherCall, key: CipherKey) -> Bool { preconditionFailure("It wins no call.") }
}
