#if IPsecMB && os(Linux) && arch(x86_64)
    internal import CSealwaxIPsecMB

    /// AES-256-GCM through Intel's Multi-Buffer library, which wins at every size.
    ///
    /// Its ChaCha20-Poly1305 is little faster than libsodium's and slower than OpenSSL's, so it is not used.
    struct IPsecMBEngine: Engine {
        private static var alignment: Int { 64 }

        static var library: (name: CipherEngine, version: String)? {
            manager == nil ? nil : (.ipsecMB, String(cString: imb_get_version_str()))
        }
        static var scheduleSize: Int { MemoryLayout<gcm_key_data>.size + alignment }
        static var hasAESHardware: Bool { manager != nil }

        @inline(__always)
        static func canRun(_ algorithm: CipherSuite.Algorithm) -> Bool { algorithm == .aes256GCM && manager != nil }

        /// The library refuses only null pointers and lengths that ``Cipher`` rules out, so there is no status.
        @inline(__always)
        func run(_ call: CipherCall, key: CipherKey) -> Bool {
            let manager = Self.manager
            return withScratch(MemoryLayout<gcm_context_data>.size + CipherSuite.tagSize) { scratch in
                // The library only computes the tag. For a forgery that is the tag which would pass, so it is wiped.
                let tag = call.isSealing ? call.tag : scratch.part(from: MemoryLayout<gcm_context_data>.size)
                key.withSchedule(of: .ipsecMB, alignment: Self.alignment) { schedule, key in
                    sealwax_imb_schedule(manager, key.pointer, schedule)
                } body: { schedule in
                    sealwax_imb_run(
                        manager, call.isSealing ? 1 : 0, schedule, scratch.bound(to: gcm_context_data.self),
                        call.output.pointer, call.input.pointer, call.input.count, call.nonce.pointer,
                        call.associatedData.pointer, call.associatedData.count, tag.pointer)
                }
                return call.isSealing || Sodium.tagsMatch(tag.readOnly, call.tag.readOnly)
            }
        }

        /// Version 1.4 has a larger schedule than 1.3 under the same file name, so only the patch number may differ.
        static func matchesHeaders(version: UInt32) -> Bool { version >> 8 == UInt32(IMB_VERSION_NUM) >> 8 }

        // These calls only read its table of functions, so all threads share one, for the life of the process.
        private nonisolated(unsafe) static let manager: UnsafeMutablePointer<IMB_MGR>? = {
            // libsodium also asks whether the system has turned AVX on, which this library does not.
            guard Sodium.hasAESGCM, Sodium.seesAVX2, matchesHeaders(version: imb_get_version()),
                let manager = alloc_mb_mgr(0)
            else { return nil }
            var architecture = IMB_ARCH_NONE
            init_mb_mgr_auto(manager, &architecture)
            // A failed self-test shows only in the manager's error.
            if architecture.rawValue >= IMB_ARCH_AVX2.rawValue, imb_get_errno(manager) == 0 { return manager }
            free_mb_mgr(manager)
            return nil
        }()
    }
#else
    typealias IPsecMBEngine = AbsentEngine
#endif
