import PinlatchOpenSSL

/// The TLS connection that a response came over.
public struct TLSDetails: Sendable {
    /// The version that was negotiated.
    public let version: TLSProtocolVersion
    /// The suite's IANA name, such as `TLS_AES_128_GCM_SHA256`.
    public let cipherSuite: String
    /// The path that passed the policy.
    public let chain: ValidatedChain

    var hasForwardSecrecy: Bool { !cipherSuite.hasPrefix("TLS_RSA_") }

    init(of connection: ClientConnection, chain: ValidatedChain) {
        version = TLSProtocolVersion(wireValue: connection.version)
        cipherSuite = connection.suite
        self.chain = chain
    }
}
