/// What Argon2id needs beside the passphrase. It follows a wrapper's prefix, and is a passphrase slot's data.
struct PassphraseHeader: Equatable, Sendable {
    static let parametersSize: Int = 8 + Argon2id.saltSize
    static let size: Int = Prefix.size + parametersSize

    let cost: PassphraseCost
    let salt: [UInt8]

}

extension PassphraseHeader {
    init?(parameters: RawBytes) {
        guard parameters.count == Self.parametersSize else { return nil }
        cost = PassphraseCost(passes: parameters.bigEndian(at: 0), memoryKiB: parameters.bigEndian(at: 4))
        salt = Array(copying: parameters.part(from: 8))
    }

    var parameters: [UInt8] {
        cost.passes.withBigEndianBytes(Array.init) + cost.memoryKiB.withBigEndianBytes(Array.init) + salt
    }

    var bytes: [UInt8] { Prefix.passphraseWrapper.bytes + parameters }

    /// Reads a wrapper, and the header of the message or stream inside it.
    static func read(
        _ bytes: RawBytes, expecting form: SealedForm?
    ) throws -> (PassphraseHeader, MessageHeader) {
        let content = try Prefix.read(bytes).content
        guard content == .passphraseWrapper else { throw content.wrongOpener }
        guard bytes.count >= size + Prefix.size,
            let header = PassphraseHeader(parameters: bytes.part(at: Prefix.size, count: parametersSize))
        else { throw SealwaxError.truncated(bytes.count) }
        return (header, try MessageHeader(reading: bytes, afterWrapperOf: size, expecting: form))
    }
}
