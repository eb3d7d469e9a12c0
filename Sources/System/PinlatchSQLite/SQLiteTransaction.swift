/// Runs statements inside `SQLiteDatabase.read` or `write`. Each text is prepared once, so values go in `arguments`.
package struct SQLiteTransaction {
    let connection: Connection

    /// Every row of a query. Each has all of the query's columns, of whatever type the file holds.
    package func rows(_ sql: String, _ arguments: [SQLiteValue] = []) throws(SQLiteError) -> [[SQLiteValue]] {
        try connection.run(sql, arguments)
    }

    /// Returns the number of rows that were inserted, changed or deleted.
    @discardableResult
    package func change(_ sql: String, _ arguments: [SQLiteValue] = []) throws(SQLiteError) -> Int {
        try connection.run(sql, arguments)
        return connection.changes
    }
}

@available(*, unavailable)
extension SQLiteTransaction: Sendable {}
