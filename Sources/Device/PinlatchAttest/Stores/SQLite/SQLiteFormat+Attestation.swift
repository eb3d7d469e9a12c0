import PinlatchSQLite

extension SQLiteFormat {
    /// The application id is `PLAT` in ASCII. docs/attestation-reference.md describes the tables.
    package static let attestationStore: SQLiteFormat = .init(
        name: "attestation store", applicationID: 0x504c_4154, steps: [attestation1, attestation2])

    /// A file must hold these very texts, so their spelling is part of the format.
    private static let attestation1: [String] = [
        "CREATE TABLE challenges (id BLOB NOT NULL PRIMARY KEY, state BLOB NOT NULL, expiry REAL NOT NULL, "
            + "checksum BLOB NOT NULL)",
        "CREATE INDEX challenges_by_expiry ON challenges (expiry)",
        "CREATE TABLE nonces (id BLOB PRIMARY KEY, expiry REAL NOT NULL) WITHOUT ROWID",
        "CREATE INDEX nonces_by_expiry ON nonces (expiry)",
        "CREATE TABLE keys (id TEXT NOT NULL PRIMARY KEY, account TEXT NOT NULL, kind TEXT NOT NULL, "
            + "public_key BLOB NOT NULL UNIQUE, device TEXT, enrolled_at REAL NOT NULL, counter INTEGER NOT NULL, "
            + "receipt BLOB, revoked INTEGER NOT NULL, checksum BLOB NOT NULL)",
        "CREATE INDEX keys_by_account ON keys (account)",
        "CREATE INDEX keys_by_device ON keys (device)",
        "CREATE TABLE devices (id TEXT PRIMARY KEY, bit0 INTEGER NOT NULL, bit1 INTEGER NOT NULL, "
            + "month TEXT NOT NULL, checksum BLOB NOT NULL) WITHOUT ROWID",
    ]

    private static let attestation2: [String] = [
        "CREATE TABLE windows (id TEXT PRIMARY KEY, counter INTEGER NOT NULL, unspent INTEGER NOT NULL, "
            + "checksum BLOB NOT NULL) WITHOUT ROWID",
        "CREATE TABLE revoked_devices (id TEXT PRIMARY KEY, checksum BLOB NOT NULL) WITHOUT ROWID",
    ]
}

extension SQLiteTransaction {
    /// A lost index would lose a guarantee, such as that a public key has one row.
    func checkAttestationStore(at path: String) throws {
        let present = Set<String>(try rows("SELECT sql FROM sqlite_master").compactMap { $0.first?.text })
        guard present.isSuperset(of: SQLiteFormat.attestationStore.schema(ofVersion: version)) else {
            throw SQLiteStoreError(.damaged, "\(path) lacks a table or an index; restore it from a backup")
        }
        guard try rows("PRAGMA integrity_check(1)") == [[.text("ok")]] else {
            throw SQLiteStoreError(.damaged, "\(path) fails SQLite's integrity check; restore it from a backup")
        }
    }
}
