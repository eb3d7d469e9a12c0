#if !PostgreSQL
    import PinlatchSupport

    /// Lets the targets above compile without libpq. None can be made.
    package struct ConnectionString: Sendable {
        package let hasPassword: Bool = false

        package init(_ text: String) throws(PostgreSQLError) { throw .notBuilt }
    }

    package final class PostgreSQLConnection {
        var deadline: ContinuousClock.Instant?
        let isUsable: Bool = false

        package init(to server: ConnectionString, timeLimit: Duration) throws(PostgreSQLError) { throw .notBuilt }

        @discardableResult
        package func run(_ sql: String, _ arguments: [SQLValue] = []) throws(PostgreSQLError) -> [[SQLValue]] {
            throw .notBuilt
        }

        func run(_ sql: String, each lists: [[SQLValue]]) throws(PostgreSQLError) -> [[[SQLValue]]] { throw .notBuilt }

        package func run(script: String) throws(PostgreSQLError) { throw .notBuilt }
    }

    extension PostgreSQLError {
        fileprivate static let notBuilt: Self = .init(
            .notBuilt,
            "Pinlatch was built without PostgreSQL; turn on its package trait PostgreSQL, and install libpq-dev")
    }
#endif
