import FoundationEssentials
@_exported import PinlatchDeviceKeys
import PinlatchSQLite
import PinlatchSupport

/// One access group of a file that keeps passwords, keys, certificates and client identities encrypted.
///
/// Tasks and processes may share it. Its calls throw `KeychainError`, or `CancellationError`. A write that has returned
/// is on the disk.
public final class Keychain: Sendable, CustomReflectable {
    let database: SQLiteDatabase
    let configuration: KeychainConfiguration
    let keeper: KeyKeeper

    /// Opens the group, and first makes it and the file if need be.
    ///
    /// - Parameters:
    ///   - file: The store. Its folder must exist.
    ///   - passphrase: Unlocks the group, and is checked even if its keys are cached. Without it the keychain starts
    ///     locked.
    ///   - configuration: The group and its other protectors. A new group needs a passphrase, a key file or a TPM.
    public convenience init(
        at file: URL, passphrase: SecretBytes? = nil, configuration: KeychainConfiguration = KeychainConfiguration()
    ) async throws {
        try await self.init(at: file, passphrase: passphrase, configuration: configuration) { _ in }
    }

    /// Makes no group, and no file, that `check` refuses.
    init(
        at file: URL, passphrase: SecretBytes?, configuration: KeychainConfiguration,
        check: @escaping (GroupRecord) throws -> Void
    ) async throws {
        self.configuration = configuration
        (database, keeper) = try await translating {
            try configuration.check()
            return try await GroupOpening(
                path: file.localPath(), passphrase: passphrase, configuration: configuration, check: check
            ).run()
        }
    }

    /// Whether items of the class `whenUnlocked` can be read now.
    public var isUnlocked: Bool { keeper.held?.reaches(.whenUnlocked) ?? false }

    /// Opens every class, until `lock()` or the configuration's `lockTimeout`.
    public func unlock(passphrase: SecretBytes) async throws {
        try await translating { try await keeper.unlock(with: passphrase, record: currentRecord(), in: database) }
    }

    /// Wipes this object's key for the classes `whenUnlocked` and `whenPasscodeSet`.
    public func lock() { keeper.lock() }

    /// Locks, and closes the class `afterFirstUnlock` too, here and in the cache. Other `Keychain` objects keep the
    /// keys that they have.
    public func forgetUnlock() throws(KeychainError) { try keeper.forget() }

    /// Seals the group's keys under a new passphrase or PIN. No item is rewritten, and the keys stay the same.
    public func changePassphrase(from old: SecretBytes, to new: SecretBytes) async throws {
        try await translating {
            let before: GroupRecord = try await currentRecord()
            let after: GroupRecord = try await before.sealing(
                before.keys(passphrase: old, configuration), with: new, configuration)
            try await database.write { try GroupTable($0).replace(before, with: after) }
        }
    }

    package var passphraseIsTPMPIN: Bool { keeper.record.attended?.method == .tpmWithPIN }
    /// The description of the group's key in the kernel keyring.
    package var cacheName: String { keeper.cache.name }

    /// Shows the access group only.
    public var customMirror: Mirror { Mirror(self, children: ["accessGroup": configuration.accessGroup]) }

    /// Read afresh, since another process may have changed the passphrase.
    private func currentRecord() async throws -> GroupRecord {
        let known: GroupRecord = keeper.record
        let current: GroupRecord? = try await database.read { try GroupTable($0).record(of: known.id) }
        guard let current, current.salt == known.salt else { throw GroupRecord.damage }
        return current
    }
}
