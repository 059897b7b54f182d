internal import SealwaxLibC

// The hidden name that a file has before it is renamed: `.sealwax-<hash of its destination's name>-<number>.tmp`.
// Its writer takes the lowest number that is free, so that what a killed writer left is found without listing a folder,
// and holds the file's `flock`, which the kill releases.
extension FilePath {
    /// Removes what killed writers of this destination left, which may be plaintext, or keys that are now destroyed.
    func removeLeftovers() {
        for (number, path) in temporaryNames(in: directory).enumerated() {
            // Writers that have finished leave gaps.
            if number >= 4 && !path.isTaken { return }
            // Only NFS needs it to be writable.
            let flags = O_NOFOLLOW | O_NONBLOCK
            let file = (try? File(path, flags: O_RDWR | flags)) ?? (try? File(path, flags: O_RDONLY | flags))
            // Between the open and the file lock, its writer may have finished, and another have taken the name.
            guard let file, file.setLock(true) == 0, file.hasName(path) else { continue }
            withExtendedLifetime(file) { _ = retryingInterrupts { unlink(path.cString) } }
        }
    }

    /// They hold a hash, since the name itself may already be as long as a name can be.
    func temporaryNames(in folder: FilePath) -> some Sequence<FilePath> {
        let hash = Hex.encode(Array(SHA256.digest(of: name).prefix(8)))
        return (0..<1024).lazy.map { folder.appending("/.sealwax-\(hash)-\($0).tmp") }
    }
}

extension File {
    func hasName(_ path: FilePath) -> Bool { (try? path.status()?.isSameFile(as: status())) == true }
}
