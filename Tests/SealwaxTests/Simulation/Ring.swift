import Foundation

@testable import Sealwax

/// The public calls that a keyring file and a stored keyring share.
protocol Ring: Sendable {
    var holder: SharedHolder { get }
    var slots: [KeyringFile.SlotInfo] { get }

    func keyringForRequest() async throws -> Keyring
    func exported(reloading: Bool) async throws -> Data
    func addKey(_ key: SecretKey) async throws -> KeyID
    func store(_ key: SecretKey, named name: String) async throws
    func key(named name: String) async throws -> SecretKey?
    func promote(_ key: KeyID) async throws
    func rotate() async throws -> KeyID
    func rotate(ifPrimaryIs due: KeyID) async throws -> KeyID
    func disable(_ key: KeyID) async throws
    func enable(_ key: KeyID) async throws
    func destroy(_ key: KeyID, ifDisabledFor wait: TimeInterval) async throws
    func setSlot(_ name: String, custodian: Way, rotating: Bool?) async throws
    func removeSlot(_ name: String, rotating: Bool) async throws
    func revoke(allExcept recognised: [KeyringFile.SlotInfo]) async throws -> [String]
    func combine(with copy: Data, using custodian: (any KeyCustodian)?) async throws -> CombineReport
    func importKeys(from export: Data, using custodian: Way) async throws -> [KeyID]
    func repair(using custodian: (any KeyCustodian)?) async throws -> CombineReport

    // A protocol has no default arguments, and these must get the library's own.
    func destroyByDefault(_ key: KeyID) async throws
    func setSlotByDefault(_ name: String, custodian: Way) async throws
    func removeSlotByDefault(_ name: String) async throws
}

extension KeyringFile: Ring {
    func keyringForRequest() -> Keyring { keyring }
    func destroyByDefault(_ key: KeyID) throws { try destroy(key) }
    func setSlotByDefault(_ name: String, custodian: Way) throws { try setSlot(name, custodian: custodian) }
    func removeSlotByDefault(_ name: String) throws { try removeSlot(name) }
}

extension StoredKeyring: Ring {
    func keyringForRequest() async throws -> Keyring { try await keyring() }
    func destroyByDefault(_ key: KeyID) async throws { try await destroy(key) }
    func setSlotByDefault(_ name: String, custodian: Way) async throws { try await setSlot(name, custodian: custodian) }
    func removeSlotByDefault(_ name: String) async throws { try await removeSlot(name) }
}

/// A custodian whose slot shows its secret, as if a key service encrypted nothing. So the simulation opens every save.
struct Way: KeyCustodian, Hashable {
    static let serviceKind = "service"
    /// No honest user removes its slot.
    static let paper = Way(slotKind: "recovery", number: 0)

    let slotKind: String
    let data: Data

    /// No random secret starts with eight zeros.
    var isThiefs: Bool { data.starts(with: [1, 0, 0, 0, 0, 0, 0, 0, 0]) }
    var secret: SecretKey { try! SecretKey(bytes: data.dropFirst()) }

    func makeSlot() -> (data: Data, secret: SecretKey) { (data, secret) }
    func secret(forSlot data: Data) -> SecretKey? { data == self.data ? secret : nil }
}

extension Way {
    init(slotKind: String, number: Int, isThiefs: Bool = false) {
        let secret = [UInt8](repeating: isThiefs ? 0 : 7, count: 31) + [UInt8(number)]
        self.init(slotKind: slotKind, data: Data([1] + secret))
    }
}
