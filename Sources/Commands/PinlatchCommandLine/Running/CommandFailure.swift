/// An error that has an exit status of its own. Any other exits with `usage`.
package protocol StatusError: Error {
    var exitStatus: ExitStatus { get }
}

/// A command that can't go on.
package struct CommandFailure: StatusError, CustomStringConvertible {
    package let description: String
    package let exitStatus: ExitStatus

    package init(_ description: String, status: ExitStatus = .usage) {
        self.description = description
        exitStatus = status
    }
}

/// How a command ended, as the shell sees it.
package enum ExitStatus: Int32, Sendable {
    case success = 0
    /// The policy refused.
    case refused = 1
    /// Wrong usage, or a file that can't be read, loaded or written.
    case usage = 2
    /// A network or HTTP failure, or a limit that was passed.
    case network = 3

    /// The status of two pieces of work. Nothing hides a refusal.
    package func combined(with other: ExitStatus) -> ExitStatus {
        self == .success || (other != .success && other.rawValue < rawValue) ? other : self
    }
}
