import FoundationEssentials
import PinlatchSupport

/// Reads JSON (RFC 8259) into the tree that property lists use. Unlike Foundation's readers, it keeps lines and
/// repeated keys, and stops at the policy's limits.
struct JSONReader {
    let bytes: [UInt8]
    var index: Int = 0
    private var line: Int = 1
    private var counter: ValueCounter

    private init(bytes: [UInt8], counter: ValueCounter) {
        self.bytes = bytes
        self.counter = counter
    }

    static func read(_ file: Data) throws(MalformedDocument) -> PlistValue {
        guard file.count <= PolicyLimits.bytes else {
            throw MalformedDocument("the file is larger than the limit of \(PolicyLimits.bytes.byteSize)")
        }
        if let kind = signatures.first(where: { file.starts(with: $0.start) })?.kind {
            throw MalformedDocument("the file is \(kind), not JSON; unpack it")
        }
        let bytes: [UInt8] = try XMLEncoding.utf8(from: [UInt8](file))
        return try ValueCounter.tree { (counter) throws(MalformedDocument) in
            var reader = JSONReader(bytes: bytes, counter: counter)
            let tree: PlistValue = try reader.document()
            return (tree, reader.counter)
        }
    }

    private mutating func document() throws(MalformedDocument) -> PlistValue {
        if bytes.starts(with: [0xef, 0xbb, 0xbf]) { index = 3 }
        guard let first = peek() else { throw MalformedDocument("the file is empty; fetch it again") }
        guard first != .ascii("<") else {
            throw fault("the file is HTML or XML, not JSON; a download may have saved an error page")
        }
        let root: PlistValue = try value(depth: 0)
        guard peek() == nil else { throw fault("text follows the end of the JSON; remove it") }
        return root
    }

    func fault(_ message: String) -> MalformedDocument { MalformedDocument(message, line: line) }

    func unexpected(_ wanted: String) -> MalformedDocument {
        guard index < bytes.count else {
            return fault("the JSON ends before \(wanted); the file is cut, so fetch it again")
        }
        let byte: UInt8 = bytes[index]
        let found: String =
            (0x21...0x7e).contains(byte) ? "'\(Unicode.Scalar(byte))'" : "the byte 0x\(String(byte, radix: 16))"
        return fault("found \(found) where JSON needs \(wanted); mend the file, or fetch it again")
    }

    private mutating func value(depth: Int) throws(MalformedDocument) -> PlistValue {
        let first: UInt8? = peek()
        let start: Int = line
        counter.add()
        guard counter.isWithinLimit else {
            throw fault("the file passes the limit of \(PolicyLimits.values.grouped) values")
        }
        if first == .ascii("\"") { return PlistValue(.string(try string()), line: start) }
        guard first == .ascii("{") || first == .ascii("[") else { return PlistValue(try scalar(), line: start) }
        guard depth < PolicyLimits.nesting else { throw fault(PolicyLimits.nestingMessage) }
        index += 1
        return PlistValue(
            first == .ascii("{") ? try object(depth: depth + 1) : try array(depth: depth + 1), line: start)
    }

    private mutating func object(depth: Int) throws(MalformedDocument) -> PlistValue.Content {
        var entries: [PlistValue.Entry] = []
        if skip("}") { return .dictionary(entries) }
        repeat {
            guard peek() == .ascii("\"") else { throw unexpected("a key in double quotes") }
            let key: String = try string()
            guard skip(":") else { throw unexpected("a colon") }
            let member: PlistValue = try value(depth: depth)
            if counter.keepsValues { entries.append(PlistValue.Entry(key: key, value: member)) }
        } while skip(",")
        guard skip("}") else { throw unexpected("a comma or '}'") }
        return .dictionary(entries)
    }

    private mutating func array(depth: Int) throws(MalformedDocument) -> PlistValue.Content {
        var items: [PlistValue] = []
        if skip("]") { return .array(items) }
        repeat {
            let item: PlistValue = try value(depth: depth)
            if counter.keepsValues { items.append(item) }
        } while skip(",")
        guard skip("]") else { throw unexpected("a comma or ']'") }
        return .array(items)
    }

    private mutating func scalar() throws(MalformedDocument) -> PlistValue.Content {
        let word: ArraySlice<UInt8> = bytes[index...].prefix(64).prefix {
            $0.isHostCharacter || $0 == .ascii(".") || $0 == .ascii("+")
        }
        guard word.isEmpty || counter.keepsValues else {
            index += word.count
            return .unreadable("skipped")
        }
        let text = String(decoding: word, as: UTF8.self)
        let content: PlistValue.Content? =
            switch text {
            case "true": .boolean(true)
            case "false": .boolean(false)
            case "null": .unreadable("null")
            case _ where word.contains { $0.isLetter && $0.lowercased != .ascii("e") }: nil
            default: Int(text).map { .integer($0) } ?? Double(text).map { .real($0) }
            }
        guard let content else { throw unexpected("a value") }
        index += word.count
        return content
    }

    /// The next byte that is not white space.
    private mutating func peek() -> UInt8? {
        while index < bytes.count, bytes[index].isWhiteSpace {
            let isSecondOfPair: Bool = bytes[index] == 0x0a && index > 0 && bytes[index - 1] == 0x0d
            if bytes[index] == 0x0a || bytes[index] == 0x0d, !isSecondOfPair { line += 1 }
            index += 1
        }
        return index < bytes.count ? bytes[index] : nil
    }

    private mutating func skip(_ character: Unicode.Scalar) -> Bool {
        guard peek() == .ascii(character) else { return false }
        index += 1
        return true
    }

    private static let signatures: [(start: [UInt8], kind: String)] = [
        ([0x1f, 0x8b], "compressed with gzip"), ([0x50, 0x4b, 0x03, 0x04], "a zip archive"),
    ]
}
