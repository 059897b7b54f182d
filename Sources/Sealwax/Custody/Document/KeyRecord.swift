import SealwaxFoundation

/// A key's entry in the body. Times are Unix seconds, rounded down.
struct KeyRecord: Codable, Equatable, Sendable {
    enum State: String, Codable { case primary, openOnly, disabled, destroyed, named }

    /// Where a key was last disabled or destroyed.
    enum Retirement: String, Codable { case here, elsewhere }

    // The key itself follows the JSON, where it can be wiped.
    private enum CodingKeys: String, CodingKey {
        case id, state, version, name, created, promoted, disabledSince, destroyed, retired, sealingSaves
        case isExposed = "exposed"
    }

    let id: KeyID
    var state: State
    /// Counts its changes of state, so that a process can tell a later save from a restored one.
    var version: Int64 = 0
    var name: String?
    var created: Int64
    var promoted: Int64?
    /// Nil unless it is disabled, and until a save with a sound clock has started its wait.
    var disabledSince: Int64?
    var destroyed: Int64?
    /// Nil unless some copy has disabled or destroyed it. It never becomes nil again.
    var retired: Retirement?
    /// While it is disabled, the saves of other copies that were seen to seal under it.
    var sealingSaves: [Data]?
    /// Whether a slot that was removed may have seen it. It is then never promoted.
    var isExposed: Bool = false
    /// Nil once destroyed, and in what a locked keyring keeps.
    var key: SecretKey?

    var opens: Bool { state == .primary || state == .openOnly }
    var isInUse: Bool { opens || state == .named }
    var isRetiredElsewhere: Bool { isInUse && retired == .elsewhere }
    /// Whether it was already destroyed when it came from another copy, so that a third may still fill it in.
    var wasOnlyHeardOf: Bool { state == .destroyed && retired == .elsewhere }

    mutating func become(_ new: State) {
        guard new != state else { return }
        (state, version) = (new, version.next)
        (disabledSince, sealingSaves) = (nil, nil)
        if !isInUse { retired = .here }
    }

    /// Nil for a key that only has a name, which keyrings do not know.
    var entry: KeySet.Entry? {
        state == .named ? nil : KeySet.Entry(secret: key, root: id, created: created, isDisabled: !opens)
    }
}

extension Int64 {
    /// One more. Only a forged count is at the maximum, and it stays there.
    var next: Int64 { self == .max ? self : self + 1 }
}
