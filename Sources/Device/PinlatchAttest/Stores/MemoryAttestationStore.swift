import FoundationEssentials
import PinlatchSupport

/// A store in this process's memory, for tests. A restart forgets every key and nonce.
public struct MemoryAttestationStore: AttestationStore {
    /// Text is keyed by its bytes, since `String` takes some different spellings for equal.
    private struct Tables {
        var challenges: [Data: (state: Data, expiry: Date)] = [:]
        var nonces: [Data: Date] = [:]
        var keys: [[UInt8]: EnrolledKey] = [:]
        var publicKeys: Set<DevicePublicKey> = []
        var windows: [[UInt8]: CounterWindow] = [:]
        var bits: [[UInt8]: DeviceBits] = [:]
        var revokedDevices: Set<[UInt8]> = []
    }

    private let tables: Locked<Tables> = .init(Tables())

    /// An empty store. Its copies share its contents.
    public init() {}

    /// See `AttestationStore`.
    public func addChallenge(id: Data, state: Data, expiry: Date) {
        tables.withLock { $0.challenges[id] = (state, expiry) }
    }

    /// See `AttestationStore`.
    public func spendChallenge(id: Data) -> (state: Data, expiry: Date)? {
        tables.withLock { $0.challenges.removeValue(forKey: id) }
    }

    /// See `AttestationStore`.
    public func spendNonce(id: Data, expiry: Date) -> Bool {
        tables.withLock { tables in
            guard tables.nonces[id] == nil else { return false }
            tables.nonces[id] = expiry
            return true
        }
    }

    /// See `AttestationStore`.
    public func bind(_ key: EnrolledKey) -> Bool {
        tables.withLock { tables in
            guard tables.keys[Array(key.id.utf8)] == nil,
                key.device.map({ tables.revokedDevices.contains(Array($0.utf8)) }) != true,
                tables.publicKeys.insert(key.publicKey).inserted
            else {
                return false
            }
            tables.keys[Array(key.id.utf8)] = key
            return true
        }
    }

    /// See `AttestationStore`.
    public func key(id: String) -> EnrolledKey? { tables.withLock { $0.keys[Array(id.utf8)] } }

    /// See `AttestationStore`.
    public func keys(ofAccount account: String) -> [EnrolledKey] {
        tables.withLock { $0.keys.values.filter { $0.account.utf8.elementsEqual(account.utf8) } }
    }

    /// See `AttestationStore`.
    public func keys(ofDevice device: String) -> [EnrolledKey] {
        tables.withLock { $0.keys.values.filter { $0.device?.utf8.elementsEqual(device.utf8) == true } }
    }

    /// See `AttestationStore`.
    public func spendCounter(_ counter: UInt32, ofKey id: String) -> Bool {
        let name: [UInt8] = Array(id.utf8)
        return tables.withLock { tables in
            guard let key = tables.keys[name], !key.isRevoked else { return false }
            var window: CounterWindow = tables.windows[name] ?? CounterWindow(highest: key.counter)
            guard window.spend(counter) else { return false }
            tables.windows[name] = window
            tables.keys[name]?.counter = window.highest
            return true
        }
    }

    /// See `AttestationStore`.
    public func setReceipt(ofKey id: String, to receipt: Data) -> Bool { change(id) { $0.receipt = receipt } }

    /// See `AttestationStore`.
    public func revoke(key id: String) -> Bool { change(id) { $0.isRevoked = true } }

    /// See `AttestationStore`.
    public func revoke(device: String) {
        tables.withLock { tables in
            tables.revokedDevices.insert(Array(device.utf8))
            for (name, key) in tables.keys where key.device?.utf8.elementsEqual(device.utf8) == true {
                tables.keys[name]?.isRevoked = true
            }
        }
    }

    /// See `AttestationStore`.
    public func isRevoked(device: String) -> Bool { tables.withLock { $0.revokedDevices.contains(Array(device.utf8)) } }

    /// See `AttestationStore`.
    public func bits(ofDevice device: String) -> DeviceBits? { tables.withLock { $0.bits[Array(device.utf8)] } }

    /// See `AttestationStore`.
    public func setBits(ofDevice device: String, bit0: Bool?, bit1: Bool?, month: String) {
        tables.withLock { tables in
            let old: DeviceBits? = tables.bits[Array(device.utf8)]
            tables.bits[Array(device.utf8)] = DeviceBits(
                bit0: bit0 ?? old?.bit0 ?? false, bit1: bit1 ?? old?.bit1 ?? false, month: month)
        }
    }

    /// See `AttestationStore`.
    public func prune(before time: Date) {
        tables.withLock { tables in
            tables.challenges = tables.challenges.filter { $0.value.expiry >= time }
            tables.nonces = tables.nonces.filter { $0.value >= time }
        }
    }

    private func change(_ id: String, by edit: (inout EnrolledKey) -> Void) -> Bool {
        let name: [UInt8] = Array(id.utf8)
        return tables.withLock { tables in
            guard var key = tables.keys[name] else { return false }
            edit(&key)
            tables.keys[name] = key
            return true
        }
    }
}
