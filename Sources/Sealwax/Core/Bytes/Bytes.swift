internal import SealwaxLibC

// Borrowed bytes. They are valid only inside the call that lends them, and are never stored.
@usableFromInline typealias RawBytes = UnsafeRawBufferPointer
@usableFromInline typealias MutableRawBytes = UnsafeMutableRawBufferPointer

/// C libraries want a pointer even for no bytes.
private nonisolated(unsafe) let noBytes: UnsafeMutablePointer<UInt8> = .allocate(capacity: 1)

// A buffer pointer checks its bounds only in debug builds. These helpers check them always.
extension RawBytes {
    static var empty: RawBytes { RawBytes(start: nil, count: 0) }

    @inline(__always)
    var pointer: UnsafePointer<UInt8> { baseAddress?.assumingMemoryBound(to: UInt8.self) ?? UnsafePointer(noBytes) }

    @inline(__always)
    func part(at offset: Int, count length: Int) -> RawBytes {
        precondition(offset >= 0 && length >= 0 && length <= count &- offset)
        return RawBytes(start: baseAddress.map { $0 + offset }, count: length)
    }

    @inline(__always)
    func part(from offset: Int) -> RawBytes { part(at: offset, count: count - offset) }

    @inline(__always)
    func bigEndian<Integer: FixedWidthInteger & BitwiseCopyable>(at offset: Int) -> Integer {
        Integer(bigEndian: part(at: offset, count: MemoryLayout<Integer>.size).loadUnaligned(as: Integer.self))
    }

    /// Not for secrets. An array's `==` goes byte by byte, many times slower.
    func equals(_ other: RawBytes) -> Bool { count == other.count && memcmp(pointer, other.pointer, count) == 0 }

    @inline(__always)
    func overlaps(_ other: MutableRawBytes) -> Bool {
        guard let start = baseAddress, let otherStart = UnsafeRawPointer(other.baseAddress) else { return false }
        return !isEmpty && !other.isEmpty && start < otherStart + other.count && otherStart < start + count
    }
}

extension MutableRawBytes {
    @inline(__always)
    var pointer: UnsafeMutablePointer<UInt8> { UnsafeMutablePointer(mutating: readOnly.pointer) }
    @inline(__always)
    var readOnly: RawBytes { RawBytes(self) }

    @inline(__always)
    func part(at offset: Int, count length: Int) -> MutableRawBytes {
        MutableRawBytes(mutating: readOnly.part(at: offset, count: length))
    }

    @inline(__always)
    func part(from offset: Int) -> MutableRawBytes { part(at: offset, count: count - offset) }

    @inline(__always)
    func put(_ bytes: RawBytes, at offset: Int = 0) { part(at: offset, count: bytes.count).copyMemory(from: bytes) }

    @inline(__always)
    func put<Integer: FixedWidthInteger & BitwiseCopyable>(bigEndian value: Integer, at offset: Int) {
        part(at: offset, count: MemoryLayout<Integer>.size).storeBytes(of: value.bigEndian, as: Integer.self)
    }

    /// The start of the buffer as a C library's opaque state.
    func bound<State>(to type: State.Type) -> UnsafeMutablePointer<State> {
        UnsafeMutableRawPointer(part(at: 0, count: MemoryLayout<State>.size).pointer).bindMemory(to: type, capacity: 1)
    }
}

extension [UInt8] {
    /// For a copy that is stored and may never be read. Swift 6.3 frees an unused `Array(bytes)` and then fills it,
    /// unless the copy is made out of the optimiser's sight.
    @inline(never)
    package init(copying bytes: some Collection<UInt8>) { self.init(bytes) }

    /// For bytes that are no secret.
    init(count: Int, filledBy fill: (MutableRawBytes) -> Void) {
        self.init(repeating: 0, count: count)
        withUnsafeMutableBytes { fill($0) }
    }
}

extension FixedWidthInteger {
    func withBigEndianBytes<Output>(_ body: (RawBytes) throws -> Output) rethrows -> Output {
        try withUnsafeBytes(of: bigEndian, body)
    }
}

extension Int {
    func roundedUp(toMultipleOf step: Int) -> Int { (self + step - 1) / step * step }
}

extension StringProtocol {
    /// Lends the string's UTF-8, as given and not normalised.
    func withUTF8Bytes<Output>(_ body: (RawBytes) throws -> Output) rethrows -> Output {
        var text = String(self)
        return try text.withUTF8 { try body(RawBytes($0)) }
    }
}

extension String {
    /// Nil unless the bytes are valid UTF-8. Unlike Foundation, this keeps a byte order mark.
    init?(exactUTF8 bytes: RawBytes) {
        self.init(decoding: bytes, as: UTF8.self)
        guard withUTF8({ RawBytes($0).equals(bytes) }) else { return nil }
    }
}

/// Allocates for a size that input chose: running out of memory is then an error, not a trap.
func allocateBytes(_ count: Int) throws -> MutableRawBytes {
    guard let memory = malloc(max(count, 1)) else {
        throw SealwaxError(.systemFailure, "There is no memory for \(count) bytes. Use a stream for data this large.")
    }
    #if os(Linux)
        // Page faults cost as much as the cipher, so ask for huge pages wherever whole ones fit. It is only advice.
        let hugePage = 2 << 20
        if count >= 2 * hugePage {
            let lead = (0 &- Int(bitPattern: memory)) & (hugePage - 1)
            madvise(memory + lead, (count - lead) & ~(hugePage - 1), MADV_HUGEPAGE)
        }
    #endif
    return MutableRawBytes(start: memory, count: count)
}

func freeBytes(_ bytes: MutableRawBytes) { free(bytes.baseAddress) }
