import FoundationEssentials
import PinlatchTestOpenSSL

/// The `HOST:PORT` of a CONNECT request (RFC 9110 §9.3.6).
struct TunnelTarget: Hashable, Sendable {
    /// In lower case, without brackets or a trailing dot.
    let host: String
    let port: Int

    init?(_ authority: String) {
        guard let colon = authority.lastIndex(of: ":"), case let digits = authority[colon...].dropFirst(),
            digits.allSatisfy(\.isNumber), let port = Int(digits), (1...65_535).contains(port)
        else { return nil }
        let name: String = authority[..<colon].lowercased()
        self.port = port
        if name.hasPrefix("[") {
            guard let address = SocketAddress(literal: name, port: port) else { return nil }
            host = address.host
        } else {
            host = name.hasSuffix(".") ? String(name.dropLast()) : name
            guard (1...253).contains(host.utf8.count),
                !host.split(separator: ".", omittingEmptySubsequences: false).contains(""),
                host.allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber || "-._".contains($0)) })
            else { return nil }
        }
    }

    /// Reads a map from `HOST:PORT` to an IP address.
    static func addresses(_ resolve: [String: String]) throws(TestKitError) -> [TunnelTarget: SocketAddress] {
        var addresses: [TunnelTarget: SocketAddress] = [:]
        for (authority, literal) in resolve {
            guard let target = TunnelTarget(authority), let address = SocketAddress(literal: literal, port: target.port)
            else {
                throw TestKitError(
                    "can't resolve \(authority.debugDescription) to \(literal.debugDescription); "
                        + "map HOST:PORT to an IP address")
            }
            guard addresses.updateValue(address, forKey: target).map({ $0.host == address.host }) ?? true else {
                throw TestKitError("\(target.host):\(target.port) is mapped to two addresses; keep one")
            }
        }
        return addresses
    }
}
