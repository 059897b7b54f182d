import SealwaxFoundation

/// A service that encrypts and decrypts small secrets under a key that never leaves it, such as a cloud's KMS.
///
/// It is called to make a slot, to unlock, and when the slot that unlocked a stored keyring has been replaced: never to
/// seal or rotate. It hands out ordinary custodians that already have their secret.
///
/// ```swift
/// let kms = KeyService(
///     kind: "com.example.kms",
///     encrypt: { secret in try await client.encrypt(secret) },
///     decrypt: { wrapped in try await client.decrypt(wrapped) })
/// let ring = try await StoredKeyring.unlock(in: store, named: "app", with: kms)
/// ```
public struct KeyService: Sendable {
    private struct Custodian: RenewableCustodian {
        let service: KeyService
        let data: Data
        let key: SecretKey

        var slotKind: String { service.kind }

        func makeSlot() -> (data: Data, secret: SecretKey) { (data, key) }
        func secret(forSlot data: Data) -> SecretKey? { data == self.data ? key : nil }

        func renewed(for document: KeyringDocument?) async throws -> any KeyCustodian {
            if let document { try await service.custodian(for: document) } else { try await service.newSlot() }
        }
    }

    private static let version: UInt8 = 1

    var environment: any Environment = SystemEnvironment()
    private let kind: String
    private let encrypt: @Sendable (Data) async throws -> Data
    private let decrypt: @Sendable (Data) async throws -> Data

    /// Describes a service, without yet calling it.
    ///
    /// - Parameters:
    ///   - kind: The kind of its slots. Choose a name that is yours, such as `com.example.kms`.
    ///   - encrypt: Encrypts 32 secret bytes. Its result is stored in the clear.
    ///   - decrypt: Gives those bytes back, or throws.
    public init(
        kind: String, encrypt: @escaping @Sendable (Data) async throws -> Data,
        decrypt: @escaping @Sendable (Data) async throws -> Data
    ) {
        self.kind = kind
        self.encrypt = encrypt
        self.decrypt = decrypt
    }

    /// Has the service encrypt a new secret, and checks that it comes back.
    ///
    /// - Returns: A custodian for one new slot.
    /// - Throws: `io` with the service's error as its `underlying`, and `CancellationError`.
    public func newSlot() async throws -> some KeyCustodian {
        let key = SecretKey(filledBy: environment.fill)
        let wrapped = try await environment.call(orFail: failure(to: "encrypt")) {
            var secret = key.withUnsafeBytes { Data($0) }
            defer { secret.wipe() }
            return try await encrypt(secret)
        }
        let data = Data([Self.version]) + wrapped
        // A slot that cannot be read back would lose everything sealed before the next launch.
        guard try await secret(forSlot: data) == key else {
            throw SealwaxError(
                .io, "The key service \(kind) did not give a new slot's secret back. Check its two calls.")
        }
        return Custodian(service: self, data: data, key: key)
    }

    /// Has the service decrypt the secret of one of a keyring's slots.
    ///
    /// - Parameter export: The bytes of a keyring file. Its slots of this kind are tried in turn, the newest first.
    /// - Returns: A custodian that opens those bytes, and later saves with the same slot.
    /// - Throws: `noMatchingSlot` if no slot is this service's, `io` with the service's error as its `underlying`,
    ///   `keyringDamaged` or `unsupportedVersion` for the bytes, and `CancellationError`.
    public func custodian(for export: some DataProtocol) async throws -> some KeyCustodian {
        try await custodian(for: KeyringDocument(export: export))
    }

    func custodian(for document: KeyringDocument) async throws -> some KeyCustodian {
        var failure: SealwaxError?
        // An older slot is more likely to be on its way out.
        for slot in document.slots.reversed() where slot.kind == kind {
            do {
                guard let key = try await secret(forSlot: slot.data),
                    document.hasSlot(for: SlotKeyPair(secret: key, fileID: document.fileID))
                else { continue }
                return Custodian(service: self, data: slot.data, key: key)
            } catch let error as SealwaxError {
                failure = failure ?? error
            }
        }
        throw failure ?? document.failure(ofKind: kind, gaveSecret: false)
    }

    private func secret(forSlot data: Data) async throws -> SecretKey? {
        guard let version = data.first, version >= Self.version else { return nil }
        guard version == Self.version else {
            throw SealwaxError.fromLaterRelease("A \(kind) slot has version \(version)")
        }
        let (key, size) = try await environment.call(orFail: failure(to: "decrypt")) {
            var secret = try await decrypt(Data(data.dropFirst()))
            defer { secret.wipe() }
            return (try? SecretKey(bytes: secret), secret.count)
        }
        if let key { return key }
        throw SealwaxError(
            .io,
            "The key service \(kind) answered with \(size) bytes, and a slot's secret has 32. "
                + "Make decrypt return the bytes that encrypt was given, decoded from any base64 or hex.")
    }

    private func failure(to action: String) -> String {
        "The key service \(kind) could not \(action) a slot's secret. Check that it is up and allows this."
    }
}
