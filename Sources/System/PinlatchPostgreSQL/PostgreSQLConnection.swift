#if PostgreSQL
    import CPinlatchPostgreSQL
    import FoundationEssentials
    import Glibc
    import PinlatchSupport

    /// The owner of a `PGconn` and of its prepared statements. Its calls block, for the time limit at most.
    package final class PostgreSQLConnection {
        /// When the present call gives up. Nil gives each statement the whole time limit.
        var deadline: ContinuousClock.Instant?
        private let handle: OpaquePointer
        private let timeLimit: Duration
        /// The name of each statement's text.
        private var prepared: [String: String] = [:]
        /// The server warns when it has stopped waiting for a standby to confirm a commit.
        private var warning: String?

        package init(to server: ConnectionString, timeLimit: Duration) throws(PostgreSQLError) {
            let settings: [(keyword: String, value: String)] = server.settings(timeLimit: timeLimit)
            let keywords: [UnsafeMutablePointer<CChar>?] = settings.map { strdup($0.keyword) } + [nil]
            let values: [UnsafeMutablePointer<CChar>?] = settings.map { strdup($0.value) } + [nil]
            defer { for text in keywords + values { free(text) } }
            guard
                let opened = PQconnectdbParams(keywords.map { UnsafePointer($0) }, values.map { UnsafePointer($0) }, 1)
            else { throw PostgreSQLError(.unreachable, "libpq is out of memory") }
            handle = opened
            self.timeLimit = timeLimit
            guard PQstatus(handle) == CONNECTION_OK, PQsetnonblocking(handle, 1) == 0 else { throw lost }
            PQsetNoticeReceiver(
                handle,
                { owner, notice in
                    guard let owner, PostgreSQLResult.field("V", of: notice) == "WARNING" else { return }
                    Unmanaged<PostgreSQLConnection>.fromOpaque(owner).takeUnretainedValue().warning =
                        PostgreSQLResult.field("M", of: notice)
                }, Unmanaged.passUnretained(self).toOpaque())
            try run(
                script: """
                    SET statement_timeout = \(max(1, Int(timeLimit / .milliseconds(1))));
                    SET default_transaction_isolation = 'read committed';
                    SET client_min_messages = warning;
                    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
                    """)
        }

        deinit { PQfinish(handle) }

        /// False if a call was cut short, or the server has spoken unasked, as it does when it stops.
        var isUsable: Bool {
            var socket = pollfd(fd: PQsocket(handle), events: Int16(POLLIN), revents: 0)
            return PQtransactionStatus(handle) == PQTRANS_IDLE && PQpipelineStatus(handle) == PQ_PIPELINE_OFF
                && poll(&socket, 1, 0) == 0
        }

        /// Each text is prepared once, so values go in `arguments`. The server infers their types.
        @discardableResult
        package func run(_ sql: String, _ arguments: [SQLValue] = []) throws(PostgreSQLError) -> [[SQLValue]] {
            try run(sql, each: [arguments])[0]
        }

        /// Runs the statement once for each list of arguments, in one round trip and one transaction.
        func run(_ sql: String, each lists: [[SQLValue]]) throws(PostgreSQLError) -> [[[SQLValue]]] {
            let name: String = prepared[sql] ?? "s\(prepared.count)"
            if prepared[sql] == nil {
                _ = try exchange(mayCommit: false) { PQsendPrepare(handle, name, sql, 0, nil) == 1 }
                prepared[sql] = name
            }
            let results: [PostgreSQLResult] = try exchange(mayCommit: !sql.hasPrefix("SELECT")) {
                PQenterPipelineMode(handle) == 1
                    && lists.allSatisfy { arguments in
                        SQLValue.withBinary(of: arguments) { values, sizes, formats in
                            PQsendQueryPrepared(handle, name, Int32(values.count), values, sizes, formats, 1) == 1
                        }
                    } && PQpipelineSync(handle) == 1
            }
            guard results.count == lists.count else {
                throw PostgreSQLError(.outcomeUnknown, "the database left out a result")
            }
            return results.map(\.rows)
        }

        /// Runs statements that have no arguments and no results.
        package func run(script: String) throws(PostgreSQLError) {
            _ = try exchange(mayCommit: script.hasSuffix("COMMIT")) { PQsendQuery(handle, script) == 1 }
        }

        /// A statement's result comes before its commit, so none counts until the server is ready for the next.
        private func exchange(mayCommit: Bool, send: () -> Bool) throws(PostgreSQLError) -> [PostgreSQLResult] {
            let end: ContinuousClock.Instant = deadline ?? .now + timeLimit
            guard end > .now else { throw late }
            let results: [PostgreSQLResult]
            warning = nil
            do throws(PostgreSQLError) {
                guard send() else { throw lost }
                results = try self.results(by: end)
                if let warning, mayCommit { throw PostgreSQLError(.refused, warning) }
            } catch {
                guard mayCommit else { throw error }
                throw PostgreSQLError(.outcomeUnknown, "a change may or may not have been committed: \(error.reason)")
            }
            if let error = results.lazy.compactMap(\.error).first { throw error }
            return results
        }

        /// In a pipeline, a nil follows each statement's result, and a mark of its own ends them all.
        private func results(by end: ContinuousClock.Instant) throws(PostgreSQLError) -> [PostgreSQLResult] {
            var results: [PostgreSQLResult] = []
            while true {
                let next: PostgreSQLResult? = try nextResult(by: end)
                guard PQstatus(handle) == CONNECTION_OK else { throw lost }
                if let next, !next.endsPipeline {
                    results.append(next)
                } else if PQpipelineStatus(handle) == PQ_PIPELINE_OFF
                    || (next != nil && PQexitPipelineMode(handle) == 1)
                {
                    return results
                } else if end <= .now {
                    throw late
                }
            }
        }

        private func nextResult(by end: ContinuousClock.Instant) throws(PostgreSQLError) -> PostgreSQLResult? {
            while PQisBusy(handle) == 1 {
                let unsent: Int32 = PQflush(handle)
                guard unsent >= 0 else { throw lost }
                let left: Double = ContinuousClock.now.duration(to: end) / .milliseconds(1)
                guard left > 0 else { throw late }
                var socket = pollfd(
                    fd: PQsocket(handle), events: Int16(unsent == 0 ? POLLIN : POLLIN | POLLOUT), revents: 0)
                poll(&socket, 1, Int32(left.rounded(.up)))
                guard PQconsumeInput(handle) == 1 else { throw lost }
            }
            return PQgetResult(handle).map(PostgreSQLResult.init)
        }

        private var lost: PostgreSQLError { PostgreSQLError(.unreachable, String(cString: PQerrorMessage(handle))) }

        private var late: PostgreSQLError {
            PostgreSQLError(.timedOut, "the database did not answer within \(timeLimit); see whether it is overloaded")
        }
    }
#endif
