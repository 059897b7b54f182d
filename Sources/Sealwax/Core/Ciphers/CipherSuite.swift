/// A cipher. Later releases may add others.
///
/// Each envelope names its cipher, so the choice matters only when sealing. In a fleet where some hosts lack AES
/// hardware, choose the cipher that all of them open:
///
/// ```swift
/// var options = SealOptions()
/// options.suite = .chaCha20Poly1305
/// let portable = try Keyring(key, options: options)
/// ```
public struct CipherSuite: Hashable, CustomStringConvertible, Sendable {
    enum Algorithm: UInt8 {
        case aes256GCM
        case chaCha20Poly1305
    }

    static let keySize: Int = 32
    static let nonceSize: Int = 12
    static let tagSize: Int = 16

    let algorithm: Algorithm

    /// AES-256-GCM. It needs AES hardware, or else the `OpenSSL` trait. On ARM, a libsodium that GCC built has it only
    /// from 1.0.22.
    public static let aes256GCM: CipherSuite = CipherSuite(algorithm: .aes256GCM)

    /// ChaCha20-Poly1305, as in RFC 8439. Every host runs it.
    public static let chaCha20Poly1305: CipherSuite = CipherSuite(algorithm: .chaCha20Poly1305)

    /// AES-256-GCM where this host runs it in hardware, and ChaCha20-Poly1305 elsewhere.
    public static let preferred: CipherSuite = Engines.hasAESHardware ? .aes256GCM : .chaCha20Poly1305

    /// Whether this host can seal and open with the cipher.
    ///
    /// Where it cannot, a call that needs the cipher throws ``SealwaxError/Code/suiteUnavailable``.
    public var isAvailable: Bool { Engines.canRun(algorithm) }

    /// The cipher's usual name.
    public var description: String {
        switch algorithm {
        case .aes256GCM: "AES-256-GCM"
        case .chaCha20Poly1305: "ChaCha20-Poly1305"
        }
    }

    /// Its name in IANA's registry of AEAD algorithms.
    var registeredName: String {
        switch algorithm {
        case .aes256GCM: "AEAD_AES_256_GCM"
        case .chaCha20Poly1305: "AEAD_CHACHA20_POLY1305"
        }
    }

    func requireAvailable() throws {
        guard !isAvailable else { return }
        let cure =
            OpenSSLEngine.library == nil
            ? "Building Sealwax with the OpenSSL trait runs it anywhere."
            : "Check that OpenSSL's configuration offers it."
        throw SealwaxError(
            .suiteUnavailable,
            "libsodium \(Sodium.version) cannot run \(self) on this processor: it needs AES instructions, and on ARM "
                + "libsodium 1.0.22 or later. \(cure) Every host can use ChaCha20-Poly1305.")
    }
}
