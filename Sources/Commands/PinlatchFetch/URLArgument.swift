import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchSupport

/// A URL as it was typed. It is checked before Foundation sees it, which would encode a line break and carry on.
package struct URLArgument {
    package let url: URL
    package let host: HostName

    package init(_ text: String) throws {
        guard
            !text.unicodeScalars.contains(where: {
                $0.properties.isWhitespace || $0.properties.generalCategory == .control
            })
        else { throw CommandFailure("the URL holds a space or a control character; remove it or percent-encode it") }
        guard let separator = text.range(of: "://", options: .literal) else {
            throw CommandFailure("the URL must start with https:// or http://")
        }
        let rest: Substring.UTF8View = text[separator.upperBound...].utf8
        let authority: Substring.UTF8View = rest.prefix { !"/?#".utf8.contains($0) }
        let resource: Substring.UTF8View = rest[authority.endIndex...].prefix { $0 != UInt8(ascii: "#") }
        let target = try RequestTarget(
            text[..<separator.upperBound] + Self.ascii(authority: authority) + Self.encoded(Array(resource)))
        guard let url = URL(string: target.text, encodingInvalidCharacters: false) else {
            throw CommandFailure("the URL can't be read; percent-encode its special characters")
        }
        self.url = url
        host = target.origin.host
    }

    /// `HOST:PORT`, as the https URL that has the same rules.
    package init(endpoint text: String) throws {
        guard text.wholeMatch(of: #/(\[[^\]]*\]|[^:/?#@]+):[0-9]+/#) != nil else {
            throw CommandFailure("write HOST:PORT, as in redis.example.com:6380 or [2001:db8::1]:6380")
        }
        try self.init("https://" + text)
    }

    /// A URL, or `HOST:PORT` for a server of another protocol.
    package init(server text: String) throws {
        if text.contains("://") || !text.contains(":") { try self.init(text) } else { try self.init(endpoint: text) }
    }

    /// A `wss://` or `ws://` URL, as the https or http URL that opens it.
    package init(webSocket text: String) throws {
        guard text.lowercased().hasPrefix("wss://") || text.lowercased().hasPrefix("ws://") else {
            throw CommandFailure("write HOST:PORT, or a URL that starts with wss:// or ws://")
        }
        try self.init("http" + text.dropFirst("ws".count))
    }

    /// A user name is left for `RequestTarget` to refuse.
    private static func ascii(authority: Substring.UTF8View) throws -> String {
        guard authority.contains(where: { $0 >= 0x80 }), !authority.contains(UInt8(ascii: "@")) else {
            return String(Substring(authority))
        }
        let name: Substring.UTF8View = authority.prefix { $0 != UInt8(ascii: ":") }
        return try HostName(String(Substring(name))).description + Substring(authority[name.endIndex...])
    }

    /// Encodes what RFC 3986 §3.3 and §3.4 leave out. Foundation would also encode the escapes that are there already.
    private static func encoded(_ bytes: [UInt8]) -> String {
        bytes.indices.map { index in
            let character = Character(Unicode.Scalar(bytes[index]))
            let digits: Int = bytes[index...].dropFirst().prefix(2).count { Character(Unicode.Scalar($0)).isHexDigit }
            let isKept: Bool =
                character == "%"
                ? digits == 2
                : character.isASCII
                    && (character.isLetter || character.isNumber || "-._~!$&'()*+,;=:@/?".contains(character))
            return isKept ? String(character) : "%" + [bytes[index]].hex.uppercased()
        }.joined()
    }
}

/// The value of `--resolve`.
package struct ResolveArgument {
    package let host: HostName
    package let port: Int
    package let address: HostName
    let override: AddressOverride

    package init(_ text: String) throws {
        let parts: [String] = text.split(separator: ":", maxSplits: 2, omittingEmptySubsequences: false)
            .map(String.init)
        guard parts.count == 3, let number = Int(parts[1]) else {
            throw CommandFailure("write HOST:PORT:ADDRESS, as in api.example.com:443:192.0.2.1")
        }
        override = try AddressOverride(host: parts[0], port: number, address: parts[2])
        host = try HostName(parts[0])
        port = number
        address = try HostName(parts[2])
    }
}
