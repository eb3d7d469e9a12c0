import PinlatchSupport

/// A database could not be opened, read or written.
package struct SQLiteError: Error, CustomStringConvertible {
    package enum Kind: Sendable {
        /// The package was built without the trait `SQLite`.
        case notBuilt
        case missing
        /// The file has another owner, or others may use it.
        case exposed
        /// The file is not a database of this format.
        case foreign
        case newer
        /// The file is empty, or shorter than its header says.
        case cut
        case damaged
        /// Another connection held the lock for too long.
        case busy
        case constraint
        /// The system refused: a full disk, a missing folder, no permission.
        case file
    }

    package let kind: Kind
    package let description: String

    init(_ kind: Kind, _ path: String, _ problem: String) {
        self.kind = kind
        description = "\(path.printable) \(problem)"
    }
}
