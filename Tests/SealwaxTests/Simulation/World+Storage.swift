import Foundation

@testable import Sealwax

extension World {
    /// A device's disk, as one process sees it. Others run, and the process may crash, before and after every call.
    struct Disk: KeyringStorage, BudgetLedger {
        let world: World
        let process: Process
        let name = "keys"

        var ledger: (any BudgetLedger)? { self }
        private var place: Place { process.place }

        func read() throws -> Data {
            try pause()
            if world.now < place.awayUntil { throw failure("The disk is away.") }
            let (save, readAt) = (place.save, world.now)
            process.call?.read = (save, place.overwrites)
            try pause()
            world.note(.pausedPastTheWaitAfterReading, if: world.now - readAt > 2 * world.staleness)
            world.deliver(save, to: process)
            guard let save else { throw SealwaxError(.keyringMissing, "There is no file.") }
            return save.bytes
        }

        func status() -> FileStatus? {
            var info = stat()
            info.st_ino = ino_t(place.history.count)
            return place.save.map { _ in FileStatus(info) }
        }

        func makeDurable() { for (_, save) in place.history { save?.isFlushed = true } }

        func create(_ bytes: Data) throws {
            try withFileLock { _ in
                guard place.save == nil else { throw SealwaxError(.keyringExists, "There is a file.") }
                world.write(bytes, over: nil, by: process, for: process.call)
                makeDurable()
            }
        }

        func withFileLock<Output>(_ body: (any KeyringStorage) throws -> Output) throws -> Output {
            while place.saver?.isAlive == true { world.clock.pauseThread(for: world.seconds(upTo: 0.5)) }
            guard process.isAlive else { throw CancellationError() }
            place.saver = process
            defer { if place.saver === process { place.saver = nil } }
            try pause()
            return try body(self)
        }

        func replace(with bytes: Data) throws {
            try pause()
            if world.now < place.fullUntil {
                world.note(.writeFailed)

                throw failure("The disk is full.")
            }
            // A cloud folder takes no file lock, so its copy may come between the read and the write. No save may.
            let read = process.call!.read!
            let stored = read.overwrites == place.overwrites ? place.save : read.save
            if stored !== place.save { world.truth.takenAway.formUnion(place.save?.wholeKeys ?? []) }
            world.write(bytes, over: stored, by: process, for: process.call)
            try pause()
            makeDurable()
        }

        func update(_ key: KeyID, with change: (KeyUsage) -> KeyUsage) {
            if process.isAlive { world.count(change(world.usage(of: key)), for: key) }
        }

        private func failure(_ message: String) -> SealwaxError {
            process.provoke(.io, until: world.now)
            if process.call?.hasMetOlderSave == true { process.provoke(.keyringRolledBack, until: world.now) }
            return SealwaxError(.io, message)
        }

        private func pause() throws {
            if process.isAlive { world.clock.pauseThread(for: world.pauseLength()) }
            guard process.isAlive else { throw CancellationError() }
        }
    }

    /// The store and the key service, as one process sees them. They fail and hang, lose answers and write late.
    struct Store: KeyStore {
        struct Down: Error {}

        let world: World
        let process: Process

        private var place: Place { process.place }

        var service: KeyService {
            let answer: @Sendable (Data) async throws -> Data = { secret in
                world.note(.serviceAskedAgain, if: process.ring != nil)
                await travel()
                if !world.isSettling, world.percent(4) { throw failure() }
                return secret
            }
            var service = KeyService(kind: Way.serviceKind, encrypt: answer, decrypt: answer)
            service.environment = world.clock
            return service
        }

        func load(_ name: String) async throws -> Data? {
            // This ends the tasks of a process that is dead, which would otherwise go on trying.
            if name == "keys", !process.isAlive { return ErasedRecord.bytes }
            try await arrive(at: name)
            let (bytes, save, isErased) = (record(name), place.save, place.isErased)
            await travel()
            if name == "keys", !isErased, process.isAlive { world.deliver(save, to: process) }
            return bytes
        }

        func save(_ new: Data, as name: String, replacing old: Data?) async throws -> Bool {
            try await arrive(at: name)
            let call = process.call
            var answer: Bool?
            switch world.isSettling ? 99 : world.int(below: 24) {
            case 0, 1:
                let isStored = write(new, as: name, replacing: old, for: call)
                world.note(.answerLost, if: isStored)
                if name == "keys" { call?.hasLostAnswer = isStored }
                // A driver that tries again by itself is refused, because of its own first try.
                if world.percent(50) { answer = false }
            case 2:
                let delay = world.seconds(upTo: 2 * world.staleness)
                world.spawn {
                    await world.sleep(delay)
                    world.note(write(new, as: name, replacing: old, for: call) ? .lateWriteStored : .lateWriteRefused)
                }
            default:
                answer = write(new, as: name, replacing: old, for: call)
                world.note(.saveRefused, if: answer == false)
            }
            await travel()
            guard let answer else { throw failure() }
            return answer
        }

        private func record(_ name: String) -> Data? {
            guard name != "keys" else { return place.isErased ? ErasedRecord.bytes : place.save?.bytes }
            return Data(LedgerText.empty.setting(world.usage(of: name.budgetKey), of: name.budgetKey).bytes)
        }

        private func write(_ new: Data, as name: String, replacing old: Data?, for call: Call?) -> Bool {
            guard record(name) == old else { return false }
            if name == "keys" {
                world.write(new, over: place.save, by: process, for: call)
            } else {
                world.count(try! LedgerText(Array(new), path: "").usage(of: name.budgetKey), for: name.budgetKey)
                world.note(.leased)
            }
            return true
        }

        private func arrive(at name: String) async throws {
            guard process.isAlive else { throw Down() }
            if name == "keys" ? process.call?.aim == .request : world.now < place.awayUntil {
                world.checkCall(to: name, by: process)
            }
            if !world.isSettling, world.percent(2) {
                world.record("a call of \(process) hangs")
                process.hangs.append(world.now)
                process.provoke(.io, until: world.now + world.hangLength + Self.lag)
                await world.sleep(world.hangLength)
                throw Down()
            }
            await travel()
            guard world.now >= place.awayUntil else { throw failure() }
        }

        /// The clock's readings creep on while a failure travels to its caller.
        private static let lag: Double = 0.001

        private func failure() -> Down {
            process.provoke(.io, .keysStale, until: world.now)
            return Down()
        }

        /// It takes no notice of cancellation, since a request that has been sent cannot be called back.
        private func travel() async {
            let (pause, now) = (world.pauseLength(), world.now)
            let length = max(pause, process.frozenUntil - now)
            if length > World.moment { process.provoke(.io, .keysStale, until: world.now + length + Self.lag) }
            await world.clock.sleepDespiteCancellation(seconds: length)
            if length > World.moment, process.call?.aim == .request { process.resumptions.append(now + length) }
        }
    }

    var hangLength: Double { max(20, 4 * staleness) }

    fileprivate func usage(of key: KeyID) -> KeyUsage { ledgers[key]?.now ?? KeyUsage(messages: Self.spent) }

    fileprivate func count(_ usage: KeyUsage, for key: KeyID) { ledgers[key] = (usage, self.usage(of: key)) }
}

extension String {
    /// The key whose budget has this name in a store.
    fileprivate var budgetKey: KeyID { KeyID(String(dropFirst("sealwax.budget.".count)))! }
}
