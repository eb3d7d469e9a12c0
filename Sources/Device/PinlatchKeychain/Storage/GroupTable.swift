import FoundationEssentials
import PinlatchSQLite

/// The access groups' records.
struct GroupTable {
    private let transaction: SQLiteTransaction

    init(_ transaction: SQLiteTransaction) { self.transaction = transaction }

    func record(of id: Data) throws -> GroupRecord? {
        if let row = try transaction.rows("SELECT record FROM access_groups WHERE id = ?", [.blob(id)]).first {
            return try GroupRecord(id: id, stored: row[0].blob ?? Data())
        }
        // Items without their keys are damage, and no reason to make the group anew.
        guard try transaction.rows("SELECT 1 FROM items WHERE access_group = ? LIMIT 1", [.blob(id)]).isEmpty else {
            throw GroupRecord.damage
        }
        return nil
    }

    /// Returns the record that stands, which is another process's if that was quicker.
    func insertIfAbsent(_ new: GroupRecord, keys: GroupKeys) throws -> GroupRecord {
        if let existing = try record(of: new.id) { return existing }
        try transaction.change("INSERT INTO access_groups VALUES (?, ?)", [.blob(new.id), .blob(new.stored())])
        try KeyedIndex(transaction: transaction, key: keys.metadata.index).start()
        if keys.hasRosters { try VouchedItems.startRosters(transaction, group: new.id, keys: keys) }
        return new
    }

    func replace(_ old: GroupRecord, with new: GroupRecord) throws {
        guard try record(of: old.id) == old else {
            throw KeychainError(.busy, "someone else changed the passphrase meanwhile; try again with theirs")
        }
        try transaction.change(
            "UPDATE access_groups SET record = ? WHERE id = ?", [.blob(new.stored()), .blob(old.id)])
    }
}

extension SQLiteFormat {
    /// The application id is `PLKC` in ASCII. docs/keychain.md describes the tables.
    package static let keychain: SQLiteFormat = .init(
        name: "keychain", applicationID: 0x504c_4b43, steps: [keychain1, keychain2])

    private static let keychain1: [String] = [
        "CREATE TABLE access_groups (id BLOB PRIMARY KEY, record BLOB NOT NULL) WITHOUT ROWID",
        "CREATE TABLE items (id BLOB NOT NULL UNIQUE, access_group BLOB NOT NULL, attributes BLOB NOT NULL, "
            + "row_key BLOB NOT NULL, value BLOB NOT NULL)",
        "CREATE TABLE lookup (token BLOB, item BLOB, PRIMARY KEY (token, item)) WITHOUT ROWID",
        "CREATE TABLE tallies (token BLOB PRIMARY KEY, count INTEGER NOT NULL, tag BLOB NOT NULL) WITHOUT ROWID",
    ]

    private static let keychain2: [String] = [
        "CREATE TABLE rosters (roster BLOB, token BLOB, next BLOB NOT NULL, item BLOB NOT NULL, tag BLOB NOT NULL, "
            + "PRIMARY KEY (roster, token)) WITHOUT ROWID"
    ]
}
