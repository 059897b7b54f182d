import Foundation
import Testing

@testable import Sealwax

/// While a save's answer is on its way, the process loads a copy from the other side of a restore.
@Suite(Simulated()) struct OvertakenSaveTests {
    private let store = FaultyStore()

    private func create() async throws -> StoredKeyring {
        let keys = try await StoredKeyring.simulatedCreate(in: store, named: "root", slot: "main", custodian: vectorKey)
        for name in ["spare", "phone"] { try await keys.setSlot(name, custodian: SecretKey.generate()) }
        return keys
    }

    private func unlock(with secret: SecretKey = vectorKey) async throws -> StoredKeyring {
        try await StoredKeyring.simulatedUnlock(in: store, named: "root", with: secret)
    }

    /// Another process makes a change, which a restore undoes. During the next save, `keys` loads that change.
    private func overtakeNextSave(
        of keys: StoredKeyring, with change: (StoredKeyring) async throws -> Void,
        then finish: (@Sendable (_ saved: Data?) async throws -> Void)? = nil
    ) async throws {
        let backup = await store.records.load("root")
        try await change(unlock())
        let other = await store.records.load("root")
        store.set("root", to: backup)
        store.state.withLock {
            $0.beforeAnswer = {
                let saved = await store.records.load("root")
                store.set("root", to: other)
                try await Scheduler.current.sleep(seconds: 1)
                try await keys.session.loadAfresh()
                if let finish { try await finish(saved) } else { store.set("root", to: saved) }
            }
        }
    }

    private func disableAndWait(_ key: KeyID, in keys: StoredKeyring) async throws {
        try await keys.disable(key)
        Scheduler.current.advance(by: 61)
    }

    @Test(arguments: [false, true]) func aSlotIsRemovedOnce(isUndone: Bool) async throws {
        let (keys, added) = (try await create(), SecretKey.generate())
        try await overtakeNextSave(of: keys) {
            try await $0.addKey(added)
        } then: {
            if !isUndone { store.set("root", to: $0) }
        }
        try await keys.removeSlot("spare")
        let fresh = try await unlock()
        #expect(fresh.slots.map(\.name) == ["main", "phone"])
        #expect(fresh.keys.map(\.id).contains(added.id))
    }

    @Test(arguments: [false, true]) func aKeyIsRetiredThoughTheRepairBringsItBack(isDestroyed: Bool) async throws {
        let keys = try await create()
        let key = try await keys.addKey()
        if isDestroyed { try await disableAndWait(key, in: keys) }
        try await overtakeNextSave(of: keys) { try await $0.addKey() }
        if isDestroyed {
            // The repair starts the wait again.
            let error = await asyncFailure { try await keys.destroy(key, ifDisabledFor: 0) }
            #expect(error?.message.contains("Try again in 60 seconds") == true)
            Scheduler.current.advance(by: 61)
            try await keys.destroy(key, ifDisabledFor: 0)
        } else {
            try await keys.disable(key)
        }
        #expect(try await unlock().keys.first { $0.id == key }?.state == (isDestroyed ? .destroyed : .disabled))
    }

    @Test(arguments: ["new", "spare"]) func aSlotIsSetThoughTheOtherCopyRemovedAnother(name: String) async throws {
        let (keys, secret) = (try await create(), SecretKey.generate())
        try await overtakeNextSave(of: keys) { try await $0.removeSlot("phone") }
        try await keys.setSlot(name, custodian: secret)
        #expect(Set(try await unlock(with: secret).slots.map(\.name)) == ["main", "spare", name])
    }

    @Test func aKeyIsEnabledThoughALaterVersionOfItIsDisabled() async throws {
        let keys = try await create()
        let key = try await keys.addKey()
        try await keys.disable(key)
        let other = try await unlock()
        store.state.withLock {
            $0.beforeSave = {
                try await other.enable(key)
                try await other.disable(key)
            }
        }
        try await keys.enable(key)
        #expect(try await unlock().keys.first { $0.id == key }?.state == .openOnly)
    }

    @Test func aRefusedPromotionIsMadeAgainThoughTheRankCannotRise() async throws {
        let keys = try await create()
        let key = try await keys.addKey()
        try await keys.session.save { $0.body.rank = .max }
        let other = try await unlock()
        store.state.withLock { $0.beforeSave = { try await other.addKey() } }
        try await keys.promote(key)
        #expect(try await unlock().keyring().primaryKeyID == key)
    }

    @Test func aPromotionWhoseAnswerIsLostDoesNotUndoALaterOne() async throws {
        let keys = try await create()
        let (former, key) = (try await keys.keyring().primaryKeyID, try await keys.addKey())
        let other = try await unlock()
        store.fail(.losesAnswer)
        store.state.withLock {
            $0.beforeAnswer = {
                store.fail(nil)
                try await other.promote(former)
                try await keys.session.loadAfresh()
            }
        }
        try await keys.promote(key)
        #expect(try await unlock().keyring().primaryKeyID == former)
    }

    @Test func aRefusedRepairDoesNotRenewAKeyThatIsDestroyed() async throws {
        let keys = try await create()
        let backup = await store.records.load("root")
        let key = try await keys.rotate()
        let idle = try await unlock()
        try await keys.rotate()
        try await disableAndWait(key, in: keys)
        try await keys.destroy(key, ifDisabledFor: 0)
        store.set("root", to: backup)
        store.state.withLock { $0.beforeSave = { try await keys.repair() } }
        let envelope = try await idle.keyring().memo()
        #expect(try await unlock().keyring().result(envelope) == "memo")
    }

    @Test func oneLoadBringsTheKeyOfARotationThatArrivedLate() async throws {
        let (keys, other) = (try await create(), try await unlock())
        store.state.withLock {
            $0.beforeSave = {
                try await Scheduler.current.sleep(seconds: 121)
                _ = try await other.keyring()
            }
        }
        try await keys.rotate()
        let envelope = try await keys.keyring().memo()
        #expect(try await other.keyring().result(envelope) == "unknownKey")
        #expect(try await other.keyring().result(envelope) == "memo")
    }

    @Test func aRotationEndsOnANewKeyThoughTheOtherCopyLacksIt() async throws {
        let keys = try await create()
        let old = try await keys.keyring().primaryKeyID
        store.state.withLock {
            $0.beforeAnswer = { try await overtakeNextSave(of: keys) { try await $0.removeSlot("phone") } }
        }
        try await keys.rotate()
        #expect(try await unlock().keyring().primaryKeyID != old)
    }

    @Test func aSlotThatAnotherProcessHasSinceRemovedIsNotSetAgain() async throws {
        let keys = try await create()
        try await overtakeNextSave(of: keys) {
            try await $0.addKey()
        } then: { saved in
            store.set("root", to: saved)
            try await unlock().removeSlot("new")
        }
        try await keys.setSlot("new", custodian: SecretKey.generate())
        #expect(try await unlock().slots.map(\.name) == ["main", "spare", "phone"])
    }

    @Test func aKeyThatTheOtherCopySealsUnderIsNotDestroyed() async throws {
        let keys = try await create()
        let key = try await keys.addKey()
        try await disableAndWait(key, in: keys)
        try await overtakeNextSave(of: keys) { other in
            try await other.enable(key)
            try await other.promote(key)
        }
        #expect(await asyncCode { try await keys.destroy(key, ifDisabledFor: 0) } == .keyInUse)
        _ = try await keys.keyring()
        #expect(try await unlock().keys.first { $0.id == key }?.state == .openOnly)
    }

    @Test func aSaveThatAnotherProcessBringsBackIsNotMadeAgain() async throws {
        let keys = try await create()
        let old = try await keys.keyring().primaryKeyID
        try await overtakeNextSave(of: keys) {
            try await $0.addKey()
        } then: { saved in
            let restored = await store.records.load("root")
            store.set("root", to: saved)
            let witness = try await unlock()
            store.set("root", to: restored)
            store.state.withLock { $0.beforeSave = { try await witness.repair() } }
        }
        try await keys.removeSlot("spare")
        let fresh = try await unlock()
        #expect(fresh.slots.map(\.name) == ["main", "phone"])
        #expect(try await fresh.keyring().primaryKeyID != old)
    }

    @Test func aFailureOfTheSecondTrySaysToKeepBothSecrets() async throws {
        let keys = try await create()
        try await overtakeNextSave(of: keys) {
            try await $0.addKey()
        } then: { _ in
            store.state.withLock { $0.beforeSave = { store.set("root", to: nil) } }
        }
        let error = await asyncFailure { try await keys.setSlot("spare", custodian: SecretKey.generate()) }
        #expect(error?.code == .keyringMissing)
        #expect(error?.wasWritten == true)
    }

    @Test func aNameThatTheRepairGivesToAnotherKeyIsRefused() async throws {
        let keys = try await create()
        try await overtakeNextSave(of: keys) { try await $0.store(.generate(), named: "index") }
        let error = await asyncFailure { try await keys.store(.generate(), named: "index") }
        #expect(error?.code == .invalidArgument)
    }
}
