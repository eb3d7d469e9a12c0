import FoundationEssentials
import PinlatchSupport

extension String {
    /// The text as a message may show it: escaped, and cut if it is longer than any host name.
    var excerpt: String {
        let head: String = String(String.UnicodeScalarView(unicodeScalars.prefix(256)))
        return head.printable + (head.utf8.count < utf8.count ? "…" : "")
    }

    var quoted: String { "\"\(excerpt)\"" }

    /// Whether the text holds `$(NAME)` or `${NAME}`, which only Xcode expands.
    var holdsBuildVariable: Bool {
        zip(utf8, utf8.dropFirst()).contains { $0 == .ascii("$") && ($1 == .ascii("(") || $1 == .ascii("{")) }
    }
}
