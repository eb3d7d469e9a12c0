#if SQLite
    import CPinlatchSQLite
    import FoundationEssentials
    import PinlatchSupport

    /// The owner of a `sqlite3` and of its prepared statements.
    ///
    /// `@unchecked Sendable`: its database uses it from one thread at a time.
    final class Connection: @unchecked Sendable {
        let path: String
        private let handle: OpaquePointer
        private var statements: [String: OpaquePointer] = [:]

        static func requireSQLite(for path: String) throws(SQLiteError) {}

        /// Opens a file that exists, and reads none of it yet.
        init(_ path: String, busyTimeout: Duration) throws(SQLiteError) {
            var opened: OpaquePointer?
            let status: Int32 = sqlite3_open_v2(path, &opened, SQLITE_OPEN_READWRITE, nil)
            guard status == SQLITE_OK, let opened else {
                defer { sqlite3_close(opened) }
                throw Self.failure(status, of: opened, at: path)
            }
            self.path = path
            handle = opened
            try check(pinlatch_sqlite_distrust(handle))
            try check(sqlite3_busy_timeout(handle, Int32(min(max(busyTimeout / .milliseconds(1), 0), 2e9))))
            // Bounds the memory that a damaged length can claim.
            sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, 16 << 20)
        }

        deinit {
            for statement in statements.values { sqlite3_finalize(statement) }
            sqlite3_close(handle)
        }

        /// The rows that the last statement inserted, changed or deleted.
        var changes: Int { Int(sqlite3_changes(handle)) }

        /// Whether the path no longer names the file that is open.
        var hasMoved: Bool {
            var answer: Int32 = 0
            return sqlite3_file_control(handle, "main", SQLITE_FCNTL_HAS_MOVED, &answer) == SQLITE_OK && answer != 0
        }

        func header() throws(SQLiteError) -> FileHeader {
            var bytes = [UInt8](repeating: 0, count: FileHeader.size)
            var size: sqlite3_int64 = 0
            try check(pinlatch_sqlite_read_start(handle, &bytes, Int32(FileHeader.size), &size))
            return FileHeader(bytes: bytes, fileSize: size)
        }

        @discardableResult
        func run(_ sql: String, _ arguments: [SQLValue] = []) throws(SQLiteError) -> [[SQLValue]] {
            var statement: OpaquePointer? = statements[sql]
            if statement == nil {
                try check(sqlite3_prepare_v2(handle, sql, -1, &statement, nil))
                statements[sql] = statement
            }
            defer {
                sqlite3_reset(statement)
                sqlite3_clear_bindings(statement)
            }
            for (index, value) in zip(Int32(1)..., arguments) { try check(bind(value, at: index, in: statement)) }
            var rows: [[SQLValue]] = []
            while true {
                let status: Int32 = sqlite3_step(statement)
                if status == SQLITE_DONE { return rows }
                guard status == SQLITE_ROW else { throw Self.failure(status, of: handle, at: path) }
                rows.append((0..<sqlite3_column_count(statement)).map { column($0, of: statement) })
            }
        }

        private func bind(_ value: SQLValue, at index: Int32, in statement: OpaquePointer?) -> Int32 {
            switch value {
            case .null: sqlite3_bind_null(statement, index)
            case .integer(let number): sqlite3_bind_int64(statement, index, number)
            case .real(let number): sqlite3_bind_double(statement, index, number)
            case .text(let text): pinlatch_sqlite_bind_copy(statement, index, text, text.utf8.count, 1)
            case .blob(let data):
                data.withUnsafeBytes { pinlatch_sqlite_bind_copy(statement, index, $0.baseAddress, $0.count, 0) }
            }
        }

        private func column(_ index: Int32, of statement: OpaquePointer?) -> SQLValue {
            let type: Int32 = sqlite3_column_type(statement, index)
            if type == SQLITE_NULL { return .null }
            if type == SQLITE_INTEGER { return .integer(sqlite3_column_int64(statement, index)) }
            if type == SQLITE_FLOAT { return .real(sqlite3_column_double(statement, index)) }
            let start: UnsafeRawPointer? = sqlite3_column_blob(statement, index)
            let data: Data = start.map { Data(bytes: $0, count: Int(sqlite3_column_bytes(statement, index))) } ?? Data()
            return type == SQLITE_BLOB ? .blob(data) : .text(String(decoding: data, as: UTF8.self))
        }

        private func check(_ status: Int32) throws(SQLiteError) {
            guard status == SQLITE_OK else { throw Self.failure(status, of: handle, at: path) }
        }

        private static func failure(_ status: Int32, of handle: OpaquePointer?, at path: String) -> SQLiteError {
            let reason: String = sqlite3_errmsg(handle).map { String(cString: $0) } ?? "status \(status)"
            switch status & 0xff {
            case SQLITE_BUSY, SQLITE_LOCKED:
                return SQLiteError(.busy, path, "stayed locked by another connection; try again")
            case SQLITE_CONSTRAINT:
                return SQLiteError(.constraint, path, "refused a row (\(reason))")
            // The statements are fixed, so one that SQLite can't compile has met a changed schema.
            case SQLITE_CORRUPT, SQLITE_NOTADB, SQLITE_ERROR, SQLITE_TOOBIG:
                return SQLiteError(.damaged, path, "is damaged (\(reason)); restore it from a backup")
            default:
                return SQLiteError(
                    .file, path, "can't be used (\(reason)); it and its folder must be writable, and the disk not full")
            }
        }
    }
#endif
