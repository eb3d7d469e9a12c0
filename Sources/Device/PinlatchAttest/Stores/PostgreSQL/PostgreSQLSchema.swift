import PinlatchPostgreSQL
import PinlatchSupport

/// The tables, in the schema `pinlatch`. docs/attestation-reference.md describes them.
enum PostgreSQLSchema {
    static let version: Int64 = 1

    /// Text is `bytea`, which is compared byte for byte, and a flag is 0 or 1, as in SQLite.
    private static let tables: String = """
        CREATE TABLE pinlatch.format (version bigint NOT NULL);
        INSERT INTO pinlatch.format VALUES (\(version));
        CREATE TABLE pinlatch.challenges (id bytea PRIMARY KEY, state bytea NOT NULL, expiry float8 NOT NULL);
        CREATE INDEX ON pinlatch.challenges (expiry);
        CREATE TABLE pinlatch.nonces (id bytea PRIMARY KEY, expiry float8 NOT NULL);
        CREATE INDEX ON pinlatch.nonces (expiry);
        CREATE TABLE pinlatch.keys (
            id bytea PRIMARY KEY, account bytea NOT NULL, kind bytea NOT NULL, public_key bytea NOT NULL UNIQUE,
            device bytea, enrolled_at float8 NOT NULL, counter bigint NOT NULL, receipt bytea, revoked bigint NOT NULL,
            unspent bigint NOT NULL DEFAULT 0);
        CREATE INDEX ON pinlatch.keys (account);
        CREATE INDEX ON pinlatch.keys (device);
        CREATE TABLE pinlatch.devices (
            id bytea PRIMARY KEY, bit0 bigint NOT NULL, bit1 bigint NOT NULL, month bytea NOT NULL);
        CREATE TABLE pinlatch.revoked_devices (id bytea PRIMARY KEY)
        """

    /// Of several servers that start at once, one makes the tables. The lock's number is `PLAT` in ASCII.
    static func createIfMissing(on connection: PostgreSQLConnection) throws {
        guard try !exists(on: connection) else { return }
        try connection.run(script: "BEGIN; SELECT pg_advisory_xact_lock(\(0x504c_4154))")
        if try !exists(on: connection) {
            // An administrator may have made the schema, for a user who has no right to.
            let hasSchema: Bool = try !connection.run("SELECT 1 FROM pg_namespace WHERE nspname = 'pinlatch'").isEmpty
            try connection.run(script: (hasSchema ? "" : "CREATE SCHEMA pinlatch; ") + tables)
        }
        try connection.run(script: "COMMIT")
    }

    static func check(on connection: PostgreSQLConnection) throws {
        guard try exists(on: connection) else {
            throw PostgreSQLStoreError(.refused, "the database has no attestation store; check its name")
        }
        let rows: [[SQLValue]] = try connection.run("SELECT version FROM pinlatch.format")
        if let found = rows.first?.first?.integer, found > version {
            throw PostgreSQLStoreError(
                .newerFormat, "the tables have format \(found), and this release reads \(version); upgrade Pinlatch")
        }
        guard rows == [[.integer(version)]] else { throw RowFault.damaged(table: "format") }
    }

    private static func exists(on connection: PostgreSQLConnection) throws -> Bool {
        try !connection.run("SELECT 1 FROM pg_tables WHERE schemaname = 'pinlatch' AND tablename = 'format'").isEmpty
    }
}
