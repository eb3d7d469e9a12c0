import Foundation
import PinlatchSupport

/// One of the standard streams. Nothing is buffered, and writes from several threads don't mix.
package final class ConsoleStream: Sendable {
    /// The raw values are ECMA-48's SGR codes.
    package enum Style: Int, Sendable {
        case heading = 1
        case bad = 31
        case good = 32
        case warning = 33
    }

    package let isTerminal: Bool
    /// Whether a line can be drawn over.
    let canRedraw: Bool
    private let usesColour: Bool
    private let descriptor: Int32
    private let errorCode: Locked<Int32?> = .init(nil)

    init(_ descriptor: Int32) {
        let environment: [String: String] = ProcessInfo.processInfo.environment
        self.descriptor = descriptor
        isTerminal = isatty(descriptor) == 1
        canRedraw = isTerminal && environment["TERM"] != "dumb"
        usesColour = canRedraw && environment["NO_COLOR", default: ""].isEmpty
    }

    /// Whether a write has failed, after which all are dropped.
    package var isBroken: Bool { errorCode.current != nil }

    /// The terminal's width, or the usual one if it doesn't say.
    var columns: Int {
        var size = winsize()
        return ioctl(descriptor, UInt(TIOCGWINSZ), &size) == 0 && size.ws_col > 0 ? Int(size.ws_col) : 80
    }

    /// Why output was lost, if it was. A reader that stopped reading has lost nothing that it wanted.
    var failure: String? { errorCode.current.flatMap { $0 == EPIPE ? nil : String(errno: $0) } }

    package func write(_ data: Data) {
        errorCode.withLock { if $0 == nil { $0 = data.write(toDescriptor: descriptor) } }
    }

    package func line(_ text: String = "") { write(Data((text + "\n").utf8)) }

    package func styled(_ text: String, _ style: Style) -> String {
        usesColour ? "\u{1B}[\(style.rawValue)m\(text)\u{1B}[0m" : text
    }
}

extension String {
    /// As `printable`, but line breaks and tabs are kept.
    package var printableLines: String {
        split(omittingEmptySubsequences: false) { $0 == "\n" || $0 == "\r\n" }.map { line in
            line.split(separator: "\t", omittingEmptySubsequences: false).map { String($0).printable }
                .joined(separator: "\t")
        }.joined(separator: "\n")
    }
}

/// A program's standard output, for results, and its standard error, for diagnostics.
package struct Console: Sendable {
    package let output: ConsoleStream = .init(STDOUT_FILENO)
    package let errors: ConsoleStream = .init(STDERR_FILENO)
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
