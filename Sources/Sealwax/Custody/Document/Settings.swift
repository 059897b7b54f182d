/// The part of a body that belongs to one file or one record. Combining never takes it from another copy.
struct Settings: Codable, Equatable, Sendable {
    /// A staleness that was lowered, and the Unix time until which some process may still go by it.
    struct FormerStaleness: Codable, Equatable {
        let seconds: Double
        let until: Double
    }

    struct Sharing: Codable, Equatable {
        /// The stem of its copy's name in the folder.
        let name: String
        /// The primary when it was last published. No other key seals.
        var published: KeyID?
    }

    static let stalenessRange: ClosedRange<Double> = 0.01...86_400

    /// Counts their changes, so that a process can tell later ones from restored ones.
    var version: Int64 = 0
    /// The seconds for which a holder of a stored keyring may use what it has loaded. A file has none.
    var staleness: Double?
    var formerStaleness: FormerStaleness?
    var messageLimit: UInt64?
    var sharing: Sharing?
    /// The saver of each copy that a code has opened and whose keys are all here, by the copy's digest. This device may
    /// have no slot in it, and could otherwise never tell that it can be deleted.
    var absorbed: [String: SlotID] = [:]
    /// What remains of the copies that cut this device off, or that it is in dispute with.
    var objections: [Claim] = []

    /// The default is for a keyring file that was copied into a store by hand.
    var storeStaleness: Double { staleness ?? 60 }

    var areSound: Bool {
        [staleness, formerStaleness?.seconds].allSatisfy { $0.map(Self.stalenessRange.contains) ?? true }
            && messageLimit != 0 && sharing?.name.utf8.allSatisfy(\.isHexDigit) != false
    }

    /// The seconds after which every process of a store has loaded a save, or has stopped.
    func wait(at unixTime: Double) -> Double {
        guard let formerStaleness, unixTime < formerStaleness.until else { return storeStaleness }
        return max(formerStaleness.seconds, storeStaleness)
    }

    /// Without a time, no process has gone by another.
    mutating func setStaleness(_ seconds: Double, at unixTime: Double? = nil) throws {
        let isInRange = Self.stalenessRange.contains(seconds)
        try SealwaxError.require(isInRange, "The staleness", seconds, choose: "from 0.01 to 86,400 seconds")
        if let unixTime, seconds < storeStaleness {
            formerStaleness = FormerStaleness(seconds: wait(at: unixTime), until: unixTime + wait(at: unixTime))
        }
        staleness = seconds
    }

    mutating func setMessageLimit(_ limit: UInt64?) throws {
        guard limit != 0 else { throw SealwaxError(.invalidArgument, "The limit is 0 messages. Choose 1 or more.") }
        messageLimit = limit
    }

    func check(_ options: SealOptions) throws {
        guard let messageLimit, let chosen = options.budget.chosenMessagesPerKey, chosen > messageLimit else { return }
        throw SealwaxError(
            .invalidArgument,
            "The option messagesPerKey is \(chosen), and the keyring's limit is \(messageLimit). "
                + "Leave the option out, and call setMessageLimit to change the limit for every holder.")
    }
}
