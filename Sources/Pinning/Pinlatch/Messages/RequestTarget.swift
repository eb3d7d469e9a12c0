import FoundationEssentials
import PinlatchSupport

/// A scheme, a canonical host and a port (RFC 6454).
package struct Origin: Hashable, Sendable, CustomStringConvertible {
    package let isSecure: Bool
    package let host: HostName
    package let port: Int

    /// The host as a URL writes it.
    var hostLiteral: String { host.addressBytes?.count == 16 ? "[\(host)]" : host.description }

    package var description: String {
        (isSecure ? "https://" : "http://") + hostLiteral + (port == (isSecure ? 443 : 80) ? "" : ":\(port)")
    }
}

/// A URL taken apart once. The same host picks the rules and goes to libcurl, so the two can't read it differently.
package struct RequestTarget: Sendable {
    package let origin: Origin
    /// The path and query, in printable ASCII, starting with a slash.
    package let resource: String

    package init(_ url: URL) throws(RequestError) {
        try self.init(url.absoluteString)
    }

    package init(_ text: String) throws(RequestError) {
        let bytes: ArraySlice<UInt8> = Array(text.utf8)[...]
        guard bytes.allSatisfy({ $0 > 0x20 && $0 < 0x7F }) else {
            throw RequestError("the URL holds a space, a control character or Unicode; percent-encode it")
        }
        let scheme: ArraySlice<UInt8> = bytes.prefix { $0 != UInt8(ascii: ":") }
        let name = String(decoding: scheme, as: UTF8.self)
        let isSecure: Bool = name.isEqual(ignoringCase: "https")
        guard isSecure || name.isEqual(ignoringCase: "http"), bytes[scheme.endIndex...].starts(with: "://".utf8) else {
            throw RequestError("the URL must start with https:// or http://")
        }
        let rest: ArraySlice<UInt8> = bytes[scheme.endIndex...].dropFirst(3).prefix { $0 != UInt8(ascii: "#") }
        let authority: ArraySlice<UInt8> = rest.prefix { $0 != UInt8(ascii: "/") && $0 != UInt8(ascii: "?") }
        origin = try Self.origin(of: authority, isSecure: isSecure)
        let tail = String(decoding: rest[authority.endIndex...], as: UTF8.self)
        resource = tail.utf8.first == UInt8(ascii: "/") ? tail : "/" + tail
    }

    /// The URL that libcurl is given.
    package var text: String { origin.description + resource }

    private static func origin(of authority: ArraySlice<UInt8>, isSecure: Bool) throws(RequestError) -> Origin {
        guard !authority.contains(UInt8(ascii: "@")) else {
            throw RequestError("the URL holds a user name or password; send them in an Authorization header")
        }
        let searchStart: Int = authority.lastIndex(of: UInt8(ascii: "]")) ?? authority.startIndex
        let colon: Int = authority[searchStart...].firstIndex(of: UInt8(ascii: ":")) ?? authority.endIndex
        let digits = String(decoding: authority[colon...].dropFirst(), as: UTF8.self)
        guard digits.utf8.allSatisfy({ (0x30...0x39).contains($0) }),
            let port = digits.isEmpty ? (isSecure ? 443 : 80) : Int(digits), (1...65535).contains(port)
        else { throw RequestError("the URL's port must be a number from 1 to 65535") }
        do {
            let host = try HostName(String(decoding: authority[..<colon], as: UTF8.self))
            return Origin(isSecure: isSecure, host: host, port: port)
        } catch {
            throw RequestError("the URL's host can't be used: \(error)")
        }
    }
}
