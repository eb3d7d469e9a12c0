import Foundation

/// A result to print for other programs. Unlike a synthesized `Encodable`, it keeps a key whose value is null.
package indirect enum JSON: Encodable, Sendable {
    case string(String?)
    case number(Int)
    case decimal(Double?)
    case boolean(Bool)
    case array([JSON])
    case object([String: JSON])

    package func encode(to encoder: any Encoder) throws {
        var container: any SingleValueEncodingContainer = encoder.singleValueContainer()
        switch self {
        case .string(let value): try container.encode(value)
        case .number(let value): try container.encode(value)
        case .decimal(let value): try container.encode(value)
        case .boolean(let value): try container.encode(value)
        case .array(let value): try container.encode(value)
        case .object(let value): try container.encode(value)
        }
    }

    /// The one result, or an array if there are several.
    package static func oneOrMany(_ results: [JSON]) -> JSON { results.count == 1 ? results[0] : .array(results) }

    /// The text is ASCII, since JSON lets through characters that can drive a terminal, such as U+009B.
    package func text() throws -> String {
        let encoder = JSONEncoder()
        encoder.outputFormatting = [.prettyPrinted, .sortedKeys, .withoutEscapingSlashes]
        var ascii: [UInt8] = []
        for unit in String(decoding: try encoder.encode(self), as: UTF8.self).utf16 {
            if unit < 0x7F {
                ascii.append(UInt8(unit))
            } else {
                let digits = String(unit, radix: 16)
                ascii += ("\\u" + String(repeating: "0", count: 4 - digits.count) + digits).utf8
            }
        }
        return String(decoding: ascii, as: UTF8.self)
    }
}
