import Foundation
import PinlatchSupport

extension String {
    /// The text as a message may show it: escaped, and cut if it is longer than any host name.
    var excerpt: String {
        let head: String = String(String.UnicodeScalarView(unicodeScalars.prefix(256)))
        return head.printable + (head.utf8.count < utf8.count ? "…" : "")
    }

    var quoted: String { "\"\(excerpt)\"" }

    /// The text without the white space around it.
    var trimmed: String {
        // Nearly all text starts and ends with visible ASCII, and Unicode's tables are slow.
        if (0x21...0x7e).contains(utf8.first ?? 0), (0x21...0x7e).contains(utf8.last ?? 0) { return self }
        guard let first = unicodeScalars.firstIndex(where: { !$0.properties.isWhitespace }),
            let last = unicodeScalars.lastIndex(where: { !$0.properties.isWhitespace })
        else { return "" }
        return String(unicodeScalars[first...last])
    }

    /// Whether the text holds `$(NAME)` or `${NAME}`, which only Xcode expands.
    var holdsBuildVariable: Bool {
        zip(utf8, utf8.dropFirst()).contains { $0 == .ascii("$") && ($1 == .ascii("(") || $1 == .ascii("{")) }
    }
}
