import FoundationEssentials

/// What a server sent beside its certificates. Certificate Transparency and `Stapling` need it; nothing else does.
public struct HandshakeEvidence: Hashable, Sendable {
    /// The body of the `signed_certificate_timestamp` extension (RFC 6962 §3.3).
    public var sctList: Data?
    /// The stapled OCSP response for the server's own certificate, in DER.
    public var ocspResponse: Data?

    /// Takes whichever of the two came.
    public init(sctList: Data? = nil, ocspResponse: Data? = nil) {
        self.sctList = sctList
        self.ocspResponse = ocspResponse
    }
}
