internal import SealwaxLibC

// What was read from a file may be a mix of before and after a change.
extension File {
    /// Throws if the file has changed in a way that it may not. Take `before` ahead of the first read, and call this
    /// once the end has been read. A log that grows cannot be told from a database that is also being rewritten.
    func requireIntact(since before: FileStatus, mayGrow: Bool) throws {
        guard before.isRegular, try !isIntact(since: before, mayGrow: mayGrow) else { return }
        // An append sets the file's time a moment before its size.
        usleep(50_000)
        guard try !isIntact(since: before, mayGrow: mayGrow) else { return }
        let advice = mayGrow ? "" : " A log that only grows can be sealed from a descriptor, with seal(from:to:)."
        let message = "\(name) changed while it was read. Try again once it is at rest, or seal a snapshot."
        throw SealwaxError(.io, message + advice).about(path: name)
    }

    private func isIntact(since before: FileStatus, mayGrow: Bool) throws -> Bool {
        let now = try status()
        if now.hasSameContents(as: before) { return true }
        // A file that was cut and then grew again gave an early end.
        return mayGrow && now.size > before.size && (before.size...now.size).contains(position)
    }
}
