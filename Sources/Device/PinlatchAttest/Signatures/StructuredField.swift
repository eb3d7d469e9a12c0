import FoundationEssentials

/// A header that is a dictionary of structured values (RFC 8941 §3.2). Text is kept as ranges of the header's bytes.
struct StructuredField {
    enum Value {
        case integer(Int64)
        case decimal(thousandths: Int64)
        /// Between the quotation marks, escapes included.
        case string(Range<Int>)
        case token(Range<Int>)
        case bytes(Data)
        case boolean(Bool)
        /// Its items are never lists.
        case list([Item])
    }

    struct Item {
        let value: Value
        let parameters: [Entry]
    }

    /// A member of the dictionary, or a parameter.
    struct Entry {
        let key: Range<Int>
        let item: Item
    }

    let bytes: [UInt8]
    let members: [Entry]

    /// Reads all the lines of a header. Nil if it has none.
    init?(_ name: String, in headers: [(name: String, value: String)]) throws(AttestationFailure) {
        var bytes: [UInt8] = []
        guard try bytes.append(field: name, of: headers, limit: StructuredFieldParser.sizeLimit) else { return nil }
        var parser = StructuredFieldParser(name: name, bytes: bytes)
        members = try parser.dictionary()
        self.bytes = bytes
    }

    func item(_ key: some Sequence<UInt8>, among entries: [Entry]) -> Item? {
        entries.first { bytes[$0.key].elementsEqual(key) }?.item
    }

    /// A string's contents, with its escapes undone.
    func text(_ range: Range<Int>) -> String {
        guard bytes[range].contains(UInt8(ascii: "\\")) else { return String(decoding: bytes[range], as: UTF8.self) }
        var isEscape: Bool = false
        let plain: [UInt8] = bytes[range].filter { byte in
            isEscape = !isEscape && byte == UInt8(ascii: "\\")
            return !isEscape
        }
        return String(decoding: plain, as: UTF8.self)
    }

    /// Writes an item in its one canonical form (RFC 8941 §4.1).
    func write(_ item: Item, to output: inout [UInt8]) {
        switch item.value {
        case .integer(let number): output += String(number).utf8
        case .decimal(let thousandths):
            var fraction: Substring = String(1000 + abs(thousandths) % 1000).dropFirst()
            while fraction.count > 1, fraction.last == "0" { fraction.removeLast() }
            output += "\(thousandths < 0 ? "-" : "")\(abs(thousandths) / 1000).\(fraction)".utf8
        case .string(let range): output += bytes[(range.lowerBound - 1)...range.upperBound]
        case .token(let range): output += bytes[range]
        case .bytes(let data): output += ":\(data.base64EncodedString()):".utf8
        case .boolean(let truth): output += (truth ? "?1" : "?0").utf8
        case .list(let items):
            output.append(UInt8(ascii: "("))
            for index in items.indices {
                if index > 0 { output.append(UInt8(ascii: " ")) }
                write(items[index], to: &output)
            }
            output.append(UInt8(ascii: ")"))
        }
        for parameter in item.parameters {
            output.append(UInt8(ascii: ";"))
            output += bytes[parameter.key]
            if case .boolean(true) = parameter.item.value { continue }
            output.append(UInt8(ascii: "="))
            write(parameter.item, to: &output)
        }
    }
}
