import FoundationEssentials
import PinlatchSupport

extension CBOR {
    /// The item, with each head as short as it can be (RFC 8949 §4.1).
    package var encoding: Data {
        switch self {
        case .integer(let value): value < 0 ? Self.head(1, ~value) : Self.head(0, value)
        case .bytes(let bytes): Self.head(2, bytes.count) + bytes
        case .text(let text): Self.head(3, text.utf8.count) + Data(text.utf8)
        case .array(let items): items.reduce(Self.head(4, items.count)) { $0 + $1.encoding }
        case .map(let entries): entries.reduce(Self.head(5, entries.count)) { $0 + $1.key.encoding + $1.value.encoding }
        case .boolean(let value): Data([value ? 0xf5 : 0xf4])
        case .null: Data([0xf6])
        }
    }

    /// A map whose keys are text.
    package static func fields(_ pairs: KeyValuePairs<String, CBOR>) -> CBOR {
        .map(pairs.map { Entry(.text($0.key), $0.value) })
    }

    private static func head(_ type: UInt8, _ number: some BinaryInteger) -> Data {
        let argument = UInt64(number)
        guard argument >= 24 else { return Data([type << 5 | UInt8(argument)]) }
        let power: Int = (0..<3).first { argument >> (8 << $0) == 0 } ?? 3
        return Data([type << 5 | UInt8(24 + power)]) + Data(bigEndian: argument, width: 1 << power)
    }
}
