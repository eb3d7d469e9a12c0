#if !SQLite
    import PinlatchSupport

    /// Lets the targets above compile without SQLite. None can be made.
    final class Connection: Sendable {
        let path: String
        let changes: Int = 0
        let hasMoved: Bool = false

        static func requireSQLite(for path: String) throws(SQLiteError) { throw notBuilt(path) }

        init(_ path: String, busyTimeout: Duration) throws(SQLiteError) { throw Self.notBuilt(path) }

        func header() throws(SQLiteError) -> FileHeader { throw Self.notBuilt(path) }

        @discardableResult
        func run(_ sql: String, _ arguments: [SQLValue] = []) throws(SQLiteError) -> [[SQLValue]] {
            throw Self.notBuilt(path)
        }

        private static func notBuilt(_ path: String) -> SQLiteError {
            SQLiteError(
                .notBuilt, path,
                "can't be opened, since Pinlatch was built without SQLite; turn on its package trait SQLite, and "
                    + "install libsqlite3-dev")
        }
    }
#endif
