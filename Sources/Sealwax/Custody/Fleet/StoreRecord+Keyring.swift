import SealwaxFoundation

// What a keyring's record can be, and the calls that need no unlocked keyring.
extension StoreRecord {
    init(forKeyringNamed name: String, in store: any KeyStore, options: SealOptions) throws {
        guard !name.isEmpty, !name.hasPrefix(Self.reservedPrefix) else {
            throw SealwaxError(
                .invalidArgument, "A keyring's name is empty or starts with \"sealwax.\". Choose another.")
        }
        try options.validate()
        self.init(store: store, name: name, environment: options.environment)
    }

    var erased: SealwaxError {
        SealwaxError(.keyDestroyed, "The keyring \(path) was erased, with all its keys. Its name cannot be used again.")
    }

    /// The record, if it can be a keyring.
    func keyring(in stored: Data?) throws -> Data {
        guard let stored else {
            throw SealwaxError(
                .keyringMissing,
                "There is no keyring \(path). If a running process has it, call repair() there before it ends. "
                    + "Otherwise check the name or restore an export, and create one only if nothing has been sealed.")
        }
        guard !ErasedRecord.matches(stored) else { throw erased }
        // A keyring starts with "{" and a line feed.
        let disguises = [("hex", "7b0a"), ("hex", "7B0A"), ("hex", "\\x7b0a"), ("hex", "0x7"), ("base64", "ewog")]
        guard let (encoding, _) = disguises.first(where: { stored.starts(with: $1.utf8) }) else { return stored }
        throw SealwaxError(
            .keyringDamaged,
            "The key store gives \"\(name)\" in \(encoding), and not as it was saved. "
                + "Make its load return the exact bytes; the keyring itself may well be sound.")
    }

    /// A custodian may block, so it runs off the cooperative pool.
    func open(_ document: KeyringDocument, with custodian: any KeyCustodian) async throws -> KeyringContents {
        try await environment.offload { try KeyringContents(unlocking: document, with: custodian, in: environment) }
    }

    /// Stores a keyring, unless the name is taken. `make` runs only once the name has been seen to be free.
    func create(_ make: () async throws -> KeyringContents) async throws -> (KeyringContents, began: Double) {
        try await requireVacant()
        let first = try await make()
        var refusals = Refusals()
        while true {
            var began = environment.uptime
            let bytes = try first.export()
            let isStored = try await save(bytes, replacing: nil) { stored in
                // Another process may have put the same keyring back and changed it long ago, so a load must follow.
                if stored != bytes { began = -.infinity }
                return (try? first.open(KeyringDocument(stored, path: path), with: [first.pair]))?.body.covers(
                    first.body) == true
            }
            if isStored { return (first, began) }
            try await refusals.wait(replacing: nil, in: self, since: began)
            try await requireVacant()
        }
    }

    /// A damaged or missing record is erased all the same, but another keyring is not this one's to erase. With no
    /// ID, whatever is there goes.
    func erase(id: String?) async throws {
        var refusals = Refusals()
        while true {
            let began = environment.uptime
            let stored = try await load()
            if let stored, ErasedRecord.matches(stored) { return }
            try stored.flatMap { try? KeyringDocument($0, path: path) }?.requireID(id)
            if try await save(ErasedRecord.bytes, replacing: stored, showsSave: ErasedRecord.matches) { return }
            try await refusals.wait(replacing: stored, in: self, since: began)
        }
    }

    private func requireVacant() async throws {
        guard let stored = try await load() else { return }
        guard !ErasedRecord.matches(stored) else { throw erased }
        throw SealwaxError(.keyringExists, "The keyring \(path) exists, and is never overwritten. Unlock it instead.")
    }
}
