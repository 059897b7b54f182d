import SealwaxFoundation
internal import SealwaxLibC

/// An absolute path in the file system. It is bytes, since a name need not be UTF-8.
struct FilePath: Sendable, CustomStringConvertible {
    private static let slash: UInt8 = UInt8(ascii: "/")

    private let bytes: [UInt8]

    init(bytes: some Sequence<UInt8>) { self.bytes = Array(bytes) }

    init(_ url: URL) throws {
        // `URL.path` may cut a path at a NUL, and has no way to give bytes that are not UTF-8.
        let exact = Self.percentDecoded(url.path(percentEncoded: true))
        self.init(bytes: exact.withUnsafeBytes(String.init(exactUTF8:)) == nil ? exact : Array(url.path.utf8))
        guard url.isFileURL, !bytes.isEmpty, !bytes.contains(0), !exact.contains(0) else {
            throw SealwaxError(.invalidArgument, "The URL does not name a local file. Make it with URL(filePath:).")
        }
    }

    /// For people to read. It may not name the file, so the system is given ``cString``.
    var description: String { String(decoding: bytes, as: UTF8.self) }

    var cString: [CChar] { bytes.map(CChar.init(truncatingIfNeeded:)) + [0] }

    var directory: FilePath {
        let parent = bytes.prefix(bytes.lastIndex(of: Self.slash) ?? 0)
        return FilePath(bytes: parent.isEmpty ? [Self.slash] : parent)
    }

    /// The last component.
    var name: [UInt8] { Array(bytes.dropFirst(bytes.lastIndex(of: Self.slash).map { $0 + 1 } ?? 0)) }

    func appending(_ suffix: String) -> FilePath { FilePath(bytes: bytes + suffix.utf8) }

    /// Whether anything has this name, a dangling link included.
    var isTaken: Bool {
        var info = stat()
        return retryingInterrupts { lstat(cString, &info) } == 0
    }

    /// The status of the file that the path leads to, or nil if there is none.
    func status() throws -> FileStatus? {
        var info = stat()
        if retryingInterrupts({ stat(cString, &info) }) == 0 { return FileStatus(info) }
        if errno == ENOENT { return nil }
        throw SealwaxError.io("examine", description)
    }

    /// The path behind any symbolic links, so that replacing the file keeps the links.
    func resolved() throws -> FilePath {
        guard let real = realpath(cString, nil) else { throw SealwaxError.io("find", description) }
        defer { free(real) }
        return FilePath(bytes: RawBytes(start: real, count: strlen(real)))
    }

    private static func percentDecoded(_ path: String) -> [UInt8] {
        let pieces = path.utf8.split(separator: UInt8(ascii: "%"), omittingEmptySubsequences: false)
        return pieces.dropFirst().reduce(into: Array(pieces[0])) { bytes, piece in
            let escaped = UInt8(String(decoding: piece.prefix(2), as: UTF8.self), radix: 16)
            bytes += escaped.map { [$0] + piece.dropFirst(2) } ?? [UInt8(ascii: "%")] + piece
        }
    }
}
