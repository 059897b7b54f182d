enum KeyUse: Int {
    case sealing
    case opening
}

/// Where a keyring's keys come from, when they can change. Every call may do I/O, so none is made under a mutex.
protocol KeySource: AnyObject, Sendable {
    /// Brings the keys up to date if that is due, and throws if they must not be put to this use.
    ///
    /// - Returns: The ``Environment/uptime`` until which the answer holds.
    func confirm(_ use: KeyUse) throws -> Double

    /// Checks for newer keys now, cheaply if there are none.
    ///
    /// - Parameter afterUnknownKey: Whether an envelope has named a key that is unknown here, or cannot be used.
    func refresh(afterUnknownKey: Bool) throws

    /// The root key that a file must be under to be put in place now. It may wait for fresh keys.
    ///
    /// - Parameter streamKey: The root key of a stream, whose header cannot move. It throws if that would not open.
    func primary(finishing streamKey: KeyID?) throws -> KeyID
}
