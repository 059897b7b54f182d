import SealwaxFoundation

/// A way into a keyring file that a person writes down: 160 random bits and a checksum, in six groups of six.
///
/// Nobody else holds it. It opens the file and no more, so recovery also needs the shared folder or an export.
///
/// ```swift
/// let code = RecoveryCode.generate()
/// try file.setSlot("paper", custodian: code)
/// let recovered = try KeyringFile.unlock(at: url, with: RecoveryCode(code.text))
/// ```
public struct RecoveryCode: KeyCustodian {
    private static let entropySize: Int = 20
    private static let digitCount: Int = 36
    /// The entropy, then 20 bits of checksum and 4 of nothing.
    private static let packedSize: Int = 23

    private let entropy: SecretBytes

    private init(entropy: SecretBytes) { self.entropy = entropy }

    init(in environment: any Environment) { entropy = SecretBytes(count: Self.entropySize, filledBy: environment.fill) }

    /// A new code from the system's generator.
    public static func generate() -> RecoveryCode { RecoveryCode(in: SystemEnvironment()) }

    /// Reads a typed code. Case, width, hyphens, white space, quotes and a full stop do not matter, O is 0, and I and L
    /// are 1.
    ///
    /// - Parameter typed: What the person typed.
    /// - Throws: `invalidRecoveryCode` for a typo.
    public init(_ typed: String) throws {
        self = try withScratch(Self.packedSize) { packed in
            try Self.unpack(typed, into: packed)
            let code = RecoveryCode(
                entropy: SecretBytes(copying: packed.readOnly.part(at: 0, count: Self.entropySize)))
            guard code.withPacked(packed.readOnly.equalsInConstantTime) else { throw Self.typo("fails its checksum") }
            return code
        }
    }

    /// The code to show once and write down. It is the secret, and a `String` cannot be wiped.
    public var text: String {
        withPacked { packed in
            String(unsafeUninitializedCapacity: Self.digitCount / 6 * 7) { text in
                text.initialize(repeating: UInt8(ascii: "-"))
                for digit in 0..<Self.digitCount {
                    let window: UInt16 = packed.bigEndian(at: digit * 5 / 8)
                    text[digit + digit / 6] = Base32.digit(for: UInt8(window >> (11 - digit * 5 % 8) & 31))
                }
                return Self.digitCount / 6 * 7 - 1
            }
        }
    }

    /// "recovery".
    public var slotKind: String { Slot.recoveryKind }

    /// No data, and the code's secret.
    public func makeSlot() -> (data: Data, secret: SecretKey) {
        (Data(), SecretKey { hash(label: "sealwax1 recovery\0", into: $0) })
    }

    /// The code's secret.
    public func secret(forSlot data: Data) -> SecretKey? { makeSlot().secret }

    private func hash(label: String, into digest: MutableRawBytes) {
        label.withUTF8Bytes { label in entropy.withBytes { SHA256.hash(label, $0, into: digest) } }
    }

    private func withPacked<Output>(_ body: (RawBytes) -> Output) -> Output {
        withScratch(Self.entropySize + SHA256.size) { packed in
            entropy.withBytes { packed.put($0) }
            hash(label: "sealwax1 recovery check\0", into: packed.part(from: Self.entropySize))
            packed[Self.packedSize - 1] &= 0xF0
            return body(packed.readOnly.part(at: 0, count: Self.packedSize))
        }
    }

    private static func unpack(_ typed: String, into packed: MutableRawBytes) throws {
        packed.wipe()
        var count = 0
        for scalar in typed.unicodeScalars.lazy.map(\.narrowed) where !isSeparator(scalar) {
            guard scalar.isASCII, let value = Base32.value(of: UInt8(ascii: scalar)) else {
                let isFile = typed.withUTF8Bytes(PastedText.isKeyringFile)
                throw typo(isFile ? "is a keyring file" : "has a character at place \(count + 1) that no code has")
            }
            if count < digitCount {
                let window: UInt16 = packed.readOnly.bigEndian(at: count * 5 / 8)
                packed.put(bigEndian: window | UInt16(value) << (11 - count * 5 % 8), at: count * 5 / 8)
            }
            count += 1
        }
        guard count == digitCount else { throw typo(count == 0 ? "is empty" : "has \(count) characters, not 36") }
    }

    /// A Japanese keyboard types a long vowel mark for the hyphen, and a code that is pasted may bring its sentence's marks.
    private static func isSeparator(_ scalar: Unicode.Scalar) -> Bool {
        "-.,\"'`\u{30FC}\u{FF70}\u{3002}".unicodeScalars.contains(scalar) || scalar.isBlank || scalar.isLongDash
            || (!scalar.isASCII && scalar.properties.isQuotationMark)
    }

    private static func typo(_ fault: String) -> SealwaxError {
        let advice = "Compare it with the written copy for a typo, and give no other text beside it."
        return SealwaxError(.invalidRecoveryCode, "The recovery code \(fault). \(advice)")
    }
}

extension RecoveryCode: CustomStringConvertible, CustomReflectable {
    /// Never the code: use ``text`` for that.
    public var description: String { "RecoveryCode(hidden)" }

    /// Shows nothing.
    public var customMirror: Mirror { Mirror(self, children: [:]) }
}
