/// A position in UTF-8 text that moves only forward, and knows its line.
struct XMLCursor {
    private let bytes: [UInt8]
    private let end: Int
    private(set) var offset: Int = 0
    private(set) var line: Int = 1
    /// The byte at the position. At the end it is zero, which XML allows nowhere.
    private(set) var byte: UInt8

    init(_ bytes: [UInt8]) {
        self.bytes = bytes
        end = bytes.count
        byte = bytes.first ?? 0
    }

    var isAtEnd: Bool { offset >= end }

    /// The byte after this one.
    var next: UInt8 { offset + 1 < end ? bytes[offset + 1] : 0 }

    mutating func advance() {
        guard offset < end else { return }
        let passed: UInt8 = byte
        offset += 1
        byte = offset < end ? bytes[offset] : 0
        if passed == 0x0a || (passed == 0x0d && byte != 0x0a) { line += 1 }
    }

    mutating func skipWhiteSpace() {
        while byte.isWhiteSpace { advance() }
    }

    /// Moves past the byte if it comes next.
    mutating func skip(byte expected: UInt8) -> Bool {
        guard byte == expected else { return false }
        advance()
        return true
    }

    /// Moves past the text if it comes next.
    mutating func skip(_ text: String) -> Bool {
        var stop: Int = offset
        for expected in text.utf8 {
            guard stop < end, bytes[stop] == expected else { return false }
            stop += 1
        }
        while offset < stop { advance() }
        return true
    }

    /// Moves past the next `terminator`, and returns what stood before it.
    mutating func skip(past terminator: String, closing what: String) throws(MalformedDocument) -> ArraySlice<UInt8> {
        let start: Int = offset
        let startLine: Int = line
        let first: UInt8? = terminator.utf8.first
        while !isAtEnd {
            let stop: Int = offset
            if byte == first, skip(terminator) { return bytes[start..<stop] }
            guard byte != 0 else { throw zeroByte }
            advance()
        }
        throw MalformedDocument("\(what) is never closed; end it with \(terminator)", line: startLine)
    }

    /// Moves past printable ASCII that has no reference and ends at a closing tag, as most text does.
    mutating func skipPlainText() -> String? {
        var stop: Int = offset
        while stop < end, case let next = bytes[stop], next &- 0x20 < 0x5f, next != 0x3c, next != 0x26 { stop += 1 }
        guard stop + 1 < end, bytes[stop] == 0x3c, bytes[stop + 1] == 0x2f else { return nil }
        defer {
            offset = stop
            byte = 0x3c
        }
        return String(decoding: bytes[offset..<stop], as: UTF8.self)
    }

    /// Moves past the characters of a name.
    mutating func skipName() -> String {
        var stop: Int = offset
        while stop < end, case let next = bytes[stop], next.isHostCharacter || next == 0x3a || next == 0x2e {
            stop += 1
        }
        defer {
            offset = stop
            byte = stop < end ? bytes[stop] : 0
        }
        return String(decoding: bytes[offset..<stop], as: UTF8.self)
    }

    /// What has been passed since `start`.
    func passed(since start: Int) -> ArraySlice<UInt8> { bytes[start..<offset] }

    var zeroByte: MalformedDocument { fault("found a zero byte, which XML doesn't allow; save the file as UTF-8") }

    func fault(_ message: String) -> MalformedDocument { MalformedDocument(message, line: line) }
}

/// A file that can't be read as far as its meaning.
package struct MalformedDocument: Error, Hashable {
    package let message: String
    package let line: Int?

    init(_ message: String, line: Int? = nil) {
        self.message = message
        self.line = line
    }
}
