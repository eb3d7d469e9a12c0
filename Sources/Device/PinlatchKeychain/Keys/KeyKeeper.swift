import FoundationEssentials
import PinlatchDeviceKeys
import PinlatchDeviceOpenSSL
import PinlatchSQLite
import PinlatchSupport

/// Holds the keys that are open, and fetches those that need no passphrase when they are wanted.
final class KeyKeeper: Sendable {
    private struct State {
        var keys: GroupKeys?
        var deviceSecret: WipedBytes?
        var timer: Expiry?
        /// They open nothing, and outlast a lock, so that a planted item doesn't pass once the time is up.
        var rosterKeys: [KeychainProtection.Tier: Roster.Key] = [:]
        var demandsRosters: Bool = false

        mutating func take(_ new: GroupKeys) throws {
            if new.bytes.count >= keys?.bytes.count ?? 0 { keys = new }
            try rosterKeys.merge(new.rosterKeys()) { $1 }
            demandsRosters = demandsRosters || new.hasRosters
        }

        mutating func lock() {
            keys = keys?.limited(to: .afterFirstUnlock)
            timer = nil
        }
    }

    /// As it was at the opening. Only its passphrase can have changed since.
    let record: GroupRecord
    let cache: UnlockCache
    private let configuration: KeychainConfiguration
    private let state: Locked<State> = .init(State())

    init(_ record: GroupRecord, cache: UnlockCache, _ configuration: KeychainConfiguration) {
        self.record = record
        self.cache = cache
        self.configuration = configuration
    }

    var held: GroupKeys? {
        state.withLock { state in
            if state.timer?.hasPassed == true { state.lock() }
            return state.keys
        }
    }

    func unlock(with passphrase: SecretBytes, record current: GroupRecord, in database: SQLiteDatabase) async throws {
        var keys: GroupKeys = try await current.keys(passphrase: passphrase, configuration)
        if !keys.hasRosters, !state.current.demandsRosters {
            keys.hasRosters = try await upgrade(current, keys, passphrase, in: database)
        }
        try take(keys)
    }

    /// Gives a group of format 1 its rosters. A store that can't be written is left as it is, and so is
    /// one in which another process has been quicker.
    private func upgrade(_ old: GroupRecord, _ keys: GroupKeys, _ passphrase: SecretBytes, in database: SQLiteDatabase)
        async throws -> Bool
    {
        let keys = GroupKeys(bytes: keys.bytes, metadata: keys.metadata, hasRosters: true)
        let new: GroupRecord = try await old.sealing(keys, with: passphrase, configuration)
        do {
            try await database.write {
                try GroupTable($0).replace(old, with: new)
                try VouchedItems.startRosters($0, group: old.id, keys: keys)
            }
            return true
        } catch  where [.file, .busy, .damaged, .changedIndex].contains(KeychainError(error).code) {
            return false
        }
    }

    /// Keeps the keys, unless more are held already. To take all of them is to unlock.
    func take(_ keys: GroupKeys) throws {
        try state.withLock { state in
            try state.take(keys)
            guard keys.reaches(.whenUnlocked) else { return }
            state.timer = Expiry(after: configuration.lockTimeout, now: configuration.now) { [weak self] in
                _ = self?.held
            }
            cache.store(keys.limited(to: .afterFirstUnlock).bytes)
        }
    }

    func lock() { state.withLock { $0.lock() } }

    func forget() throws(KeychainError) {
        try state.withLock { state throws(KeychainError) in
            state = State()
            try cache.remove()
        }
    }

    /// All that the open classes allow.
    func access() async throws -> GroupAccess {
        if record.attended != nil, held?.reaches(.afterFirstUnlock) != true { _ = try takeCached() }
        let keys: GroupKeys = try await keys(upTo: .always)
        let open: KeychainProtection.Tier = [.whenUnlocked, .afterFirstUnlock].first(where: keys.reaches) ?? .always
        return state.withLock {
            GroupAccess(
                metadata: keys.metadata, openTier: open, rosterKeys: $0.rosterKeys, demandsRosters: $0.demandsRosters)
        }
    }

    func key(of protection: KeychainProtection) async throws -> WipedBytes {
        try record.checkEnforces(protection)
        let keys: GroupKeys = try await keys(upTo: protection.tier)
        return try keys.key(of: protection, deviceSecret: protection.isDeviceOnly ? await deviceSecret() : nil)
    }

    func keys(of items: [KeychainItem]) async throws -> ClassKeys {
        var found = ClassKeys()
        for protection in Set(items.map(\.sealedClass)) { found.keys[protection] = try await key(of: protection) }
        return found
    }

    static func locked(_ tier: KeychainProtection.Tier) -> KeychainError {
        let mend: String = tier == .always ? "the passphrase, key file or TPM that it was made with" : "its passphrase"
        return KeychainError(.locked, "the access group is locked; give \(mend)")
    }

    private func keys(upTo tier: KeychainProtection.Tier) async throws -> GroupKeys {
        if let held, held.reaches(tier) { return held }
        if let cached = try takeCached(), cached.reaches(tier) { return cached }
        guard tier == .always, let keys = try await record.unattendedKeys(configuration) else {
            throw Self.locked(tier)
        }
        try take(keys)
        return keys
    }

    /// All under the lock, so that it can't undo a `forget` that comes meanwhile.
    private func takeCached() throws -> GroupKeys? {
        try state.withLock { state -> GroupKeys? in
            guard let keys = try cache.load().flatMap(record.keys(cached:)) else { return nil }
            try state.take(keys)
            return keys
        }
    }

    private func deviceSecret() async throws -> WipedBytes {
        if let known = state.current.deviceSecret { return known }
        let secret: WipedBytes = try await record.deviceSecret(configuration)
        state.withLock { $0.deviceSecret = secret }
        return secret
    }
}
