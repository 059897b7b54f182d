import SealwaxFoundation

// These only open: both schemes make guessing cheap. A password is its UTF-8 as given, not normalised.
extension CryptoKitBox {
    /// Opens a box whose key is the SHA-256 of a password. It does not block.
    ///
    /// - Parameters:
    ///   - box: A `SealedBox.combined`.
    ///   - password: The password, whose UTF-8 is used as given, and not normalised as a ``Passphrase`` is.
    ///   - suite: `.aes256GCM` for `AES.GCM`, or `.chaCha20Poly1305` for `ChaChaPoly`.
    ///   - associatedData: The bytes that were authenticated when it was sealed.
    /// - Returns: The plaintext, verified. Seal it again under a ``Passphrase``.
    /// - Throws: `authenticationFailed` for a wrong password or damage, and `suiteUnavailable`.
    public static func open(
        _ box: some DataProtocol, sha256Password password: String, suite: CipherSuite = .aes256GCM,
        authenticating associatedData: some DataProtocol = Data()
    ) throws -> Data {
        let key = SecretKey { key in
            password.withUTF8Bytes { SHA256.hash($0, into: key) }
        }
        return try CryptoKitBox(key: key, suite: suite).open(box, authenticating: associatedData)
    }

    /// Opens a box whose key is PBKDF2-HMAC-SHA256 of a password. It blocks while the iterations run.
    ///
    /// - Parameters:
    ///   - box: A `SealedBox.combined`.
    ///   - password: The password, whose UTF-8 is used as given, and not normalised as a ``Passphrase`` is.
    ///   - salt: The salt that made the key.
    ///   - iterations: The count that made the key.
    ///   - suite: `.aes256GCM` for `AES.GCM`, or `.chaCha20Poly1305` for `ChaChaPoly`.
    ///   - associatedData: The bytes that were authenticated when it was sealed.
    /// - Returns: The plaintext, verified. Seal it again under a ``Passphrase``.
    /// - Throws: `authenticationFailed` for a wrong password or damage, `invalidArgument` for no iterations,
    ///   `limitExceeded` for more than 100 million, since the count often comes from the file, and `suiteUnavailable`.
    public static func open(
        _ box: some DataProtocol, pbkdf2Password password: String, salt: some DataProtocol, iterations: Int,
        suite: CipherSuite = .aes256GCM, authenticating associatedData: some DataProtocol = Data()
    ) throws -> Data {
        let (what, choice) = ("The count of PBKDF2 iterations", "the count that made the key")
        try SealwaxError.require(iterations >= 1, what, iterations, choose: choice)
        try SealwaxError.check(what, iterations, atMost: 100_000_000, advice: "Pass \(choice).")
        let key = try SecretKey { key in
            try salt.withBytes { salt in
                password.withUTF8Bytes { PBKDF2.derive(password: $0, salt: salt, iterations: iterations, into: key) }
            }
        }
        return try CryptoKitBox(key: key, suite: suite).open(box, authenticating: associatedData)
    }
}
