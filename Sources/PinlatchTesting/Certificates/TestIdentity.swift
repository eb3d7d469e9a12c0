/// What a server or client shows: a certificate, its key, and the chain that it sends.
public struct TestIdentity: Sendable {
    /// The server's own certificate.
    public let certificate: X509Certificate
    /// The certificate's private key.
    public let key: TestKey
    /// The certificates exactly as they are sent, the server's own first. Add, drop or reorder the others freely.
    public var chain: [X509Certificate]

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
        TestIdentity(certificate: certificate, key: key, intermediates: others)
    }

    /// This identity as an issuer, to test that a leaf can't sign another.
    public var asAuthority: TestAuthority { TestAuthority(certificate: certificate, key: key, intermediates: chain) }

    /// `chain` as PEM text, as nginx and other servers take it.
    public var chainPEM: String { chain.map(\.pem).joined() }
}
