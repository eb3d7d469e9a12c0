import Foundation
import PinlatchCommandLine
import PinlatchDeviceOpenSSL
import PinlatchKeys

extension SecretBytes {
    /// All of standard input. More than `limit` bytes is an error.
    static func standardInput(limit: Int) throws -> SecretBytes {
        SecretBytes(try WipedBytes.reading(descriptor: STDIN_FILENO, named: "standard input", limit: limit))
    }
}

extension ConsoleStream {
    /// Writes the bytes as they are, except to a terminal, which a stranger's control characters could drive.
    func write(content: Data) {
        guard isTerminal else { return write(content) }
        var text: TerminalText = TerminalText()
        write(text.escape(content))
        write(text.rest)
    }
}
