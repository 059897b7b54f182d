import SealwaxFoundation

/// How a keyring seals. A reader needs none of it: the envelope says what it must know.
///
/// ```swift
/// var options = SealOptions()
/// options.staleness.limit = 0.2
/// let file = try KeyringFile.unlock(at: url, with: key, options: options)
/// ```
public struct SealOptions: Sendable {
    /// Where nonces come from. There is no counter, because a restore or a clone would repeat one.
    public struct Nonces: Hashable, Sendable {
        private let isHedged: Bool

        /// Twelve bytes from the system's generator for each message.
        public static let random: Nonces = Nonces(isHedged: false)

        /// Random bytes hashed with the message, so that different messages get different nonces even if the
        /// generator repeats. It costs a pass over the plaintext, and cannot seal streams.
        public static let hedged: Nonces = Nonces(isHedged: true)

        var randomSize: Int { isHedged ? 16 : CipherSuite.nonceSize }
    }

    /// How a keyring keeps up with what other processes save.
    ///
    /// A seal or an open first checks its ``KeyringFile`` if the last check began more than ``limit`` ago. No thread is
    /// started. A ``StoredKeyring`` has a staleness of its own, and uses only the two callbacks.
    public struct Staleness: Sendable {
        /// The seconds between checks: 1 by default. With `.infinity` it never checks.
        public var limit: TimeInterval = 1
        /// Whether sealing throws while the file is missing, damaged or cannot be read, as it does by default.
        ///
        /// Without that, a process may go on sealing under a key that has leaked or has been destroyed.
        public var refusesToSeal: Bool = true
        /// Called once for each new failure to take up what is stored, on the thread that found it. It may call the
        /// keyring.
        public var onFailure: (@Sendable (SealwaxError) -> Void)?
        /// Called after each repair that this process has saved, whether you asked for it or a keyring made it by
        /// itself. It may call the keyring.
        public var onRepair: (@Sendable (CombineReport) -> Void)?

        /// The defaults.
        public init() {}
    }

    /// The cipher. Until it is set, a keyring uses ``CipherSuite/preferred``, and a ``Passphrase`` ChaCha20-Poly1305.
    public var suite: CipherSuite {
        get { chosenSuite ?? .preferred }
        set { chosenSuite = newValue }
    }
    private(set) var chosenSuite: CipherSuite?
    /// The source of nonces; ``Nonces/random`` by default.
    public var nonces: Nonces = .random
    /// The limits on each key.
    public var budget: BudgetOptions = BudgetOptions()
    /// How soon a change to the keyring file is seen.
    public var staleness: Staleness = Staleness()
    var environment: any Environment = SystemEnvironment()

    /// The defaults.
    public init() {}

    func validate() throws {
        let limit = staleness.limit
        try SealwaxError.require(limit >= 0, "The option staleness.limit", limit, choose: "0 seconds or more")
        try budget.validate()
        try suite.requireAvailable()
    }
}
