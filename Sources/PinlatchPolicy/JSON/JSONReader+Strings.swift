extension JSONReader {
    /// Reads the string whose opening quote is at `index` (RFC 8259 §7).
    mutating func string() throws(MalformedDocument) -> String {
        var text: [UInt8] = []
        index += 1
        while index < bytes.count, bytes[index] >= 0x20 {
            let byte: UInt8 = bytes[index]
            index += 1
            if byte == .ascii("\"") {
                if let string = String(validating: text, as: UTF8.self) { return string }
                throw fault("a string is not valid UTF-8; save the file as UTF-8")
            }
            if byte == .ascii("\\") { text += try escaped() } else { text.append(byte) }
        }
        throw unexpected("a string's closing quote")
    }

    private mutating func escaped() throws(MalformedDocument) -> [UInt8] {
        if index < bytes.count, let byte = Self.escapes[bytes[index]] {
            index += 1
            return [byte]
        }
        var units: [UInt16] = [try codeUnit()]
        if UTF16.isLeadSurrogate(units[0]), bytes[index...].starts(with: "\\u".utf8) {
            index += 1
            units.append(try codeUnit())
        }
        return Array(String(decoding: units, as: UTF16.self).utf8)
    }

    private mutating func codeUnit() throws(MalformedDocument) -> UInt16 {
        guard index < bytes.count, bytes[index] == .ascii("u") else { throw unexpected("an escape such as \\n") }
        index += 1
        var unit: UInt16 = 0
        for _ in 0..<4 {
            guard index < bytes.count, let digit = bytes[index].hexValue else {
                throw unexpected("a hexadecimal digit")
            }
            unit = unit << 4 | UInt16(digit)
            index += 1
        }
        return unit
    }

    private static let escapes: [UInt8: UInt8] = [
        .ascii("\""): 0x22, .ascii("\\"): 0x5c, .ascii("/"): 0x2f, .ascii("b"): 0x08, .ascii("f"): 0x0c,
        .ascii("n"): 0x0a, .ascii("r"): 0x0d, .ascii("t"): 0x09,
    ]
}
