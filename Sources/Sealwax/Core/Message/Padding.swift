/// How far to lengthen a plaintext before it is sealed, so that the envelope's size says less about it.
///
/// ```swift
/// let answer = try keyring.seal("no", context: ["survey", 7], padding: .padme(minimum: 32))
/// let opened = try keyring.openString(answer, context: ["survey", 7])
/// ```
public struct Padding: Hashable, Sendable {
    private let minimum: Int
    private let roundsUp: Bool

    /// Padmé, of Nikitin and others: it rounds a size up by at most 12%, and hides more of a larger size.
    ///
    /// - Parameter minimum: Every plaintext of fewer bytes than this gives an envelope of one size.
    /// - Returns: The padding.
    public static func padme(minimum: Int = 0) -> Padding { Padding(minimum: minimum, roundsUp: true) }

    /// What keeps the size of a message when it is sealed again, so that resealing gives nothing away.
    static func keepingSize(_ messageSize: Int, of prefix: Prefix) -> Padding? {
        prefix.isPadded ? Padding(minimum: messageSize - MessageHeader.overhead, roundsUp: false) : nil
    }

    /// The size with the marker and the zeros.
    func paddedSize(of plaintextSize: Int) throws -> Int {
        try SealwaxError.require(minimum >= 0, "The padding's minimum", minimum, choose: "0 bytes or more")
        try checkMessageSize(max(plaintextSize, minimum))
        guard roundsUp else { return max(plaintextSize + 1, minimum) }
        let least = max(plaintextSize + 1, minimum, 2)
        let exponent = least.floorOfLog2
        let size = least.roundedUp(toMultipleOf: 1 << (exponent - exponent.floorOfLog2 - 1))
        try checkMessageSize(size)
        return size
    }

    /// Fills `padded` with the plaintext, then `80`, then zeros.
    static func write(_ plaintext: RawBytes, to padded: MutableRawBytes) {
        padded.put(plaintext)
        padded.part(from: plaintext.count).wipe()
        padded.put(bigEndian: 0x80 as UInt8, at: plaintext.count)
    }
}

extension Int {
    fileprivate var floorOfLog2: Int { bitWidth - 1 - leadingZeroBitCount }
}
