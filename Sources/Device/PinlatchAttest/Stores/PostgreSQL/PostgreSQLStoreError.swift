import PinlatchPostgreSQL
import PinlatchSupport

/// A `PostgreSQLAttestationStore` could not be opened, read or written. No client is at fault.
public struct PostgreSQLStoreError: PinlatchError, Hashable {
    /// The kind of a failure. Later releases may add kinds.
    public struct Code: NamedCode {
        /// The code's name, such as `outcome-unknown`.
        public let rawValue: String

        /// The code with this name.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// Pinlatch was built without the trait `PostgreSQL`.
        public static let unavailable: Self = .init(rawValue: "unavailable")
        /// The server can't be reached or verified, or won't let this user in. Nothing was changed.
        public static let unreachable: Self = .init(rawValue: "unreachable")
        /// The time limit passed. Nothing was changed.
        public static let timedOut: Self = .init(rawValue: "timed-out")
        /// A change was sent, and no word came of whether it was committed.
        public static let outcomeUnknown: Self = .init(rawValue: "outcome-unknown")
        /// The server answered with an error, such as a missing right or a full disk. Nothing was changed.
        public static let refused: Self = .init(rawValue: "refused")
        /// A later release made the tables.
        public static let newerFormat: Self = .init(rawValue: "newer-format")
        /// A row is not one that the store writes.
        public static let damaged: Self = .init(rawValue: "damaged")
        /// A setting can't be used, a value passes 1 MiB, or a date is not a number.
        public static let badArgument: Self = .init(rawValue: "bad-argument")
    }

    /// The kind of failure.
    public let code: Code
    /// The cause and the mend, in one line.
    public let reason: String

    init(_ code: Code, _ reason: String) {
        self.code = code
        self.reason = reason.printable
    }

    /// The code and the cause.
    public var description: String { "failed (\(code)): \(reason)" }

    /// Gives the errors of the layers below a code, and leaves any other as it is.
    package static func translating(_ error: any Error) -> any Error {
        switch error {
        case let error as PostgreSQLError: Self(code(for: error.kind), error.reason)
        case RowFault.badArgument(let reason): Self(.badArgument, reason)
        case let fault as RowFault: Self(.damaged, fault.reason)
        default: error
        }
    }

    private static func code(for kind: PostgreSQLError.Kind) -> Code {
        switch kind {
        case .notBuilt: .unavailable
        case .badArgument: .badArgument
        case .unreachable: .unreachable
        case .timedOut: .timedOut
        case .outcomeUnknown: .outcomeUnknown
        case .refused: .refused
        }
    }
}
