import FoundationEssentials
import Glibc
import PinlatchSupport

/// A database in one file of mode 0600, which processes may share. Its work runs away from Swift's cooperative pool.
///
/// It uses a rollback journal, which SQLite gives the file's own mode, and which is gone between writes.
package final class SQLiteDatabase: Sendable {
    private let queue: BlockingQueue = .init()
    private let connection: Connection
    private let format: SQLiteFormat
    private let writers: WaitingLine
    private let editors: WaitingLine

    /// Opens the file, if it is whole, of this format, and `owner`'s alone. An empty file is not a missing one.
    package init(
        at path: String, format: SQLiteFormat, createsIfMissing: Bool, owner: uid_t = geteuid(),
        busyTimeout: Duration = .seconds(30)
    ) async throws {
        try Connection.requireSQLite(for: path)
        self.format = format
        let file = DatabaseFile(path, owner: owner)
        writers = WaitingLine(besideDatabase: file.path, owner: owner, patience: min(busyTimeout, .seconds(2)))
        editors = WaitingLine(besideDatabase: file.path, owner: owner, patience: busyTimeout)
        connection = try await queue.run {
            if createsIfMissing { try file.createIfMissing(as: format) }
            try file.checkAccess()
            let connection = try Connection(file.path, busyTimeout: busyTimeout)
            try format.check(connection.header(), of: path)
            // EXTRA also syncs the journal's removal, which is what commits. Deleted rows are overwritten.
            for setting in ["synchronous = EXTRA", "secure_delete = ON", "temp_store = MEMORY", "cell_size_check = ON"]
            {
                try Self.run("PRAGMA \(setting)", on: connection)
            }
            return connection
        }
    }

    /// Sees the database as it was at one moment.
    package func read<Value: Sendable>(_ body: @escaping @Sendable (SQLiteTransaction) throws -> Value) async throws
        -> Value
    {
        try await queue.run { try self.transaction(isWrite: false, body) }
    }

    /// The same on the caller's own thread, for one that is alone with this object.
    package func readBlocking<Value>(_ body: (SQLiteTransaction) throws -> Value) throws -> Value {
        try transaction(isWrite: false, body)
    }

    /// If this returns, all is on the disk; if `body` throws, nothing is. Once begun, it is not cancelled.
    package func write<Value: Sendable>(_ body: @escaping @Sendable (SQLiteTransaction) throws -> Value) async throws
        -> Value
    {
        try Task.checkCancellation()
        return try await writers.inTurn(lane: 0) {
            try await queue.runToEnd { try self.transaction(isWrite: true, body) }
        }
    }

    /// Runs work that reads, thinks and then writes, in turn with all others on that subject. Other writes go on.
    package func editing<Value>(subject: UInt8, _ body: () async throws -> Value) async throws -> Value {
        try await editors.inTurn(lane: 1 + Int(subject), body)
    }

    /// The file is judged each time, since another process may have upgraded or cut it.
    private func transaction<Value>(isWrite: Bool, _ body: (SQLiteTransaction) throws -> Value) throws -> Value {
        guard !connection.hasMoved else {
            throw SQLiteError(.file, connection.path, "was moved, replaced or removed while open; open it again")
        }
        try format.check(connection.header(), of: connection.path)
        do {
            for sql in isWrite ? ["BEGIN IMMEDIATE"] : ["BEGIN", "PRAGMA schema_version"] {
                try Self.run(sql, on: connection)
            }
            let header: FileHeader = try connection.header()
            try format.check(header, of: connection.path)
            guard !header.isCut else { throw header.cut(connection.path) }
            let upgrade: [String] = isWrite ? format.upgrade(from: Int(header.userVersion)) : []
            for sql in upgrade { try connection.run(sql) }
            let version: Int = upgrade.isEmpty ? Int(header.userVersion) : format.version
            let value: Value = try body(SQLiteTransaction(connection: connection, version: version))
            try connection.run("COMMIT")
            return value
        } catch {
            // This fails only where there is nothing left to roll back.
            _ = try? connection.run("ROLLBACK")
            throw error
        }
    }

    /// SQLite has one error for a file that lacks whole pages and for any other damage.
    private static func run(_ sql: String, on connection: Connection) throws(SQLiteError) {
        do { try connection.run(sql) } catch {
            guard error.kind == .damaged, let header = try? connection.header(), header.isCut else { throw error }
            throw header.cut(connection.path)
        }
    }
}

/// Runs statements inside `SQLiteDatabase.read` or `write`. Each text is prepared once, so values go in `arguments`.
package struct SQLiteTransaction {
    let connection: Connection
    /// The version of the file's format. In a write it is the newest.
    package let version: Int

    /// Every row of a query. Each has all of the query's columns, of whatever type the file holds.
    package func rows(_ sql: String, _ arguments: [SQLValue] = []) throws(SQLiteError) -> [[SQLValue]] {
        try connection.run(sql, arguments)
    }

    /// Returns the number of rows that were inserted, changed or deleted.
    @discardableResult
    package func change(_ sql: String, _ arguments: [SQLValue] = []) throws(SQLiteError) -> Int {
        try connection.run(sql, arguments)
        return connection.changes
    }
}

@available(*, unavailable)
extension SQLiteTransaction: Sendable {}
