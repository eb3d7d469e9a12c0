#if PostgreSQL
    import CPinlatchPostgreSQL
    import FoundationEssentials

    /// Where the database is, as libpq writes it: a URL, or `key=value` pairs. No error repeats it, as it may hold a password.
    package struct ConnectionString: Sendable {
        package let hasPassword: Bool
        private let text: String
        private let isLocal: Bool

        package init(_ text: String, environment: [String: String] = ProcessInfo.processInfo.environment)
            throws(PostgreSQLError)
        {
            guard !text.isEmpty, !text.utf8.contains(0), let options = PQconninfoParse(text, nil) else {
                throw PostgreSQLError(
                    .badArgument,
                    "the connection string can't be read; write postgresql://USER@HOST/DATABASE, or host=… dbname=…")
            }
            defer { PQconninfoFree(options) }
            var given: [String: String] = [:]
            for option in sequence(first: options, next: { $0 + 1 }).lazy.map(\.pointee) {
                guard let keyword = option.keyword else { break }
                given[String(cString: keyword)] = option.val.map { String(cString: $0) }
            }
            // An unescaped `/` or `@` in a URL's password spills it into these, which libpq's errors repeat.
            let isTorn: Bool =
                text.hasPrefix("postgres")
                && ["host", "dbname"].contains { given[$0]?.dropFirst().contains("@") == true }
            guard !isTorn, given["port"]?.allSatisfy({ $0.isNumber || $0 == "," }) != false else {
                throw PostgreSQLError(
                    .badArgument,
                    "the connection string's host, port or database can't be read; percent-encode a password's / and @")
            }
            func setting(_ name: String) -> String? { given[name] ?? environment["PG" + name.uppercased()] }
            self.text = text
            hasPassword = given["password"] != nil || given["sslpassword"] != nil
            // A service file may name any host.
            isLocal =
                setting("service") == nil
                && ["host", "hostaddr"].compactMap(setting).flatMap { $0.split(separator: ",") }.allSatisfy {
                    $0.hasPrefix("/") || $0.hasPrefix("@") || ["localhost", "127.0.0.1", "::1"].contains($0)
                }
        }

        /// What comes before `dbname` yields to the string, and beats the environment.
        func settings(timeLimit: Duration) -> [(keyword: String, value: String)] {
            (isLocal ? [] : [("sslmode", "verify-full")]) + [
                ("connect_timeout", "\(Int((timeLimit / .seconds(1)).rounded(.up)))"),
                // A standby may lag, and so not know that a key is revoked.
                ("target_session_attrs", "read-write"), ("fallback_application_name", "Pinlatch"), ("dbname", text),
            ]
        }
    }
#endif
