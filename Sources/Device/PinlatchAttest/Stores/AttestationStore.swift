import FoundationEssentials

/// What a `DeviceVerifier` remembers. Servers that share a store act as one.
///
/// Each call must be atomic across all who share the store, and lasting once it returns. IDs and accounts are compared
/// byte for byte. A store that can't answer throws, and the proof is then not accepted.
public protocol AttestationStore: Sendable {
    /// Keeps a challenge's state, which may be empty, until it is spent or pruned.
    func addChallenge(id: Data, state: Data, expiry: Date) async throws

    /// Removes a challenge and returns it. Of several calls, at most one gets it.
    func spendChallenge(id: Data) async throws -> (state: Data, expiry: Date)?

    /// Records a nonce until it is pruned. False if it is there already.
    func spendNonce(id: Data, expiry: Date) async throws -> Bool

    /// Adds a key. False, and no change, if its ID or its public key is there already, even revoked, or its device is
    /// revoked. All counters up to its `counter` count as spent.
    func bind(_ key: EnrolledKey) async throws -> Bool

    /// The key with this ID, revoked or not.
    func key(id: String) async throws -> EnrolledKey?

    /// An account's keys, revoked or not, in any order.
    func keys(ofAccount account: String) async throws -> [EnrolledKey]

    /// The keys that have this `device`, of any account, revoked or not, in any order.
    func keys(ofDevice device: String) async throws -> [EnrolledKey]

    /// Spends a counter in the key's `CounterWindow`, whose `highest` is its `counter`. False if the window refuses it,
    /// or the key is revoked or missing.
    func spendCounter(_ counter: UInt32, ofKey id: String) async throws -> Bool

    /// Replaces a key's receipt. False if there is no such key.
    func setReceipt(ofKey id: String, to receipt: Data) async throws -> Bool

    /// Marks a key as revoked, for good. False if there is no such key.
    func revoke(key id: String) async throws -> Bool

    /// Marks a device and all its keys as revoked, for good, whether or not it has any.
    func revoke(device: String) async throws

    /// Whether a device has been revoked.
    func isRevoked(device: String) async throws -> Bool

    /// A device's bits. Nil if they were never set.
    func bits(ofDevice device: String) async throws -> DeviceBits?

    /// Sets a device's bits and their month. A nil bit stays as it is, or starts as false.
    func setBits(ofDevice device: String, bit0: Bool?, bit1: Bool?, month: String) async throws

    /// Removes the challenges and nonces whose expiry is before `time`.
    func prune(before time: Date) async throws
}

/// Two bits that outlive an app's reinstall, and mean what the server chooses.
public struct DeviceBits: Hashable, Sendable {
    /// The first bit.
    public let bit0: Bool
    /// The second bit.
    public let bit1: Bool
    /// The month in which they were last set, in UTC, as `YYYY-MM`.
    public let month: String

    /// For a store to rebuild what it was given.
    public init(bit0: Bool, bit1: Bool, month: String) {
        self.bit0 = bit0
        self.bit1 = bit1
        self.month = month
    }
}
