import FoundationEssentials
import PinlatchSupport

extension String {
    /// The text as a message may show it: escaped, and cut if it is longer than any host name.
    var excerpt: String {
        let head = String(String.UnicodeScalarView(unicodeScalars.prefix(256)))
        return head.printable + (head.utf8.count < utf8.count ? "…" : "")
    }

    var quoted: String { "\"\(excerpt)\"" }

    /// Whether the text holds `$(NAME)` or `${NAME}`, which only Xcode expands.
    var holdsBuildVariable: Bool {
        zip(utf8, utf8.dropFirst()).contains { $0 == .ascii("$") && ($1 == .ascii("(") || $1 == .ascii("{")) }
    }
}

extension UInt8 {
    /// The byte of an ASCII character literal.
    @inline(__always)
    static func ascii(_ character: Unicode.Scalar) -> UInt8 { UInt8(truncatingIfNeeded: character.value) }

    var isDigit: Bool { self >= 0x30 && self <= 0x39 }
    var isLetter: Bool { self | 0x20 >= 0x61 && self | 0x20 <= 0x7a }
    var isWhiteSpace: Bool { self == 0x20 || self == 0x0a || self == 0x09 || self == 0x0d }
    var isHostCharacter: Bool { isLetter || isDigit || self == .ascii("-") || self == .ascii("_") }
    var lowercased: UInt8 { isLetter ? self | 0x20 : self }

    var hexValue: UInt8? {
        if isDigit { return self - 0x30 }
        return isLetter && lowercased <= .ascii("f") ? lowercased - .ascii("a") + 10 : nil
    }
}
