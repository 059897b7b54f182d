// The errors that several parts of the library throw.
extension SealwaxError {
    static func truncated(_ count: some BinaryInteger) -> SealwaxError {
        SealwaxError(
            .truncated,
            "The envelope ends after \(count) bytes, before it is complete. Check that it was stored and copied whole.")
    }

    static func fromLaterRelease(_ finding: String) -> SealwaxError {
        SealwaxError(.unsupportedVersion, "\(finding), which this release does not know. Upgrade Sealwax to read it.")
    }

    static var sealedToPublicKey: SealwaxError {
        SealwaxError(.wrongForm, "The envelope is sealed to a public key. Open it with an Identity.")
    }

    static var streamCutShort: SealwaxError {
        SealwaxError(.truncated, "The stream ends before its last chunk. Check that it was stored and copied whole.")
    }

    static var tokenWouldStayBehind: SealwaxError {
        SealwaxError(
            .invalidArgument,
            "The cell's token would stay under the old key, and lookups would lose its row. "
                + "Move the two together, with the column's resealed(_:token:row:with:).")
    }

    static func unknownKey(_ id: KeyID) -> SealwaxError {
        let message =
            "This keyring does not hold key \(id). Add that key, or check the keyring and its purpose."
        return SealwaxError(.unknownKey, message).about(key: id)
    }

    static func keyDisabled(_ id: KeyID, root: KeyID? = nil) -> SealwaxError {
        let message =
            if let root, root != id {
                "Key \(id) is a purpose key of key \(root), which is disabled. Enable \(root) in the keyring file first."
            } else {
                "Key \(id) is disabled. Enable it in the keyring file first."
            }
        return SealwaxError(.keyDisabled, message).about(key: id)
    }

    static func keyDestroyed(_ id: KeyID) -> SealwaxError {
        let message =
            "Key \(id) was destroyed. An export from before then still has it: open the data with Keyring(export:with:), and seal it again."
        return SealwaxError(.keyDestroyed, message).about(key: id)
    }

    /// Whether a newer set of keys might cure it.
    var concernsKeyState: Bool { code == .unknownKey || code == .keyDisabled || code == .keyDestroyed }

    static var locked: SealwaxError { SealwaxError(.locked, "The keyring file is locked. Unlock it, then try again.") }

    static func keyringDamaged(_ path: String, _ finding: String) -> SealwaxError {
        let advice = "Move it aside and restore an export; a new keyring would open none of your data."
        return SealwaxError(.keyringDamaged, "The keyring file \(path) is damaged: \(finding). \(advice)").about(
            path: path)
    }

    static func keyringRolledBack(_ path: String, _ finding: String, advice: String) -> SealwaxError {
        SealwaxError(.keyringRolledBack, "The keyring file \(path) \(finding). \(advice)").about(path: path)
    }
}
