/// A call to PostgreSQL that failed.
package struct PostgreSQLError: Error {
    package enum Kind: Sendable {
        /// The package was built without the trait `PostgreSQL`.
        case notBuilt
        case badArgument
        case unreachable
        case timedOut
        /// A change went out, and no word came of whether it was committed.
        case outcomeUnknown
        /// The server answered with an error, and changed nothing.
        case refused
    }

    package let kind: Kind
    package let reason: String

    init(_ kind: Kind, _ reason: String) {
        self.kind = kind
        self.reason = reason.split(whereSeparator: \.isWhitespace).joined(separator: " ")
    }
}
