internal import CSealwaxSodium
internal import SealwaxLibC

/// The system's generator. Sealwax keeps no random bytes between calls, so a fork or a snapshot has nothing to replay.
enum Random {
    @inline(__always)
    static func fill(_ buffer: MutableRawBytes) {
        Sodium.start()
        #if os(Linux)
            if VDSOGenerator.shared?.fill(buffer) == true { return }
        #endif
        fillThroughSodium(buffer)
    }

    static func fillThroughSodium(_ buffer: MutableRawBytes) {
        if !buffer.isEmpty { randombytes_buf(buffer.pointer, buffer.count) }
    }

    static func bytes(_ count: Int) -> [UInt8] { [UInt8](count: count, filledBy: fill) }

    static func integer() -> UInt64 {
        var value: UInt64 = 0
        withUnsafeMutableBytes(of: &value, fill)
        return value
    }
}

#if os(Linux)
    /// The kernel's generator without a system call, which Linux 6.11 and later export from their vDSO.
    ///
    /// Each thread has a state that only the kernel's code reads. The kernel wipes it in a forked child, and makes it
    /// reseed whenever the kernel does, as after a snapshot. glibc does the same for its callers only from 2.41.
    struct VDSOGenerator: Sendable {
        private typealias GetRandom =
            @convention(c) (
                _ buffer: UnsafeMutableRawPointer?, _ count: Int, _ flags: UInt32, _ state: UnsafeMutableRawPointer?,
                _ stateSize: Int
            ) -> Int

        /// Nil under an older kernel, an emulator or Valgrind, and in a program that is linked statically.
        static let shared: VDSOGenerator? = VDSOGenerator()

        private nonisolated(unsafe) let getRandom: GetRandom
        private let stateSize: Int
        private let protection: Int32
        private let mappingFlags: Int32
        private let stateKey: pthread_key_t

        private init?() {
            guard let vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD),
                let symbol = dlsym(vdso, "__vdso_getrandom") ?? dlsym(vdso, "__kernel_getrandom")
            else { return nil }
            getRandom = unsafeBitCast(symbol, to: GetRandom.self)

            // A state size of all ones asks for `struct vgetrandom_opaque_params`.
            var parameters = [UInt32](repeating: 0, count: 16)
            guard getRandom(nil, 0, 0, &parameters, -1) == 0 else { return nil }
            stateSize = Int(parameters[0])
            protection = Int32(bitPattern: parameters[1])
            mappingFlags = Int32(bitPattern: parameters[2])

            var key = pthread_key_t()
            guard pthread_key_create(&key, { munmap($0, VDSOGenerator.shared?.stateSize ?? 0) }) == 0 else {
                return nil
            }
            stateKey = key
        }

        /// The calling thread's state, if it has drawn any bytes.
        var state: UnsafeMutableRawPointer? { pthread_getspecific(stateKey) }

        /// Whether the whole buffer was filled.
        @inline(__always)
        func fill(_ buffer: MutableRawBytes) -> Bool {
            guard let state = state ?? makeState() else { return false }
            return getRandom(buffer.baseAddress, buffer.count, 0, state, stateSize) == buffer.count
        }

        /// A state must not cross a page. A page for each thread also needs no list of free states, and so no lock.
        private func makeState() -> UnsafeMutableRawPointer? {
            let state: UnsafeMutableRawPointer? = mmap(nil, stateSize, protection, mappingFlags, -1, 0)
            guard state != MAP_FAILED else { return nil }
            if pthread_setspecific(stateKey, state) == 0 { return state }
            munmap(state, stateSize)
            return nil
        }
    }
#endif
