import FoundationEssentials

/// Reads a dictionary by RFC 8941 §4.2, from bytes that are printable ASCII or tabs. Lists don't nest, so nothing recurses.
///
/// Unlike the RFC, which takes the last, it refuses a repeated key: two readers might each believe another.
struct StructuredFieldParser {
    /// What web servers commonly allow for one header.
    static let sizeLimit: Int = 8192
    /// For members, for the items of a list, and for parameters.
    static let countLimit: Int = 64

    private let name: String
    private let bytes: [UInt8]
    private var position: Int = 0

    init(name: String, bytes: [UInt8]) {
        self.name = name
        self.bytes = bytes
    }

    mutating func dictionary() throws(AttestationFailure) -> [StructuredField.Entry] {
        var members: [StructuredField.Entry] = []
        while position < bytes.count {
            guard members.isEmpty || take(",") else { throw failure("a comma") }
            skip { $0.isBlank }
            let key: Range<Int> = try key(after: members)
            let value: StructuredField.Value = try !take("=") ? .boolean(true) : take("(") ? list() : bareItem()
            members.append(StructuredField.Entry(key: key, item: try item(value)))
            skip { $0.isBlank }
        }
        return members
    }

    private mutating func list() throws(AttestationFailure) -> StructuredField.Value {
        var items: [StructuredField.Item] = []
        while true {
            let spaces: Range<Int> = skip { $0 == 0x20 }
            if take(")") { return .list(items) }
            guard items.isEmpty || !spaces.isEmpty else { throw failure("a space or a closing parenthesis") }
            guard items.count < Self.countLimit else { throw failure("at most \(Self.countLimit) items") }
            let value: StructuredField.Value = try bareItem()
            items.append(try item(value))
        }
    }

    /// The value with the parameters that follow it.
    private mutating func item(_ value: StructuredField.Value) throws(AttestationFailure) -> StructuredField.Item {
        var parameters: [StructuredField.Entry] = []
        while take(";") {
            skip { $0 == 0x20 }
            let key: Range<Int> = try key(after: parameters)
            let value: StructuredField.Value = try take("=") ? bareItem() : .boolean(true)
            parameters.append(StructuredField.Entry(key: key, item: StructuredField.Item(value: value, parameters: [])))
        }
        return StructuredField.Item(value: value, parameters: parameters)
    }

    private mutating func key(after earlier: [StructuredField.Entry]) throws(AttestationFailure) -> Range<Int> {
        guard earlier.count < Self.countLimit else { throw failure("at most \(Self.countLimit) keys") }
        guard next.isLowercase || next == UInt8(ascii: "*") else { throw failure("a key in lower case") }
        let key: Range<Int> = skip { $0.isLowercase || $0.isDigit || "_-.*".utf8.contains($0) }
        guard !earlier.contains(where: { bytes[$0.key] == bytes[key] }) else { throw failure("no key twice") }
        return key
    }

    private mutating func bareItem() throws(AttestationFailure) -> StructuredField.Value {
        if take("\"") { return try string() }
        if take(":") { return try byteSequence() }
        if take("?") {
            if take("1") { return .boolean(true) }
            guard take("0") else { throw failure("?0 or ?1") }
            return .boolean(false)
        }
        if next.isDigit || next == UInt8(ascii: "-") { return try number() }
        guard next.isLetter || next == UInt8(ascii: "*") else { throw failure("a value") }
        return .token(skip { $0.isLetter || $0.isDigit || "!#$%&'*+-.^_`|~:/".utf8.contains($0) })
    }

    private mutating func string() throws(AttestationFailure) -> StructuredField.Value {
        let start: Int = position
        while true {
            skip { $0 >= 0x20 && $0 != UInt8(ascii: "\"") && $0 != UInt8(ascii: "\\") }
            if take("\"") { return .string(start..<(position - 1)) }
            guard take("\\"), take("\"") || take("\\") else { throw failure("the rest of a string") }
        }
    }

    /// Padding may be left out (RFC 8941 §4.2.7).
    private mutating func byteSequence() throws(AttestationFailure) -> StructuredField.Value {
        let digits: Range<Int> = skip {
            $0.isLetter || $0.isDigit || $0 == UInt8(ascii: "+") || $0 == UInt8(ascii: "/")
        }
        let given: Int = skip { $0 == UInt8(ascii: "=") }.count
        let needed: Int = -digits.count & 3
        guard needed < 3, given == 0 || given == needed, take(":"),
            let data = Data(base64Encoded: Data(bytes[digits] + repeatElement(UInt8(ascii: "="), count: needed)))
        else { throw failure("base64 between colons") }
        return .bytes(data)
    }

    private mutating func number() throws(AttestationFailure) -> StructuredField.Value {
        let sign: Int64 = take("-") ? -1 : 1
        let whole: Range<Int> = skip { $0.isDigit }
        guard (1...15).contains(whole.count) else { throw failure("a number of 1 to 15 digits") }
        guard take(".") else { return .integer(sign * value(of: whole)) }
        let fraction: Range<Int> = skip { $0.isDigit }
        guard whole.count <= 12, (1...3).contains(fraction.count) else { throw failure("a shorter decimal") }
        let scale: Int64 = [100, 10, 1][fraction.count - 1]
        return .decimal(thousandths: sign * (value(of: whole) * 1000 + value(of: fraction) * scale))
    }

    private func value(of digits: Range<Int>) -> Int64 { bytes[digits].reduce(0) { $0 * 10 + Int64($1 - 0x30) } }

    /// Zero at the end.
    private var next: UInt8 { position < bytes.count ? bytes[position] : 0 }

    private mutating func take(_ character: Unicode.Scalar) -> Bool {
        guard UInt32(next) == character.value else { return false }
        position += 1
        return true
    }

    @discardableResult
    private mutating func skip(while isWanted: (UInt8) -> Bool) -> Range<Int> {
        let start: Int = position
        while position < bytes.count, isWanted(bytes[position]) { position += 1 }
        return start..<position
    }

    private func failure(_ expected: String) -> AttestationFailure {
        AttestationFailure(.malformed, "\(name) can't be read at byte \(position): expected \(expected) (RFC 8941)")
    }
}

extension UInt8 {
    fileprivate var isDigit: Bool { self >= 0x30 && self <= 0x39 }
    fileprivate var isLowercase: Bool { self >= 0x61 && self <= 0x7A }
    fileprivate var isLetter: Bool { (self | 0x20).isLowercase }
}
