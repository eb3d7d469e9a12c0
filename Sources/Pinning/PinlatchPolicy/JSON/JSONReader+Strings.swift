extension JSONReader {
    /// Reads the string whose opening quote is at `index` (RFC 8259 §7).
    mutating func string() throws(MalformedDocument) -> String {
        index += 1
        var stop: Int = index
        while stop < bytes.count, case let next = bytes[stop], next &- 0x20 < 0x5f, next != 0x22, next != 0x5c {
            stop += 1
        }
        if stop < bytes.count, bytes[stop] == .ascii("\"") {
            defer { index = stop + 1 }
            return String(decoding: bytes[index..<stop], as: UTF8.self)
        }
        var text: [UInt8] = []
        while index < bytes.count, bytes[index] >= 0x20 {
            let byte: UInt8 = bytes[index]
            index += 1
            if byte == .ascii("\"") {
                if let string = String(validating: text, as: UTF8.self) { return string }
                throw fault("a string is not valid UTF-8; save the file as UTF-8")
            }
            if byte == .ascii("\\") { try appendEscaped(to: &text) } else { text.append(byte) }
        }
        throw unexpected("a string's closing quote")
    }

    /// Half a surrogate pair becomes U+FFFD.
    private mutating func appendEscaped(to text: inout [UInt8]) throws(MalformedDocument) {
        if index < bytes.count, let byte = Self.unescaped(bytes[index]) {
            index += 1
            return text.append(byte)
        }
        var value = UInt32(try codeUnit())
        if value >> 10 == 0x36, index + 1 < bytes.count, bytes[index] == .ascii("\\"), bytes[index + 1] == .ascii("u") {
            let start: Int = index
            index += 1
            let trail = UInt32(try codeUnit())
            if trail >> 10 == 0x37 { value = 0x10000 + ((value & 0x3ff) << 10 | trail & 0x3ff) } else { index = start }
        }
        UTF8.encode(Unicode.Scalar(value) ?? "\u{fffd}") { text.append($0) }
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

    private static func unescaped(_ letter: UInt8) -> UInt8? {
        switch Unicode.Scalar(letter) {
        case "\"", "\\", "/": letter
        case "b": 0x08
        case "f": 0x0c
        case "n": 0x0a
        case "r": 0x0d
        case "t": 0x09
        default: nil
        }
    }
}
