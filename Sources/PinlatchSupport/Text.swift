import Foundation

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
