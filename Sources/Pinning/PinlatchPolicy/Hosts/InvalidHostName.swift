import FoundationEssentials

/// Text that is not a host name or an IP address.
public struct InvalidHostName: PinlatchError, Hashable {
    enum Fault {
        case character, emptyLabel, tooLong, number, unicode, needsFoundation
    }

    private let text: String
    let fault: Fault

    init(_ text: String, _ fault: Fault) {
        self.text = text
        self.fault = fault
    }

    /// What is wrong, and what to write.
    public var description: String {
        // What stands before an @ may be a password, and so may a path or a query.
        let host: Substring.UTF8View = text[...].utf8.split(separator: .ascii("@")).last ?? text[...].utf8
        let shown = String(decoding: host.prefix { $0 != .ascii("?") }, as: UTF8.self)
        return "\(shown.quoted) is not a host: \(advice)"
    }

    private var advice: String {
        switch fault {
        case .character: return characterAdvice
        case .tooLong: return "a name holds at most 253 characters, and 63 between dots"
        case .number: return "write an IPv4 address as four decimal numbers with no leading zeros, such as 192.0.2.1"
        case .unicode: return "it can't be converted to ASCII; write its xn-- form"
        case .needsFoundation:
            return
                "write its xn-- form, or import Foundation in the app, which converts Unicode names; a static app gets that only with a class such as DateFormatter"
        case .emptyLabel:
            return text.isEmpty ? "it is empty; write a name such as example.com" : "remove the stray dot"
        }
    }

    private var characterAdvice: String {
        if text.holdsBuildVariable { return "nothing expands a build variable here; write the name itself" }
        if text.contains("://") { return "write the name alone, without a scheme or path" }
        if text.contains("*") { return "there are no wildcards; name the parent domain and include its subdomains" }
        if text.contains("/") { return "write the name or address alone, without a path or prefix length" }
        if text.contains("@") { return "write the name alone, without a user" }
        if text.contains("%") {
            return "write it without percent escapes or a zone, and a Unicode name in its xn-- form"
        }
        let colons: Int = text.utf8.count { $0 == .ascii(":") }
        if colons == 1 || text.contains("]:") { return "write it without a port" }
        if colons > 1 { return "write an IPv6 address such as 2001:db8::1" }
        return "a name holds only letters, digits, hyphens, underscores and dots"
    }
}
