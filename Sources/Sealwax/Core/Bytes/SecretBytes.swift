internal import CSealwaxSodium

/// Memory that is wiped when its last reference goes, and that no mirror shows.
///
/// It is ordinary heap: `sodium_malloc` takes four pages a block and fails near 16,000 blocks.
/// An instance that is shared between threads is never written after `init`.
final class SecretBytes: CustomReflectable, @unchecked Sendable {
    private let storage: MutableRawBytes

    var count: Int { storage.count }
    var customMirror: Mirror { Mirror(self, children: [:]) }

    /// For sizes that the library chose. The memory is 16-aligned.
    init(count: Int, filledBy fill: (MutableRawBytes) throws -> Void) rethrows {
        // malloc puts a large block 16 bytes into a page, and on AMD's Zen 3 a `read` into that is three times slower.
        storage = .allocate(byteCount: count, alignment: count < 4096 ? 16 : 64)
        try fill(storage)
    }

    /// For sizes that input chose.
    init(largeCount count: Int, filledBy fill: (MutableRawBytes) throws -> Void) throws {
        storage = try allocateBytes(count)
        try fill(storage)
    }

    /// A buffer for its owner to write later.
    convenience init(count: Int) { self.init(count: count) { _ in } }

    convenience init(copying bytes: RawBytes) { self.init(count: bytes.count) { $0.put(bytes) } }

    /// The bytes that `produce` gives. It runs twice, since a buffer that grew would leave copies behind.
    convenience init(collecting produce: (_ append: (UInt8) -> Void) -> Void) {
        var count = 0
        produce { _ in count += 1 }
        self.init(count: count) { bytes in
            var index = 0
            produce {
                bytes[index] = $0
                index += 1
            }
        }
    }

    deinit {
        storage.wipe()
        storage.deallocate()
    }

    @inline(__always)
    func withBytes<Output>(_ body: (RawBytes) throws -> Output) rethrows -> Output {
        try withMutableBytes { try body($0.readOnly) }
    }

    @inline(__always)
    func withMutableBytes<Output>(_ body: (MutableRawBytes) throws -> Output) rethrows -> Output {
        try withExtendedLifetime(self) { try body(storage) }
    }
}

/// Lends a little 16-aligned stack, and wipes it afterwards.
@inline(__always)
func withScratch<Output>(_ count: Int, _ body: (MutableRawBytes) throws -> Output) rethrows -> Output {
    try withUnsafeTemporaryAllocation(byteCount: count, alignment: 16) { buffer in
        defer { buffer.wipe() }
        return try body(buffer.part(at: 0, count: count))
    }
}

extension UnsafeMutableRawBufferPointer {
    /// Writes zeros in a way that the optimiser cannot drop.
    package func wipe() { sodium_memzero(pointer, count) }
}

extension RawBytes {
    /// The count of bytes before a last `80` and its zeros, or nil. Its time does not depend on where that is.
    var unpaddedCount: Int? {
        var unpadded = 0
        return sodium_unpad(&unpadded, pointer, count, count) == 0 ? unpadded : nil
    }

    func equalsInConstantTime(_ other: RawBytes) -> Bool {
        count == other.count && sodium_memcmp(pointer, other.pointer, count) == 0
    }
}
