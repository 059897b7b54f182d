internal import CSealwaxSodium
import SealwaxFoundation

/// A slot's X25519 key pair, which opens libsodium's sealed boxes and signs.
struct SlotKeyPair: Sendable {
    static let boxOverhead: Int = crypto_box_sealbytes()

    let publicKey: Data
    private let privateKey: SecretBytes
    private let fileID: Data

    init(secret: SecretKey, fileID: Data) {
        Sodium.start()
        var point = [UInt8](repeating: 0, count: 32)
        privateKey = secret.derived(.slot, from: [UInt8](fileID))
        privateKey.withBytes { _ = crypto_scalarmult_base(&point, $0.pointer) }
        publicKey = Data(point)
        self.fileID = fileID
    }

    /// Nil if the public key is not a usable point.
    static func wrap(_ secret: RawBytes, for publicKey: Data) -> Data? {
        guard publicKey.count == 32 else { return nil }
        var box = [UInt8](repeating: 0, count: secret.count + boxOverhead)
        return crypto_box_seal(&box, secret.pointer, UInt64(secret.count), [UInt8](publicKey)) == 0 ? Data(box) : nil
    }

    /// Nil if the box is damaged or for another key pair.
    func unwrap(_ box: Data) -> SecretBytes? {
        var status: Int32 = -1
        let secret = SecretBytes(count: max(box.count - Self.boxOverhead, 0)) { secret in
            status = privateKey.withBytes {
                crypto_box_seal_open(secret.pointer, [UInt8](box), UInt64(box.count), [UInt8](publicKey), $0.pointer)
            }
        }
        return status == 0 ? secret : nil
    }

    func sign(_ parts: [Data], in environment: any Environment) -> Data {
        withScratch(XEdDSA.randomSize) { random in
            environment.fill(random)
            return Data(signing: parts, fileID: fileID).withUnsafeBytes { message in
                privateKey.withBytes { Data(XEdDSA.sign(message, privateKey: $0, random: random.readOnly)) }
            }
        }
    }
}

/// Checks the signatures of one keyring.
struct SignatureChecker {
    private let fileID: Data
    /// By Edwards key. Converting one costs as much as a signature, and most records have the same few signers.
    private var publicKeys: [[UInt8]: Data] = [:]

    init(fileID: Data) { self.fileID = fileID }

    mutating func accepts(_ signature: Data?, of parts: [Data], by publicKey: Data?) -> Bool {
        guard let signature, let publicKey else { return false }
        let edwardsKey = [UInt8](signature.prefix(32))
        publicKeys[edwardsKey] = publicKeys[edwardsKey] ?? XEdDSA.publicKey(of: edwardsKey).map { Data($0) }
        let message = [UInt8](Data(signing: parts, fileID: fileID))
        return publicKeys[edwardsKey] == publicKey
            && Ed25519.verify([UInt8](signature.dropFirst(32)), of: message, by: edwardsKey)
    }
}

extension Data {
    /// What is signed names the keyring, so that no record counts in another.
    fileprivate init(signing parts: [Data], fileID: Data) {
        self.init(framing: [Data("sealwax2 keyring".utf8), fileID] + parts)
    }
}
