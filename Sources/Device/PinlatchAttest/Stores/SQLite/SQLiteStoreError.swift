import FoundationEssentials
import PinlatchSQLite
import PinlatchSupport

/// A `SQLiteAttestationStore` could not be opened, read or written. No client is at fault.
public struct SQLiteStoreError: PinlatchError, Hashable {
    /// The kind of a failure. Later releases may add kinds.
    public struct Code: NamedCode {
        /// The code's name, such as `newer-format`.
        public let rawValue: String

        /// The code with this name.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// Pinlatch was built without the trait `SQLite`, or OpenSSL failed.
        public static let unavailable: Self = .init(rawValue: "unavailable")
        /// The file has another owner, or others may use it.
        public static let exposed: Self = .init(rawValue: "exposed")
        /// The file is not an attestation store.
        public static let unknownFormat: Self = .init(rawValue: "unknown-format")
        /// A later release wrote the file.
        public static let newerFormat: Self = .init(rawValue: "newer-format")
        /// The file is empty or cut short.
        public static let truncated: Self = .init(rawValue: "truncated")
        /// The file, or a row of it, is not as it was written.
        public static let damaged: Self = .init(rawValue: "damaged")
        /// Another process held the file's lock for 30 seconds.
        public static let busy: Self = .init(rawValue: "busy")
        /// The system refused, or the file was moved while open.
        public static let file: Self = .init(rawValue: "file")
        /// A value passes 1 MiB, or a date is not a number.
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

    init(_ error: any Error) {
        switch error {
        case let error as SQLiteStoreError: self = error
        case let error as SQLiteError: self.init(Self.code(for: error.kind), error.description)
        case RowFault.badArgument(let reason): self.init(.badArgument, reason)
        case let fault as RowFault: self.init(.damaged, fault.reason)
        case let error as UnreadableFile: self.init(.file, error.description)
        default: self.init(.unavailable, "\(error)")
        }
    }

    /// The code and the cause.
    public var description: String { "failed (\(code)): \(reason)" }

    /// Lets nothing out but this error and `CancellationError`.
    static func wrapping<Result>(_ body: () async throws -> Result) async throws -> Result {
        do { return try await body() } catch { throw error is CancellationError ? error : Self(error) }
    }

    private static func code(for kind: SQLiteError.Kind) -> Code {
        switch kind {
        case .notBuilt: .unavailable
        case .exposed: .exposed
        case .foreign: .unknownFormat
        case .newer: .newerFormat
        case .cut: .truncated
        case .damaged, .constraint: .damaged
        case .busy: .busy
        case .file, .missing: .file
        }
    }
}
