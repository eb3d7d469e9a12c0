import FoundationEssentials

/// Something that a rogue proxy saw.
public struct InterceptionEvent: Hashable, Sendable {
    /// What happened.
    public struct Kind: Hashable, Sendable, CustomStringConvertible {
        /// The kind's name.
        public let description: String

        /// The client completed a handshake with the forged certificate.
        public static let intercepted: Self = .init(description: "intercepted")
        /// The handshake failed, as it does when the client refuses the forgery. The data is the reason.
        public static let refused: Self = .init(description: "refused")
        /// The data is plaintext from the client: any part of one or more requests.
        public static let request: Self = .init(description: "request")
        /// The data is plaintext from the server.
        public static let response: Self = .init(description: "response")
        /// The real server could not be reached or verified, and the client got a 502. The data is the reason.
        public static let upstreamFailed: Self = .init(description: "upstream-failed")
    }

    /// What happened.
    public let kind: Kind
    /// Which connection it happened on, counting from 0.
    public let connection: Int
    /// The host that the client asked for.
    public let host: String
    /// The port that the client asked for.
    public let port: Int
    /// The plaintext or the reason, as `kind` says.
    public let data: Data

    /// The data as UTF-8 text. A stranger wrote it, so escape it before it goes to a terminal.
    public var text: String { String(decoding: data, as: UTF8.self) }
}
