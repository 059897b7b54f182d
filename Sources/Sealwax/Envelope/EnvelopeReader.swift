import SealwaxFoundation

/// What a way to open gives for one envelope. Messages, streams, ranges and rewrapping are each written once over it.
protocol EnvelopeReader: Sendable {
    /// The size of the wrapper in front of the inner form. If `start` is too short to tell, it is the least that the
    /// size can be, and the caller asks again with more.
    func wrapperSize(startingWith start: RawBytes) throws -> Int

    /// The keys for the inner form. Given less than the wrapper, it throws what is wrong with the bytes.
    func keys(opening envelope: RawBytes, as form: SealedForm) throws -> any MessageKeys
}

extension EnvelopeReader {
    func openMessage(_ envelope: RawBytes, context: SealContext) throws -> Data {
        try keys(opening: envelope, as: .message)
            .open(envelope.part(from: wrapperSize(startingWith: envelope)), context: context)
    }

    /// Opens a message and seals it again. A padded one keeps its size, and a cell its form.
    func resealMessage(
        _ envelope: some DataProtocol, context: SealContext, makeWriter: () throws -> EnvelopeWriter
    ) throws -> Data {
        try checkEnvelopeSize(envelope.count - wrapperSize(startingWith: .empty))
        return try envelope.withBytes { envelope in
            var plaintext = try openMessage(envelope, context: context)
            defer { plaintext.wipe() }
            let message = envelope.part(from: try wrapperSize(startingWith: envelope))
            let prefix = try Prefix.read(message).prefix
            guard prefix.cell?.hasToken != true else { throw SealwaxError.tokenWouldStayBehind }
            let padding = Padding.keepingSize(message.count, of: prefix)
            return try makeWriter().seal(plaintext, context: context, padding: padding, cell: prefix.cell)
        }
    }
}
