import FoundationEssentials
import PinlatchDeviceKeys
import PinlatchDeviceOpenSSL
import PinlatchSQLite
import PinlatchSupport

/// Finds or makes an access group, and checks the credentials that were given for it.
struct GroupOpening {
    let path: String
    let passphrase: SecretBytes?
    let configuration: KeychainConfiguration
    /// Sees a new group before it is stored, and refuses it by throwing.
    let check: (GroupRecord) throws -> Void

    func run() async throws -> (SQLiteDatabase, KeyKeeper) {
        let id: Data = try Fields.join(texts: ["access group", configuration.accessGroup]).sha256().prefix(16)
        var found: SQLiteDatabase?
        do { found = try await database(creating: false) } catch let error as SQLiteError {
            guard error.kind == .missing, configuration.createsIfMissing else { throw error }
        }
        if let found, let record = try await found.read({ try GroupTable($0).record(of: id) }) {
            return (found, try await open(record, in: found))
        }
        guard configuration.createsIfMissing else {
            throw KeychainError(.noStore, "\(path) has no access group of that name")
        }
        // The keys come first, so that a missing TPM or key file leaves no file behind.
        let (new, keys): (GroupRecord, GroupKeys) = try await GroupRecord.make(
            id: id, passphrase: passphrase, configuration)
        try check(new)
        let store: SQLiteDatabase = if let found { found } else { try await database(creating: true) }
        let standing: GroupRecord = try await store.write {
            try GroupTable($0).insertIfAbsent(new, keys: keys)
        }
        guard standing == new else { return (store, try await open(standing, in: store)) }
        let keeper: KeyKeeper = try keeper(of: new)
        try keeper.take(passphrase == nil ? keys.limited(to: .always) : keys)
        return (store, keeper)
    }

    private func open(_ record: GroupRecord, in database: SQLiteDatabase) async throws -> KeyKeeper {
        guard !configuration.passphraseIsTPMPIN || record.attended?.method == .tpmWithPIN else {
            throw KeychainError(.unenforceable, "the access group was made without a TPM's PIN; make a new group")
        }
        guard !configuration.tpmOpensAlways || record.unattended?.method == .tpm else {
            throw KeychainError(.unenforceable, "the access group was not made for a TPM to open; make a new group")
        }
        let keeper: KeyKeeper = try keeper(of: record)
        // Given the passphrase, the TPM is not asked: on another machine, all but device-only items still open.
        if configuration.keyFile != nil || passphrase == nil, let keys = try await record.unattendedKeys(configuration)
        {
            try keeper.take(keys)
        }
        if let passphrase { try await keeper.unlock(with: passphrase, record: record, in: database) }
        return keeper
    }

    /// The cache's name has no path in it, so that a store that was moved can still be locked.
    private func keeper(of record: GroupRecord) throws -> KeyKeeper {
        let name: String = try record.salt.sha256().prefix(16).hex
        return KeyKeeper(record, cache: UnlockCache(name: "pinlatch:keychain:\(name)", configuration), configuration)
    }

    private func database(creating: Bool) async throws -> SQLiteDatabase {
        try await SQLiteDatabase(at: path, format: .keychain, createsIfMissing: creating, owner: configuration.owner)
    }
}
