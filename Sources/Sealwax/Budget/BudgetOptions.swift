import SealwaxFoundation

/// How much a key may seal, and when to ask for a new one.
///
/// ```swift
/// var options = SealOptions()
/// options.budget.rotationAge = 90 * 86_400
/// options.budget.ledger = try FileLedger(at: url)
/// let keyring = try Keyring(key, options: options)
/// ```
public struct BudgetOptions: Sendable {
    /// The messages sealed under one salt before another is drawn: from 1 to 2^32, and 2^20 by default.
    public var messagesPerSubkey: UInt64 = 1 << 20

    /// The messages that a key may seal in all.
    ///
    /// The default is also the most allowed: `min(2^64 / messagesPerSubkey, 2^63)`, which keeps the chance of a
    /// repeated nonce under 2^-32. A keyring that stores a limit keeps the lower of the two. A ``StoredKeyring`` with
    /// neither only counts.
    public var messagesPerKey: UInt64 {
        get { chosenMessagesPerKey ?? safeMessagesPerKey }
        set { chosenMessagesPerKey = newValue }
    }

    /// The share of ``messagesPerKey`` at which rotation is due: above 0, at most 1, and one half by default.
    public var rotationShare: Double = 0.5

    /// The age in seconds at which rotation is due, if any.
    ///
    /// A key's age runs from its creation in a keyring file, or else from its first use that the ledger or this
    /// keyring knows of.
    public var rotationAge: TimeInterval?

    /// Called once for each key, by the first seal that finds rotation due. It may call the keyring, to rotate.
    public var onRotationDue: (@Sendable (KeyID, BudgetStatus) -> Void)?

    /// Where counts outlive the process. Without one, a keyring counts alone, from zero, unless it stores a limit.
    public var ledger: (any BudgetLedger)?

    /// Stands in for ``ledger`` from the moment that the keyring stores a limit, which its processes must share.
    var ledgerUnderStoredLimit: (any BudgetLedger)?
    var bytesPerSubkey: UInt64 = 1 << 36
    private(set) var chosenMessagesPerKey: UInt64?

    /// The defaults.
    public init() {}

    private var safeMessagesPerKey: UInt64 {
        messagesPerSubkey <= 2 ? 1 << 63 : messagesPerSubkey.dividingFullWidth((high: 1, low: 0)).quotient
    }

    func validate() throws {
        let (perSubkey, perKey, safe) = (messagesPerSubkey, messagesPerKey, safeMessagesPerKey)
        try SealwaxError.require(
            (1...1 << 32).contains(perSubkey), "The option messagesPerSubkey", perSubkey, choose: "from 1 to 2^32")
        try SealwaxError.require(
            (1...safe).contains(perKey), "The option messagesPerKey", perKey,
            choose: "from 1 to \(safe), or lower messagesPerSubkey to allow more")
        try SealwaxError.require(
            rotationShare > 0 && rotationShare <= 1, "The option rotationShare", rotationShare,
            choose: "above 0 and at most 1")
        let age = rotationAge ?? 0
        try SealwaxError.require(age >= 0, "The option rotationAge", age, choose: "0 seconds or more")
    }
}
