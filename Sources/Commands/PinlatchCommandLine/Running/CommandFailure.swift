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
