import PinlatchSupport

/// A distinguished name, read from either of its usual notations. What could be read in two ways is an error.
struct SubjectName {
    /// In the order of their encoding, with OpenSSL's names for the types.
    let attributes: [(type: String, value: String)]

    init(_ text: String) throws(KeyError) {
        let usesSlashes: Bool = text.utf8.first == UInt8(ascii: "/")
        let units: [Unit] = try Self.units(in: Array(text.utf8.dropFirst(usesSlashes ? 1 : 0)), readsHex: !usesSlashes)
        var found: [(type: String, value: String)] = []
        if !units.isEmpty {
            for part in units.split(separator: .plain(usesSlashes ? "/" : ","), omittingEmptySubsequences: false) {
                found.append(try Self.attribute(part, reserving: usesSlashes ? "=+" : "=+\";<>"))
            }
        }
        // RFC 4514 §2.1 writes the last one first.
        attributes = usesSlashes ? found : found.reversed()
    }

    /// A byte of the text, and whether a backslash took away its special meaning.
    private struct Unit: Equatable {
        let byte: UInt8
        var isEscaped: Bool = false

        static func plain(_ character: Unicode.Scalar) -> Unit { Unit(byte: UInt8(ascii: character)) }
    }

    private static func units(in bytes: [UInt8], readsHex: Bool) throws(KeyError) -> [Unit] {
        var rest: ArraySlice<UInt8> = bytes[...]
        var units: [Unit] = []
        while let byte = rest.popFirst() {
            guard byte == UInt8(ascii: "\\") else {
                units.append(Unit(byte: byte))
                continue
            }
            let digits: [Int] = rest.prefix(2).compactMap { Character(Unicode.Scalar($0)).hexDigitValue }
            if readsHex, digits.count == 2 {
                units.append(Unit(byte: UInt8(digits[0] << 4 | digits[1]), isEscaped: true))
                rest = rest.dropFirst(2)
            } else {
                guard let next = rest.popFirst() else { throw problem("ends with a backslash; write \\\\ for one") }
                units.append(Unit(byte: next, isEscaped: true))
            }
        }
        return units
    }

    private static func attribute(_ part: ArraySlice<Unit>, reserving reserved: String) throws(KeyError)
        -> (type: String, value: String)
    {
        guard let sign = part.firstIndex(of: .plain("=")) else {
            throw problem("has a part with no =; write CN=a,O=b or /O=b/CN=a, and escape a separator with a backslash")
        }
        let type: String = try knownType(named: String(decoding: trimmed(part[..<sign]).map(\.byte), as: UTF8.self))
        let units: ArraySlice<Unit> = trimmed(part[(sign + 1)...])
        // A leading # starts a value in hexadecimal (RFC 4514 §2.4).
        let special: Unit? =
            units.first == .plain("#") ? units.first : units.first { !$0.isEscaped && reserved.utf8.contains($0.byte) }
        if let special {
            let character = Unicode.Scalar(special.byte)
            throw problem("has \(character) in its \(type); write \\\(character) if it is part of the value")
        }
        guard !units.isEmpty else { throw problem("has an empty \(type); give it a value, or leave it out") }
        guard let value = String(validating: units.map(\.byte), as: UTF8.self),
            !value.unicodeScalars.contains(where: { $0.properties.generalCategory == .control })
        else { throw problem("has a control character, or bytes that are not UTF-8, in its \(type)") }
        return (type, value)
    }

    /// Not any name that OpenSSL knows: it would take `RSA` too, and `uid` for another type than `UID`.
    private static func knownType(named name: String) throws(KeyError) -> String {
        if let known = types.first(where: { $0.isEqual(ignoringCase: name) }) { return known }
        if name.contains("."), name.utf8.allSatisfy("0123456789.".utf8.contains) { return name }
        throw problem("has the unknown type \"\(name)\"; use \(types.joined(separator: ", ")), or a dotted OID")
    }

    private static func trimmed(_ units: ArraySlice<Unit>) -> ArraySlice<Unit> {
        var rest: ArraySlice<Unit> = units.drop { $0 == .plain(" ") }
        while rest.last == .plain(" ") { rest.removeLast() }
        return rest
    }

    private static func problem(_ text: String) -> KeyError { KeyError(.badArgument, "the subject \(text)") }

    private static let types: [String] = [
        "CN", "O", "OU", "C", "ST", "L", "street", "postalCode", "DC", "UID", "serialNumber", "emailAddress", "title",
        "GN", "SN",
    ]
}
