import FoundationEssentials
import PinlatchSupport

/// A scheme, a canonical host and a port (RFC 6454).
package struct Origin: Hashable, Sendable, CustomStringConvertible {
    package let isSecure: Bool
    package let host: HostName
    package let port: Int

    /// The host as a URL writes it.
    package var hostLiteral: String { host.addressBytes?.count == 16 ? "[\(host)]" : host.description }

    /// The host and, always, the port.
    package var authority: String { "\(hostLiteral):\(port)" }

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
        let (start, resource) = try Self.split(text)
        self.init(origin: try Self.origin(startingURL: start), resource: resource)
    }

    init(origin: Origin, resource: String) {
        self.origin = origin
        self.resource = resource
    }

    /// Cuts a URL where its path begins, and drops its fragment.
    static func split(_ text: String) throws(RequestError) -> (start: String, resource: String) {
        var text: String = text
        let parts: (String, String)? = text.withUTF8 { bytes in
            guard bytes.allSatisfy({ $0 > 0x20 && $0 < 0x7F }) else { return nil }
            let whole = bytes.prefix { $0 != UInt8(ascii: "#") }
            let afterScheme: Int = min(whole.prefix { $0 != UInt8(ascii: ":") }.count + "://".utf8.count, whole.count)
            let path: Int = whole[afterScheme...].prefix { $0 != UInt8(ascii: "/") && $0 != UInt8(ascii: "?") }.endIndex
            let tail = String(decoding: UnsafeBufferPointer(rebasing: whole[path...]), as: UTF8.self)
            return (
                String(decoding: UnsafeBufferPointer(rebasing: whole[..<path]), as: UTF8.self),
                tail.utf8.first == UInt8(ascii: "/") ? tail : "/" + tail
            )
        }
        guard let parts else {
            throw RequestError("the URL holds a space, a control character or Unicode; percent-encode it")
        }
        return parts
    }

    static func origin(startingURL start: String) throws(RequestError) -> Origin {
        let bytes: ArraySlice<UInt8> = Array(start.utf8)[...]
        let scheme: ArraySlice<UInt8> = bytes.prefix { $0 != UInt8(ascii: ":") }
        let name = String(decoding: scheme, as: UTF8.self)
        let isSecure: Bool = name.isEqual(ignoringCase: "https")
        guard isSecure || name.isEqual(ignoringCase: "http"), bytes[scheme.endIndex...].starts(with: "://".utf8) else {
            throw RequestError("the URL must start with https:// or http://")
        }
        return try origin(of: bytes[scheme.endIndex...].dropFirst(3), isSecure: isSecure)
    }

    /// The URL in its canonical form.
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
