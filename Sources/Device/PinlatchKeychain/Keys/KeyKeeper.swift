import FoundationEssentials
import PinlatchDeviceKeys
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// Holds the keys that are open, and fetches those that need no passphrase when they are wanted.
final class KeyKeeper: Sendable {
    private struct State {
        var keys: GroupKeys?
        var deviceSecret: WipedBytes?
        var timer: Expiry?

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

    func unlock(with passphrase: SecretBytes, record current: GroupRecord) async throws {
        take(try await current.keys(passphrase: passphrase, configuration))
    }

    /// Keeps the keys, unless more are held already. To take all of them is to unlock.
    func take(_ keys: GroupKeys) {
        state.withLock { state in
            if keys.bytes.count >= state.keys?.bytes.count ?? 0 { state.keys = keys }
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

    func metadataKeys() async throws -> MetadataKeys { try await keys(upTo: .always).metadata }

    func key(of protection: KeychainProtection) async throws -> WipedBytes {
        try record.checkEnforces(protection)
        let keys: GroupKeys = try await keys(upTo: protection.tier)
        return try keys.key(of: protection, deviceSecret: protection.isDeviceOnly ? await deviceSecret() : nil)
    }

    func keys(of items: [KeychainItem]) async throws -> ClassKeys {
        var found = ClassKeys()
        for protection in Set(items.map(\.protection)) { found.keys[protection] = try await key(of: protection) }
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
        take(keys)
        return keys
    }

    /// All under the lock, so that it can't undo a `forget` that comes meanwhile.
    private func takeCached() throws -> GroupKeys? {
        try state.withLock { state -> GroupKeys? in
            guard let bytes = cache.load(),
                try GroupRecord.cacheCheck(of: bytes).equalsInConstantTime(record.cacheCheck)
            else { return nil }
            let keys: GroupKeys = try record.verified(bytes, upTo: .afterFirstUnlock)
            if state.keys?.reaches(.afterFirstUnlock) != true { state.keys = keys }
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
