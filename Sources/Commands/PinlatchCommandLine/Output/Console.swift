import Foundation

/// A program's standard output, for results, and its standard error, for diagnostics.
package struct Console: Sendable {
    package let output: ConsoleStream = ConsoleStream(STDOUT_FILENO)
    package let errors: ConsoleStream = ConsoleStream(STDERR_FILENO)
    let program: String

    /// Prints a diagnostic under the program's name.
    package func note(_ message: String, style: ConsoleStream.Style = .warning) {
        errors.line(errors.styled(program + ":", style) + " " + message.printableLines)
    }

    /// Prints an error, and returns the status that it calls for.
    package func report(_ error: any Error) -> ExitStatus {
        note("\(error)", style: .bad)
        return (error as? any StatusError)?.exitStatus ?? .usage
    }
}
