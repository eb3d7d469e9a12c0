import FoundationEssentials
import PinlatchSupport

/// A keychain could not be opened, read or changed. It holds no secret, and no item's name.
public struct KeychainError: PinlatchError, Hashable {
    /// The kind of a failure. Later releases may add kinds.
    public struct Code: NamedCode {
        /// The code's name, such as `wrong-passphrase`.
        public let rawValue: String

        /// The code with this name.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// The file or the access group does not exist, and was not to be made.
        public static let noStore: Self = .init(rawValue: "no-store")
        /// No item has that name.
        public static let notFound: Self = .init(rawValue: "not-found")
        /// An item of that name exists.
        public static let duplicate: Self = .init(rawValue: "duplicate")
        /// The item is of another kind than was asked for.
        public static let wrongKind: Self = .init(rawValue: "wrong-kind")
        /// The item was put in another's place by a weaker key, or is in another class than was required.
        public static let wrongProtection: Self = .init(rawValue: "wrong-protection")
        /// The key of the item's class is not at hand.
        public static let locked: Self = .init(rawValue: "locked")
        /// The item, or the key in it, has its own passphrase or PIN, and none was given.
        public static let needsPassphrase: Self = .init(rawValue: "needs-passphrase")
        /// The passphrase is not that of the group, the item or the export.
        public static let wrongPassphrase: Self = .init(rawValue: "wrong-passphrase")
        /// The key file is not the group's.
        public static let wrongKeyFile: Self = .init(rawValue: "wrong-key-file")
        /// The PIN is wrong. A TPM counts each of these towards its lockout.
        public static let wrongPIN: Self = .init(rawValue: "wrong-pin")
        /// The TPM has had too many wrong PINs, and takes none for a while.
        public static let lockedOut: Self = .init(rawValue: "locked-out")
        /// The secret was sealed by another TPM, or by this one before it was cleared.
        public static let otherTPM: Self = .init(rawValue: "other-tpm")
        /// A TPM is needed, and none is configured or can be reached.
        public static let noTPM: Self = .init(rawValue: "no-tpm")
        /// The protection that was asked for can't be given here.
        public static let unenforceable: Self = .init(rawValue: "unenforceable")
        /// The store or the key file has the wrong owner, or a mode that lets others in.
        public static let exposed: Self = .init(rawValue: "exposed")
        /// An item's row was changed, or swapped with another.
        public static let changedItem: Self = .init(rawValue: "changed-item")
        /// The index and the items disagree: one of them was changed, or lost a row.
        public static let changedIndex: Self = .init(rawValue: "changed-index")
        /// The file's structure, a group's keys or an export was changed.
        public static let damaged: Self = .init(rawValue: "damaged")
        /// The file or the export is empty or cut short.
        public static let truncated: Self = .init(rawValue: "truncated")
        /// This is not a keychain, or not an export.
        public static let unknownFormat: Self = .init(rawValue: "unknown-format")
        /// A later release wrote the file or the export.
        public static let newerFormat: Self = .init(rawValue: "newer-format")
        /// Another process kept the store or the item to itself for too long.
        public static let busy: Self = .init(rawValue: "busy")
        /// A file can't be read or written.
        public static let file: Self = .init(rawValue: "file")
        /// An argument can't be used.
        public static let badArgument: Self = .init(rawValue: "bad-argument")
        /// The package was built without the trait `SQLite`, or OpenSSL, the TPM or the kernel failed at its part.
        public static let unavailable: Self = .init(rawValue: "unavailable")
    }

    /// The kind of failure.
    public let code: Code
    /// The cause and the mend, in one line.
    public let reason: String

    init(_ code: Code, _ reason: String) {
        self.code = code
        self.reason = reason.printable
    }

    static let noItem: Self = .init(.notFound, "the access group has no item of that name")

    /// The code and the reason.
    public var description: String { "failed (\(code)): \(reason)" }
}
