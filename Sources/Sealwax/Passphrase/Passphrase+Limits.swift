extension Passphrase {
    /// The most that an envelope or a keyring file may make a reader spend.
    public struct Limits: Hashable, Sendable {
        /// The memory, in KiB: 1 GiB by default.
        public var memoryKiB: UInt64 = 1 << 20
        /// The passes times the memory, in KiB: 4 GiB by default.
        public var workKiB: UInt64 = 4 << 20

        /// The defaults.
        public init() {}

        private static let advice: String = "If you trust the data, raise Passphrase.Limits."

        func check(_ cost: PassphraseCost) throws {
            for (what, value, least) in [("passes", cost.passes, 1), ("memory in KiB", cost.memoryKiB, 8)]
            where value < least {
                throw SealwaxError.limitExceeded(
                    "The passphrase's count of \(what)", value: UInt64(value), limit: UInt64(least),
                    advice: "Argon2id cannot do so little, so the header is damaged. Use a good copy.")
            }
            try SealwaxError.check(
                "The passphrase's memory in KiB", cost.memoryKiB, atMost: memoryKiB, advice: Self.advice)
            try check(work: cost.workKiB)
        }

        func check(work: UInt64) throws {
            try SealwaxError.check(
                "The passphrase's passes times memory, in KiB,", work, atMost: workKiB, advice: Self.advice)
        }
    }
}
