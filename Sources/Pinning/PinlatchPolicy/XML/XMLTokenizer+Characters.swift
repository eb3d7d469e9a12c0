extension XMLTokenizer {
    /// Reads text up to a tag or to `stop`, through references, comments and CDATA sections.
    mutating func characters(until stop: UInt8) throws(MalformedDocument) -> String {
        if stop == .ascii("<"), let plain = cursor.skipPlainText() { return plain }
        var text: [UInt8] = []
        while true {
            let start: Int = cursor.offset
            while cursor.byte != stop, !Self.interrupts(cursor.byte) { cursor.advance() }
            if cursor.offset > start { text += cursor.passed(since: start) }
            if cursor.skip(byte: .ascii("&")) {
                UTF8.encode(try reference()) { text.append($0) }
            } else if cursor.skip(byte: 0x0d) {
                // XML 1.0 §2.11: CR LF and a lone CR both mean LF.
                if cursor.byte != 0x0a { text.append(0x0a) }
            } else if cursor.byte == 0, !cursor.isAtEnd {
                throw cursor.zeroByte
            } else if stop != .ascii("<") || cursor.next == .ascii("/") {
                break
            } else if cursor.skip("<![CDATA[") {
                text += try cursor.skip(past: "]]>", closing: "a CDATA section")
            } else if try !skipCommentOrInstruction() {
                break
            }
        }
        guard let string = String(validating: text, as: UTF8.self) else {
            throw cursor.fault("the text is not UTF-8; save the file as UTF-8")
        }
        return string
    }

    /// Whether the byte is `<`, `&`, a carriage return or zero.
    private static func interrupts(_ byte: UInt8) -> Bool { byte == 0x3c || byte == 0x26 || byte == 0x0d || byte == 0 }

    /// The five entities and the character references of XML 1.0 §4.1 and §4.6.
    private mutating func reference() throws(MalformedDocument) -> Unicode.Scalar {
        let start: Int = cursor.offset
        while cursor.byte.isHostCharacter || cursor.byte == .ascii("#") { cursor.advance() }
        let name: ArraySlice<UInt8> = cursor.passed(since: start)
        if name.count <= 32, cursor.skip(byte: .ascii(";")), let scalar = Self.scalar(named: name) { return scalar }
        let shown = String(decoding: name.prefix(32), as: UTF8.self)
        throw cursor.fault("&\(shown) is not an entity that XML defines; write the character itself, or &amp; for &")
    }

    /// It makes no string, since a file can hold millions of references.
    private static func scalar(named name: ArraySlice<UInt8>) -> Unicode.Scalar? {
        guard name.first == .ascii("#") else {
            guard name.count <= 4 else { return nil }
            switch name.reduce(UInt32(0), { $0 << 8 | UInt32($1) }) {
            case 0x61_6d70: return "&"  // amp
            case 0x6c74: return "<"  // lt
            case 0x6774: return ">"  // gt
            case 0x7175_6f74: return "\""  // quot
            case 0x6170_6f73: return "'"  // apos
            default: return nil
            }
        }
        let isHex: Bool = name.count > 1 && name[name.startIndex + 1] == .ascii("x")
        let radix: UInt32 = isHex ? 16 : 10
        var value: UInt32 = 0
        for index in (name.startIndex + (isHex ? 2 : 1))..<name.endIndex {
            guard let digit = name[index].hexValue, digit < radix, value <= 0x10ffff else { return nil }
            value = value * radix + UInt32(digit)
        }
        return value == 0 ? nil : Unicode.Scalar(value)
    }
}
