#if PostgreSQL
    import CPinlatchPostgreSQL
    import FoundationEssentials
    import PinlatchSupport

    /// What a `PGresult` held, in binary form.
    struct PostgreSQLResult {
        let rows: [[SQLValue]]
        let error: PostgreSQLError?
        let endsPipeline: Bool

        /// Frees the result.
        init(_ result: OpaquePointer) {
            defer { PQclear(result) }
            endsPipeline = PQresultStatus(result) == PGRES_PIPELINE_SYNC
            guard [PGRES_COMMAND_OK, PGRES_TUPLES_OK].contains(PQresultStatus(result)) else {
                let state: String? = Self.field("C", of: result)
                let message: String = Self.field("M", of: result) ?? "no reason was given"
                rows = []
                // 57014 is a statement that was cancelled, here by `statement_timeout`.
                error = PostgreSQLError(state == "57014" ? .timedOut : .refused, "the database says: \(message)")
                return
            }
            error = nil
            rows = (0..<PQntuples(result)).map { row in (0..<PQnfields(result)).map { Self.value(row, $0, of: result) }
            }
        }

        /// A field of an error or a notice, by its letter in the protocol.
        static func field(_ letter: Unicode.Scalar, of result: OpaquePointer?) -> String? {
            PQresultErrorField(result, Int32(letter.value)).map { String(cString: $0) }
        }

        private static func value(_ row: Int32, _ column: Int32, of result: OpaquePointer) -> SQLValue {
            guard PQgetisnull(result, row, column) == 0 else { return .null }
            let bytes = UnsafeRawBufferPointer(
                start: PQgetvalue(result, row, column), count: Int(PQgetlength(result, row, column)))
            return switch (PQftype(result, column), bytes.count) {
            case (bigint, 8): .integer(Int64(bigEndian: bytes.loadUnaligned(as: Int64.self)))
            case (float8, 8): .real(Double(bitPattern: UInt64(bigEndian: bytes.loadUnaligned(as: UInt64.self))))
            default: .blob(Data(bytes))
            }
        }

        private static let bigint: Oid = 20
        private static let float8: Oid = 701
    }

    extension SQLValue {
        /// Lends the values as libpq takes them.
        static func withBinary<Result>(
            of values: [SQLValue], _ body: ([UnsafePointer<CChar>?], _ sizes: [Int32], _ formats: [Int32]) -> Result
        ) -> Result {
            // Never empty, since libpq takes a null pointer for NULL.
            var bytes: [UInt8] = [0]
            let ranges: [Range<Int>] = values.map { value in
                let start: Int = bytes.count
                bytes += value.bytes
                return start..<bytes.count
            }
            return bytes.withUnsafeBytes { whole in
                let start: UnsafePointer<CChar>? = whole.baseAddress?.assumingMemoryBound(to: CChar.self)
                return body(
                    zip(values, ranges).map { $0 == .null ? nil : start?.advanced(by: $1.lowerBound) },
                    ranges.map { Int32(clamping: $0.count) }, Array(repeating: 1, count: values.count))
            }
        }
    }
#endif
