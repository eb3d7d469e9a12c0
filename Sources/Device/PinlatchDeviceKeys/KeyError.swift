import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// A key could not be made, read or used. It holds no secret.
public struct KeyError: PinlatchError, Hashable {
    /// The kind of a failure. Later releases may add kinds.
    public struct Code: NamedCode {
        /// The code's name, such as `wrong-pin`.
        public let rawValue: String

        /// The code with this name.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// No TPM can be reached, or the package was built without the trait `TPM`.
        public static let noTPM: Self = .init(rawValue: "no-tpm")
        /// The key has a PIN, and none was given.
        public static let needsPIN: Self = .init(rawValue: "needs-pin")
        /// The PIN is not the key's. A TPM counts each of these towards its lockout.
        public static let wrongPIN: Self = .init(rawValue: "wrong-pin")
        /// The TPM has had too many wrong PINs, and takes none for a while.
        public static let lockedOut: Self = .init(rawValue: "locked-out")
        /// The key was made in another TPM, or in this one before it was cleared.
        public static let otherTPM: Self = .init(rawValue: "other-tpm")
        /// The TPM refused for another reason, which the text gives.
        public static let tpm: Self = .init(rawValue: "tpm")
        /// A software key was found where a TPM key was asked for, or the reverse.
        public static let wrongStorage: Self = .init(rawValue: "wrong-storage")
        /// The key is cut, damaged, or of a kind that can't be used here.
        public static let badKey: Self = .init(rawValue: "bad-key")
        /// A message was changed or cut, or was sealed for another key, sender or context.
        public static let cannotOpen: Self = .init(rawValue: "cannot-open")
        /// An argument can't be used.
        public static let badArgument: Self = .init(rawValue: "bad-argument")
        /// A file can't be read or written.
        public static let file: Self = .init(rawValue: "file")
        /// OpenSSL could not do its part: memory is short, or the machine's configuration lacks an algorithm.
        public static let unavailable: Self = .init(rawValue: "unavailable")
    }

    /// The kind of failure.
    public let code: Code
    /// The cause and the mend, in one line.
    public let reason: String

    package init(_ code: Code, _ reason: String) {
        self.code = code
        self.reason = reason.printable
    }

    /// The code and the reason.
    public var description: String { "failed (\(code)): \(reason)" }
}

/// Runs calls into OpenSSL, and gives their failure a code.
package func failing<Result>(as code: KeyError.Code, _ body: () throws -> Result) throws(KeyError) -> Result {
    do { return try body() } catch { throw error as? KeyError ?? KeyError(code, "\(error)") }
}
