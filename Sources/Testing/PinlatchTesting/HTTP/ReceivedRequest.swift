import FoundationEssentials

/// A request as a test server or proxy read it.
public struct ReceivedRequest: Sendable {
    /// The method, such as `GET`.
    public let method: String
    /// The request target as it was sent, such as `/search?q=1`, or `example.com:443` for CONNECT.
    public let target: String
    /// The version in the request line, such as `HTTP/1.1`, or `HTTP/2`.
    public let version: String
    /// The header fields in order, with their names as they were spelled. HTTP/2's `:authority` comes as `host`.
    public let headers: [(name: String, value: String)]
    /// The body, without any chunked framing.
    public internal(set) var body: Data = .init()
    /// The size of the body, even where the server discarded it.
    public internal(set) var bodyByteCount: Int = 0
    /// Which connection carried it, counting from 0.
    public let connection: Int
    /// That connection's handshake, or nil without TLS.
    public let handshake: TestHandshake?

    /// The target without its query.
    public var path: String { String(target.prefix { $0 != "?" }) }

    /// The body as UTF-8 text.
    public var text: String { String(decoding: body, as: UTF8.self) }

    /// The value of a header, in any case. Repeated fields are joined with commas (RFC 9110 §5.3).
    public func header(_ name: String) -> String? {
        let values: [String] = headers.filter { $0.name.lowercased() == name.lowercased() }.map(\.value)
        return values.isEmpty ? nil : values.joined(separator: ", ")
    }

    var keepsAlive: Bool { version == "HTTP/1.1" && header("Connection")?.lowercased().contains("close") != true }
}
