import PinlatchOpenSSL

/// What a server chose when it was offered one version of TLS.
public struct ServerOffer: Hashable, Sendable {
    /// The version.
    public let version: TLSProtocolVersion
    /// The suite's IANA name.
    public let cipherSuite: String
    /// Whether the server chose HTTP/2 by ALPN.
    public let speaksHTTP2: Bool

    /// False if the server took nothing but RSA key exchange.
    public var isForwardSecret: Bool { !cipherSuite.hasPrefix("TLS_RSA_") }

    init(_ connection: ClientConnection) {
        version = TLSProtocolVersion(wireValue: connection.version)
        (cipherSuite, speaksHTTP2) = (connection.chosenSuite, connection.isHTTP2)
    }
}
