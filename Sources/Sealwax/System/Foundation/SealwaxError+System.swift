internal import SealwaxLibC

/// Repeats a system call that a signal interrupted.
@discardableResult
func retryingInterrupts<Output: FixedWidthInteger>(_ call: () -> Output) -> Output {
    while true {
        let result = call()
        if result != -1 || errno != EINTR { return result }
    }
}

extension SealwaxError {
    /// The failure of the system call just made.
    static func io(_ action: String, _ path: String, number: Int32 = SealwaxLibC.errno) -> SealwaxError {
        let cause = String(cString: strerror(number))
        var error = SealwaxError(.io, "Could not \(action) \(path): \(cause). \(advice(for: number))")
        error.errno = number
        return error.about(path: path)
    }

    var isMissingFile: Bool { code == .io && errno == ENOENT }

    /// For a failure to create a file, where "No such file or directory" can only mean the folder.
    func explainingMissingFolder(_ folder: String) -> SealwaxError {
        guard isMissingFile, let path else { return self }
        var error = SealwaxError(.io, "Could not create \(path): the folder \(folder) does not exist. Create it first.")
        error.errno = errno
        return error.about(path: path)
    }

    private static func advice(for number: Int32) -> String {
        switch number {
        case ENOENT, ENOTDIR, EISDIR, ELOOP, ENAMETOOLONG: "Check the path."
        case EACCES, EPERM: "Check the permissions of the file and its directory."
        case EROFS: "Make the change where the file can be written."
        case ENOSPC, EDQUOT, EFBIG: "Make room, then try again."
        case EMFILE, ENFILE: "Close other files, or raise the limit on open files, then try again."
        case ETIMEDOUT: "Check the other end, or allow more time."
        case ECONNRESET, ENOTCONN: "Check the connection, then try again."
        case EPIPE: "Check why the reader stopped."
        case EBADF: "Pass a descriptor that is open in that direction."
        default: "Check the device, then try again."
        }
    }
}

extension Double {
    /// A length of time, for a message.
    var inSeconds: String { "\(Int(exactly: self)?.description ?? description) second\(self == 1 ? "" : "s")" }
}
