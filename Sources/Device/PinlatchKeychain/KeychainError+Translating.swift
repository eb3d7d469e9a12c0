import PinlatchDeviceKeys
import PinlatchSQLite
import PinlatchSupport

extension KeychainError {
    init(_ error: any Error) {
        switch error {
        case let error as KeychainError: self = error
        case let error as SQLiteError: self.init(Self.code(for: error.kind), error.description)
        case let error as KeyError: self.init(Self.codes[error.code] ?? .unavailable, error.reason)
        case let error as CertificateError: self.init(.badArgument, "\(error)")
        case let error as UnreadableFile: self.init(.file, error.description)
        default: self.init(.unavailable, "\(error)")
        }
    }

    private static let codes: [KeyError.Code: Code] = [
        .noTPM: .noTPM, .needsPIN: .needsPassphrase, .wrongPIN: .wrongPIN, .lockedOut: .lockedOut, .otherTPM: .otherTPM,
        .wrongStorage: .damaged, .badKey: .damaged, .cannotOpen: .damaged, .badArgument: .badArgument, .file: .file,
    ]

    private static func code(for kind: SQLiteError.Kind) -> Code {
        switch kind {
        case .notBuilt: .unavailable
        case .missing: .noStore
        case .exposed: .exposed
        case .foreign: .unknownFormat
        case .newer: .newerFormat
        case .cut: .truncated
        case .damaged, .constraint: .damaged
        case .busy: .busy
        case .file: .file
        }
    }
}

/// Lets nothing out but `KeychainError` and `CancellationError`.
func translating<Result>(_ body: () async throws -> Result) async throws -> Result {
    do { return try await body() } catch { throw error is CancellationError ? error : KeychainError(error) }
}

/// Nil if what `body` reads was changed or lost. Any other failure is thrown.
func unlessDamaged<Result>(_ body: () throws -> Result) throws -> Result? {
    do { return try body() } catch {
        guard [.changedItem, .changedIndex, .damaged].contains(KeychainError(error).code) else { throw error }
        return nil
    }
}
