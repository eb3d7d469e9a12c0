import FoundationEssentials
import Glibc
import PinlatchSupport

/// A socket call that failed.
package struct SocketError: Error, CustomStringConvertible {
    package let description: String

    init(_ action: String, reason: String) {
        description = "can't \(action): \(reason)"
    }

    init(_ action: String, code: Int32) {
        self.init(action, reason: String(errno: code))
    }
}

/// An IP address and a TCP port.
package struct SocketAddress: Sendable {
    private let bytes: Data
    let family: Int32
    /// The address in its canonical text form.
    package let host: String
    package let port: Int

    private init?(_ address: UnsafePointer<sockaddr>, length: socklen_t) {
        var host = [CChar](repeating: 0, count: 128)
        var service = [CChar](repeating: 0, count: 8)
        guard getnameinfo(address, length, &host, 128, &service, 8, NI_NUMERICHOST | NI_NUMERICSERV) == 0,
            let port = Int(Self.text(service))
        else { return nil }
        bytes = Data(bytes: address, count: Int(length))
        family = Int32(address.pointee.sa_family)
        self.host = Self.text(host)
        self.port = port
    }

    /// Reads an IP address, with no look-up. IPv6 may be in brackets.
    package init?(literal: String, port: Int) {
        let isBracketed: Bool = literal.hasPrefix("[") && literal.hasSuffix("]")
        let bare: String = isBracketed ? String(literal.dropFirst().dropLast()) : literal
        guard let only = try? Self.resolve(bare, port: port, flags: AI_NUMERICHOST).first else { return nil }
        self = only
    }

    /// The address that a socket is bound to.
    init?(boundTo descriptor: Int32) {
        var storage = sockaddr_storage()
        var length = socklen_t(MemoryLayout<sockaddr_storage>.size)
        let found: Self? = withUnsafeMutablePointer(to: &storage) {
            $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
                getsockname(descriptor, $0, &length) == 0 ? Self($0, length: length) : nil
            }
        }
        guard let found else { return nil }
        self = found
    }

    /// Asks the system's resolver, and blocks while it works.
    package static func resolve(_ host: String, port: Int, flags: Int32 = 0) throws(SocketError) -> [Self] {
        let action: String = "resolve \(host.printable):\(port)"
        guard (0...65_535).contains(port), !host.utf8.contains(0) else { throw SocketError(action, code: EINVAL) }
        var hints = addrinfo()
        hints.ai_flags = flags | AI_NUMERICSERV
        hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
        var list: UnsafeMutablePointer<addrinfo>?
        let status: Int32 = getaddrinfo(host, String(port), &hints, &list)
        guard status == 0, let list else { throw SocketError(action, reason: String(cString: gai_strerror(status))) }
        defer { freeaddrinfo(list) }
        return sequence(first: list) { $0.pointee.ai_next }
            .compactMap { Self($0.pointee.ai_addr, length: $0.pointee.ai_addrlen) }
    }

    package var isLoopback: Bool { family == AF_INET ? host.hasPrefix("127.") : host == "::1" }

    /// The address as a URL writes it.
    package var authority: String { family == AF_INET ? "\(host):\(port)" : "[\(host)]:\(port)" }

    /// Runs `bind` or `connect`.
    func call(_ function: (UnsafePointer<sockaddr>?, socklen_t) -> Int32) -> Int32 {
        bytes.withUnsafeBytes { function($0.baseAddress?.assumingMemoryBound(to: sockaddr.self), socklen_t($0.count)) }
    }

    private static func text(_ string: [CChar]) -> String {
        String(decoding: string.prefix { $0 != 0 }.map { UInt8(truncatingIfNeeded: $0) }, as: UTF8.self)
    }
}
