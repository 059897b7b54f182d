/// Every failure that Sealwax reports. It never holds a key, a passphrase or plaintext.
///
/// Branch on ``code``. The ``message`` is English, for people, and its wording may change.
///
/// ```swift
/// do {
///     _ = try keyring.open(envelope, context: [memoID])
/// } catch let error as SealwaxError where error.code == .locked {
///     print(error.message)
/// }
/// ```
public struct SealwaxError: Error, CustomStringConvertible, Sendable {
    /// What went wrong.
    public let code: Code
    /// The cause and the next step.
    public private(set) var message: String
    /// The error that led to this one, where there is one.
    public private(set) var underlying: (any Error)?
    /// The key concerned, where there is one.
    public internal(set) var keyID: KeyID?
    /// The file concerned, where there is one.
    public internal(set) var path: String?
    /// The system's error number, for ``Code/io``.
    public internal(set) var errno: Int32?
    /// The limit, for ``Code/limitExceeded`` and ``Code/budgetExhausted``.
    public internal(set) var limit: UInt64?
    /// The value that passed ``limit``.
    public internal(set) var value: UInt64?
    /// For a stream, the offsets in the plaintext of the first chunk that is damaged or cut off.
    ///
    /// It always spans a whole chunk, even where the plaintext ends sooner.
    public internal(set) var damagedRange: Range<UInt64>?
    /// Whether the file was changed all the same: it is in place, but could not be flushed, so a power cut may undo it.
    ///
    /// It is also true when a ``KeyStore`` failed to answer a save, which may have been stored or may yet be, when
    /// a ``StoredKeyring`` changed a slot but could not finish the rotation, and when a repair reversed a saved change.
    /// After a change of slot or passphrase that fails this way, keep both the old secret and the new.
    public internal(set) var wasWritten: Bool = false

    /// Makes an error, as a ``KeyCustodian`` or a ``BudgetLedger`` of your own needs to. Keep secrets out of it.
    ///
    /// - Parameters:
    ///   - code: What went wrong.
    ///   - message: The cause and the next step.
    ///   - underlying: The error that led to this one.
    public init(_ code: Code, _ message: String, underlying: (any Error)? = nil) {
        self.code = code
        self.message = message
        self.underlying = underlying
    }

    /// The code and the message.
    public var description: String { "\(code): \(message)" }
}

extension SealwaxError {
    static func limitExceeded(_ what: String, value: UInt64, limit: UInt64, advice: String) -> SealwaxError {
        var error = SealwaxError(
            .limitExceeded, "\(what) is \(value), and the limit is \(limit). \(advice)")
        error.limit = limit
        error.value = value
        return error
    }

    static func check(_ what: String, _ value: some BinaryInteger, atMost limit: some BinaryInteger, advice: String)
        throws
    {
        if value > limit { throw limitExceeded(what, value: UInt64(value), limit: UInt64(limit), advice: advice) }
    }

    static func refusal(_ message: String) -> SealwaxError { SealwaxError(.invalidArgument, message) }

    /// Refuses a number that a caller chose, unless it is in the range that `choice` describes.
    static func require(
        _ isInRange: Bool, _ what: String, _ value: some Numeric, choose choice: @autoclosure () -> String
    ) throws {
        if !isInRange { throw refusal("\(what) is \(value). Choose \(choice()).") }
    }

    /// Any error as a `SealwaxError`, for results that promise that type.
    init(wrapping error: any Error, as code: Code, _ message: String) {
        self = error as? SealwaxError ?? SealwaxError(code, message, underlying: error)
    }

    func about(key: KeyID) -> SealwaxError {
        var error = self
        error.keyID = key
        return error
    }

    func about(path: String) -> SealwaxError {
        var error = self
        error.path = path
        return error
    }

    /// Runs the flushes that follow a write, whose failure must not pass for a write that never happened.
    static func markingAsWritten(_ flushes: () throws -> Void) throws {
        do {
            try flushes()
        } catch let cause as SealwaxError {
            throw cause.afterWrite(
                "The change is in place, but a power cut may undo it: keep any old secret and any new one.")
        }
    }

    /// The same error, for a change that has been stored or may be.
    func afterWrite(_ remark: String) -> SealwaxError {
        var error = followed(by: underlying, remark)
        error.wasWritten = true
        return error
    }

    /// The same error, with the failure of a second attempt behind it.
    func followed(by cause: (any Error)?, _ remark: String) -> SealwaxError {
        var error = self
        error.message += " \(remark)"
        error.underlying = cause
        return error
    }
}
