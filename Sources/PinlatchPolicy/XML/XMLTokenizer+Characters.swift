extension XMLTokenizer {
    /// Reads text up to a tag or to `stop`, through references, comments and CDATA sections.
    mutating func characters(until stop: UInt8) throws(MalformedDocument) -> String {
        var text: [UInt8] = []
        while true {
            let start: Int = cursor.offset
            while cursor.byte != stop, !Self.interrupts(cursor.byte) { cursor.advance() }
            text += cursor.passed(since: start)
            if cursor.skip(byte: .ascii("&")) {
                text += String(try reference()).utf8
            } else if cursor.skip(byte: 0x0d) {
                // XML 1.0 §2.11: CR LF and a lone CR both mean LF.
                if cursor.byte != 0x0a { text.append(0x0a) }
            } else if cursor.byte == 0, !cursor.isAtEnd {
                throw cursor.fault("found a zero byte, which XML doesn't allow; save the file as UTF-8")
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
        let name: String = String(decoding: cursor.passed(since: start).prefix(32), as: UTF8.self)
        if cursor.offset - start <= 32, cursor.skip(byte: .ascii(";")) {
            switch name {
            case "amp": return "&"
            case "lt": return "<"
            case "gt": return ">"
            case "quot": return "\""
            case "apos": return "'"
            default:
                let isHex: Bool = name.utf8.starts(with: "#x".utf8)
                let digits: String = String(decoding: name.utf8.dropFirst(isHex ? 2 : 1), as: UTF8.self)
                if name.utf8.first == .ascii("#"), let value = UInt32(digits, radix: isHex ? 16 : 10), value != 0,
                    let scalar = Unicode.Scalar(value)
                {
                    return scalar
                }
            }
        }
        throw cursor.fault("&\(name) is not an entity that XML defines; write the character itself, or &amp; for &")
    }
}
