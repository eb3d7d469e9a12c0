import FoundationEssentials

/// Reads CBOR items from a stranger, one after another, within fixed limits.
package struct CBORReader {
    /// An attestation is four levels deep.
    package static let depthLimit: Int = 8
    /// An attestation has 13 items. The limit also bounds the search for a repeated key.
    package static let itemLimit: Int = 256

    private let bytes: [UInt8]
    private var position: Int = 0
    private var itemsLeft: Int = Self.itemLimit

    init(_ data: Data) { bytes = [UInt8](data) }

    var isAtEnd: Bool { position == bytes.count }

    func finish() throws(AttestationFailure) {
        guard isAtEnd else { throw .malformed("other bytes follow the CBOR") }
    }

    mutating func item(depth: Int = 1) throws(AttestationFailure) -> CBOR {
        guard depth <= Self.depthLimit else { throw .malformed("the CBOR is over \(Self.depthLimit) levels deep") }
        guard itemsLeft > 0 else { throw .malformed("the CBOR has over \(Self.itemLimit) items") }
        itemsLeft -= 1
        let head: UInt8 = bytes[try advance(by: 1).lowerBound]
        switch head {
        case 0xf4, 0xf5: return .boolean(head == 0xf5)
        case 0xf6: return .null
        case 0xc0...: throw .malformed("the CBOR has a tag, a float or an unknown simple value")
        default: break
        }
        let argument: Int64 = try self.argument(head & 0x1f)
        switch head >> 5 {
        case 0: return .integer(argument)
        case 1: return .integer(~argument)
        case 2: return .bytes(Data(bytes[try advance(by: argument)]))
        case 3:
            let range: Range<Int> = try advance(by: argument)
            guard let text = String(validating: bytes[range], as: UTF8.self) else {
                throw .malformed("the CBOR has text that is not UTF-8")
            }
            return .text(text)
        case 4:
            // Nothing is reserved for a count that the bytes may not bear out.
            var items: [CBOR] = []
            for _ in 0..<argument { items.append(try item(depth: depth + 1)) }
            return .array(items)
        default: return try map(count: argument, depth: depth)
        }
    }

    private mutating func map(count: Int64, depth: Int) throws(AttestationFailure) -> CBOR {
        var entries: [CBOR.Entry] = []
        for _ in 0..<count {
            let key: CBOR = try item(depth: depth + 1)
            switch key {
            case .integer, .text: break
            default: throw .malformed("the CBOR has a key that is neither an integer nor text")
            }
            // Two readers could otherwise take different values from one map (RFC 8949 §5.6).
            guard !entries.contains(where: { $0.key == key }) else { throw .malformed("the CBOR repeats a key") }
            entries.append(CBOR.Entry(key, try item(depth: depth + 1)))
        }
        return .map(entries)
    }

    /// The value, length or count that follows from the low five bits of a head (RFC 8949 §3).
    private mutating func argument(_ information: UInt8) throws(AttestationFailure) -> Int64 {
        guard information >= 24 else { return Int64(information) }
        guard information <= 27 else { throw .malformed("the CBOR has an indefinite or reserved length") }
        let range: Range<Int> = try advance(by: Int64(1) << (information - 24))
        let value: UInt64 = bytes[range].reduce(0) { $0 << 8 | UInt64($1) }
        guard let argument = Int64(exactly: value) else { throw .malformed("the CBOR has a number of over 63 bits") }
        return argument
    }

    private mutating func advance(by count: Int64) throws(AttestationFailure) -> Range<Int> {
        guard count <= Int64(bytes.count - position) else { throw .malformed("the CBOR is cut short") }
        let range: Range<Int> = position..<position + Int(count)
        position = range.upperBound
        return range
    }
}
