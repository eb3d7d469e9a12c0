import FoundationEssentials
import PinlatchCurl
import PinlatchPolicy
import PinlatchSupport

/// A cookie that its sender had the right to set (RFC 6265 §5.2 and §5.3).
struct Cookie: Sendable {
    /// For the name and value together, and for the path. RFC 6265 §6.1 asks for this much for all three.
    static let byteLimit: Int = 4096

    let name: String
    let value: String
    let domain: HostName
    let isHostOnly: Bool
    let path: [UInt8]
    let isSecure: Bool
    let expiry: Date

    /// Nil if the `Set-Cookie` value is to be ignored.
    init?(_ line: String, from target: RequestTarget, at now: Date, suffixes: PublicSuffixes?) {
        let parts = line.utf8.split(separator: UInt8(ascii: ";"), omittingEmptySubsequences: false).map(Self.pair)
        guard line.utf8.allSatisfy({ $0 == 0x09 || ($0 >= 0x20 && $0 != 0x7F) }),
            let first = parts.first, let value = first.value, !first.name.isEmpty,
            first.name.utf8.count + value.utf8.count <= Self.byteLimit, !(first.name + value).utf8.contains(0x09)
        else { return nil }
        let attributes = Attributes(parts.dropFirst(), at: now)
        guard let scope = Self.scope(of: attributes.domain, from: target.origin.host, suffixes: suffixes),
            target.origin.isSecure || !attributes.isSecure, attributes.satisfyPrefix(of: first.name)
        else { return nil }

        name = first.name
        self.value = value
        domain = scope.domain
        isHostOnly = scope.isHostOnly
        path = attributes.path.map { Array($0.utf8) } ?? Self.folder(of: target.path)
        isSecure = attributes.isSecure
        expiry = attributes.endOfMaxAge ?? attributes.expires ?? .distantFuture
        guard path.count <= Self.byteLimit else { return nil }
    }

    /// RFC 6265 §5.1.4.
    func covers(path other: [UInt8]) -> Bool {
        other.starts(with: path)
            && (other.count == path.count || path.last == Self.slash || other[path.count] == Self.slash)
    }

    private static let slash: UInt8 = .init(ascii: "/")

    private static func pair(_ text: Substring.UTF8View) -> (name: String, value: String?) {
        let sides = text.split(separator: UInt8(ascii: "="), maxSplits: 1, omittingEmptySubsequences: false)
            .map { String(decoding: $0, as: UTF8.self).withoutBlanks }
        return (sides.first ?? "", sides.dropFirst().first)
    }

    private static func folder(of path: [UInt8]) -> [UInt8] {
        Array(path.prefix(max(1, path.lastIndex(of: slash) ?? 1)))
    }

    private static func scope(of attribute: String?, from host: HostName, suffixes: PublicSuffixes?)
        -> (domain: HostName, isHostOnly: Bool)?
    {
        guard let attribute else { return (host, true) }
        guard let domain = try? HostName(String(attribute.dropFirst(attribute.hasPrefix(".") ? 1 : 0))),
            host.isWithin(domain)
        else { return nil }
        // With no list, any domain may be a public suffix.
        guard let suffixes, !host.isIPAddress else { return (host, true) }
        if suffixes.allows(host.description, toShareWith: domain.description) { return (domain, false) }
        return domain == host ? (host, true) : nil
    }
}

/// What follows a cookie's name and value. Of each kind, the last that can be read counts.
private struct Attributes {
    var domain: String?
    var path: String?
    var isSecure: Bool = false
    var expires: Date?
    var endOfMaxAge: Date?

    init(_ pairs: ArraySlice<(name: String, value: String?)>, at now: Date) {
        for pair in pairs {
            let value = pair.value ?? ""
            switch pair.name.lowercased() {
            case "domain" where !value.isEmpty: domain = value
            case "path": path = value.utf8.first == UInt8(ascii: "/") ? value : nil
            case "secure": isSecure = true
            case "expires": expires = Date(cookieDate: value) ?? expires
            case "max-age": endOfMaxAge = Self.seconds(value).map { now + $0 } ?? endOfMaxAge
            default: break
            }
        }
    }

    /// A server relies on these prefixes to know how a cookie was set, and may read names in any letter case.
    func satisfyPrefix(of name: String) -> Bool {
        let name = name.lowercased().utf8
        if name.starts(with: "__host-".utf8) { return isSecure && domain == nil && path == "/" }
        return isSecure || !name.starts(with: "__secure-".utf8)
    }

    private static func seconds(_ text: String) -> TimeInterval? {
        let isNegative = text.hasPrefix("-")
        let digits = text.utf8.dropFirst(isNegative ? 1 : 0)
        guard !digits.isEmpty, digits.allSatisfy({ (0x30...0x39).contains($0) }) else { return nil }
        return isNegative ? 0 : TimeInterval(Int32(text) ?? .max)
    }
}

extension RequestTarget {
    /// The resource without its query.
    var path: [UInt8] { Array(resource.utf8.prefix { $0 != UInt8(ascii: "?") }) }
}
