/// A TLS handshake that a test server completed.
public struct TestHandshake: Hashable, Sendable {
    /// The name that the client sent by SNI, if any.
    public let serverName: String?
    /// The version that was agreed.
    public let version: TLSProtocolVersion
    /// The suite that was agreed, by OpenSSL's name.
    public let cipherSuite: String
    /// Whether an earlier session was resumed, in which case no certificate was sent.
    public let isResumed: Bool
    /// The certificates that the client sent, its own first. Empty if it sent none.
    public let clientChain: [X509Certificate]
}

/// How a client answered a request to renegotiate.
package struct RenegotiationOutcome: Hashable, Sendable, CustomStringConvertible {
    /// The outcome's name.
    package let description: String

    /// The client completed a second handshake.
    package static let accepted: Self = .init(description: "accepted")
    /// The client sent the no_renegotiation alert.
    package static let declined: Self = .init(description: "declined")
    /// The connection ended or broke in some other way.
    package static let failed: Self = .init(description: "failed")
    /// The connection has no renegotiation, being TLS 1.3 or plain. The reply was sent as usual.
    package static let unavailable: Self = .init(description: "unavailable")
}
