// What runs around every fork of a program that links Sealwax. `CSealwaxLinux` registers it as the program is loaded.
#if os(Linux)
    /// Swift sets up each constant and each type on first use, and a child would wait for ever for one that another
    /// thread had begun. So the first fork seals and opens a message, which finishes them or waits for that thread.
    private let firstUse: Void = {
        let keyring = Keyring(.generate()).derived(for: "fork")
        _ = try? keyring.openString(keyring.seal("first use", context: ["fork", 1]), context: ["fork", 1])
        _ = Cancellation.offloadFlag
    }()

    @_cdecl("sealwax_before_fork")
    package func beforeFork() {
        withExtendedLifetime(firstUse) { for lane in Lane.all { lane.enter() } }
        UninheritedFiles.countFork()
    }

    @_cdecl("sealwax_after_fork_in_parent")
    package func afterForkInParent() { for lane in Lane.all { lane.leave() } }

    @_cdecl("sealwax_after_fork_in_child")
    package func afterForkInChild() {
        for lane in Lane.all { lane.reset() }
        Host.forkGeneration += 1
        UninheritedFiles.dropInChild()
    }
#endif
