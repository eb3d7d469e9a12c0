import Foundation

/// Escapes a body for a terminal piece by piece, with the same result wherever the pieces were cut.
package struct TerminalText {
    private var held: [UInt8] = []

    package init() {}

    package mutating func escape(_ piece: Data) -> Data {
        let bytes: [UInt8] = held + piece
        let end: Int = Self.endOfWholeText(in: bytes)
        held = Array(bytes[end...])
        return Self.escaped(bytes[..<end])
    }

    /// What was held back in case more would come.
    package var rest: Data { Self.escaped(held[...]) }

    /// A carriage return may be half of a line break, and the last bytes part of a character (RFC 3629 §3).
    private static func endOfWholeText(in bytes: [UInt8]) -> Int {
        if bytes.last == 0x0D { return bytes.count - 1 }
        guard let lead = bytes.suffix(3).lastIndex(where: { !UTF8.isContinuation($0) }) else { return bytes.count }
        return (~bytes[lead]).leadingZeroBitCount > bytes.count - lead ? lead : bytes.count
    }

    private static func escaped(_ bytes: ArraySlice<UInt8>) -> Data {
        Data(String(decoding: bytes, as: UTF8.self).printableLines.utf8)
    }
}
