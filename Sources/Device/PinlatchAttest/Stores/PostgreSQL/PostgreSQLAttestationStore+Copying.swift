import PinlatchPostgreSQL
import PinlatchSQLite
import PinlatchSupport

extension PostgreSQLAttestationStore {
    /// Copies all of a SQLite store into this one, which must be empty, or else nothing. Returns each table's count of rows.
    ///
    /// The file's writers wait meanwhile, so the copy is of one moment.
    package func copy(_ source: SQLiteAttestationStore) async throws -> [(table: String, rows: Int)] {
        do {
            return try await pool.call(isLong: true) { connection in
                try source.database.readBlocking { try Self.copy(from: $0, to: connection) }
            }
        } catch let error as SQLiteError {
            throw SQLiteStoreError(error)
        } catch { throw PostgreSQLStoreError.translating(error) }
    }

    private static func copy(from file: SQLiteTransaction, to connection: PostgreSQLConnection) throws
        -> [(table: String, rows: Int)]
    {
        let tables: [SQLiteTable] = [.keys, .revokedDevices, .devices, .challenges, .nonces]
        try connection.run(script: "BEGIN; LOCK \(tables.map { "pinlatch.\($0.name)" }.joined(separator: ", "))")
        do {
            for table in tables where try !connection.run("SELECT 1 FROM pinlatch.\(table.name) LIMIT 1").isEmpty {
                throw PostgreSQLStoreError(
                    .refused, "the database's store has \(table.name) already; name an empty one")
            }
            let counts: [(String, Int)] = try tables.map { ($0.name, try copy($0, from: file, to: connection)) }
            try connection.run(script: "COMMIT")
            return counts
        } catch {
            // This fails only with the connection, whose end rolls back too.
            try? connection.run(script: "ROLLBACK")
            throw error
        }
    }

    private static func copy(_ table: SQLiteTable, from file: SQLiteTransaction, to connection: PostgreSQLConnection)
        throws -> Int
    {
        var count: Int = 0
        var last: SQLValue?
        while case var rows = try table.rows(after: last, in: file), !rows.isEmpty {
            last = rows.last?.first
            count += rows.count
            if table.name == SQLiteTable.keys.name {
                rows = try rows.map { $0 + [.integer(Int64(bitPattern: try file.window(ofKeyIn: $0).unspent))] }
            }
            let size: Int = rows[0].count
            let places: [String] = rows.indices.map { row in
                "(" + (1...size).map { "$\(row * size + $0)" }.joined(separator: ", ") + ")"
            }
            try connection.run(
                "INSERT INTO pinlatch.\(table.name) VALUES \(places.joined(separator: ", "))", Array(rows.joined()))
        }
        return count
    }
}
