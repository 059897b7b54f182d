import SealwaxFoundation

extension FilePath {
    /// Whether text that may be a secret is the path of a file or a folder.
    ///
    /// A path that is looked up reaches the kernel's caches, audit logs and file servers. So the text is looked up
    /// only if it starts with a name from the working folder or the root, as a key almost never does.
    static func exists(possiblySecret text: RawBytes) -> Bool {
        let starts = names(in: "./") + names(in: "/").flatMap { ["/\($0)", "//\($0)"] }
        let mayBePath = starts.contains {
            text.startsInConstantTime(with: "\($0)/") || $0.withUTF8Bytes(text.equalsInConstantTime)
        }
        return mayBePath && (try? FilePath(bytes: text).status()) != nil
    }

    /// A folder that cannot be read has only its links to itself and its parent.
    private static func names(in folder: String) -> [String] {
        [".", ".."] + ((try? FileManager.default.contentsOfDirectory(atPath: folder)) ?? [])
    }
}
