import PinlatchSQLite

extension SQLiteFormat {
    /// The application id is `PLKC` in ASCII. docs/keychain.md describes the tables.
    package static let keychain: SQLiteFormat = SQLiteFormat(
        name: "keychain", applicationID: 0x504c_4b43, version: 1,
        schema: [
            "CREATE TABLE access_groups (id BLOB PRIMARY KEY, record BLOB NOT NULL) WITHOUT ROWID",
            "CREATE TABLE items (id BLOB NOT NULL UNIQUE, access_group BLOB NOT NULL, attributes BLOB NOT NULL, "
                + "row_key BLOB NOT NULL, value BLOB NOT NULL)",
            "CREATE TABLE lookup (token BLOB, item BLOB, PRIMARY KEY (token, item)) WITHOUT ROWID",
            "CREATE TABLE tallies (token BLOB PRIMARY KEY, count INTEGER NOT NULL, tag BLOB NOT NULL) WITHOUT ROWID",
        ])
}
