internal import SealwaxLibC

#if os(Linux)
    internal import CSealwaxLinux
#endif

/// Facts about the machine and the process.
enum Host {
    static let processorCount: Int = max(1, sysconf(Int32(_SC_NPROCESSORS_ONLN)))

    /// Changes in a forked child, which must not spend what its parent also holds. Only a new child, which has a single
    /// thread, writes it. Apple's systems do not support a child that goes on without `exec`, so they do nothing more.
    @exclusivity(unchecked) nonisolated(unsafe) static var forkGeneration: Int = {
        #if os(Linux)
            sealwax_watch_forks()
        #else
            pthread_atfork(nil, nil) { Host.forkGeneration += 1 }
        #endif
        return 0
    }()

    /// Unix seconds, with their fraction.
    static var unixTime: Double { seconds(on: CLOCK_REALTIME) }

    /// Seconds on a clock that never goes back, and that runs on while the machine sleeps.
    @inline(__always)
    static var uptime: Double {
        #if canImport(Darwin)
            seconds(on: CLOCK_MONOTONIC)
        #else
            seconds(on: CLOCK_BOOTTIME)
        #endif
    }

    @inline(__always)
    private static func seconds(on clock: clockid_t) -> Double {
        var time = timespec()
        clock_gettime(clock, &time)
        return Double(time.tv_sec) + Double(time.tv_nsec) * 1e-9
    }

    /// Sleeps for a millisecond.
    static func pause() { usleep(1000) }
}
