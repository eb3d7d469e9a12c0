import FoundationEssentials
import Glibc

extension String {
    /// The text with control and direction characters escaped, so that a stranger's words can't drive a terminal or
    /// forge a line in a log.
    package var printable: String {
        var result: String = ""
        for scalar in unicodeScalars {
            switch scalar.properties.generalCategory {
            case .control, .format, .lineSeparator, .paragraphSeparator:
                result += "\\u{\(String(scalar.value, radix: 16))}"
            default:
                result.unicodeScalars.append(scalar)
            }
        }
        return result
    }

    /// The text without the white space around it.
    package var trimmed: String { trimming { $0.properties.isWhitespace } }

    /// The text without the spaces and tabs around it, which are no part of an HTTP field's value (RFC 9110 §5.5).
    package var withoutBlanks: String { trimming { $0 == " " || $0 == "\t" } }

    private func trimming(_ isDropped: (Unicode.Scalar) -> Bool) -> String {
        // Nearly all text starts and ends with visible ASCII, and Unicode's tables are slow.
        if (0x21...0x7e).contains(utf8.first ?? 0), (0x21...0x7e).contains(utf8.last ?? 0) { return self }
        guard let first = unicodeScalars.firstIndex(where: { !isDropped($0) }),
            let last = unicodeScalars.lastIndex(where: { !isDropped($0) })
        else { return "" }
        return String(unicodeScalars[first...last])
    }

    /// The system's words for an `errno` value.
    package init(errno code: Int32) {
        self = String(cString: strerror(code))
    }
}

extension Sequence<UInt8> {
    /// The bytes as lower-case hexadecimal.
    package var hex: String {
        map { ($0 < 16 ? "0" : "") + String($0, radix: 16) }.joined()
    }
}

extension Date {
    /// The time in UTC to the second, as in `2027-03-01T00:00:00Z`.
    package var timestamp: String { formatted(.iso8601) }
}

extension String {
    /// Compares as protocols do, where only ASCII letters have a case.
    package func isEqual(ignoringCase other: String) -> Bool {
        func folded(_ byte: UInt8) -> UInt8 { (0x41...0x5A).contains(byte) ? byte | 0x20 : byte }
        return utf8.count == other.utf8.count && utf8.elementsEqual(other.utf8) { folded($0) == folded($1) }
    }
}
