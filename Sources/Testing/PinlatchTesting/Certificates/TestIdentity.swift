import FoundationEssentials

/// What a server or client shows: a certificate, its key, and the chain that it sends.
public struct TestIdentity: Sendable {
    /// The server's own certificate.
    public let certificate: X509Certificate
    /// The certificate's private key.
    public let key: TestKey
    /// The certificates exactly as they are sent, the server's own first. Add, drop or reorder the others freely.
    public var chain: [X509Certificate]
    /// The body of the TLS extension for SCTs, sent to clients that ask. It may be any bytes.
    public var sctList: Data?
    /// The OCSP response that is stapled for clients that ask. It may be any bytes.
    public var staple: Data?

    /// Puts an identity together from its parts.
    public init(certificate: X509Certificate, key: TestKey, intermediates: [X509Certificate] = []) {
        self.certificate = certificate
        self.key = key
        chain = [certificate] + intermediates
    }

    /// Makes a server's certificate that signs itself. The arguments are those of `TestAuthority.issue`.
    public static func selfSigned(
        for names: String..., key: TestKey? = nil, signature: TestSignature = .sha256,
        validity: TestValidity = .current, configure: (inout TestCertificateTemplate) -> Void = { _ in }
    ) throws(TestKitError) -> TestIdentity {
        let key: TestKey = try .given(key)
        let certificate: X509Certificate = try TestCertificateTemplate.leaf(names: names).certificate(
            for: key, issuer: nil, signature: signature, validity: validity, configure: configure)
        return TestIdentity(certificate: certificate, key: key)
    }

    /// The same certificate and key, sent with these certificates after it.
    public func sending(_ others: [X509Certificate]) -> TestIdentity {
        var identity: TestIdentity = self
        identity.chain = [certificate] + others
        return identity
    }

    /// The same identity, with an SCT from each of `logs` in the TLS extension.
    public func sendingSCTs(from logs: [TestLog]) throws(TestKitError) -> TestIdentity {
        var identity: TestIdentity = self
        identity.sctList = try TestKitError.wrapping { try TestLog.sctList(logs.map { try $0.sct(for: certificate) }) }
        return identity
    }

    /// The same identity, with this staple.
    public func stapling(_ response: Data?) -> TestIdentity {
        var identity: TestIdentity = self
        identity.staple = response
        return identity
    }

    /// What a client that asks is shown beside the chain, as `TrustEvaluator` takes it.
    public var evidence: HandshakeEvidence { HandshakeEvidence(sctList: sctList, ocspResponse: staple) }

    /// This identity as an issuer, to test that a leaf can't sign another.
    package var asAuthority: TestAuthority { TestAuthority(certificate: certificate, key: key, intermediates: chain) }

    /// `chain` as PEM text, as nginx and other servers take it.
    public var chainPEM: String { chain.map(\.pem).joined() }
}
