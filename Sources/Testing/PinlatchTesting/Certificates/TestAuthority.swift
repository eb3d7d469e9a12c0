/// A certificate authority for tests.
///
///     let authority = try TestAuthority()
///     let server = try TestServer(identity: authority.issue(for: "api.example.com"))
///
/// Wherever a key is optional, the default is a new P-256 key. A closure may change any other field.
public struct TestAuthority: Sendable {
    /// The authority's own certificate.
    public let certificate: X509Certificate
    /// The key that it signs with.
    public let key: TestKey
    /// What a server sends after a leaf of this authority: the intermediates from this one up, without the root.
    public var intermediates: [X509Certificate]

    /// Makes a self-signed root.
    public init(
        name: String? = nil, key: TestKey? = nil, signature: TestSignature = .sha256,
        validity: TestValidity = .longLived, configure: (inout TestCertificateTemplate) -> Void = { _ in }
    ) throws(TestKitError) {
        let key: TestKey = try .given(key)
        let certificate: X509Certificate = try TestCertificateTemplate.authority(name: name).certificate(
            for: key, issuer: nil, signature: signature, validity: validity, configure: configure)
        self.init(certificate: certificate, key: key)
    }

    /// Signs with an existing certificate and key, whether or not the certificate is a CA's.
    public init(certificate: X509Certificate, key: TestKey, intermediates: [X509Certificate] = []) {
        self.certificate = certificate
        self.key = key
        self.intermediates = intermediates
    }

    /// Makes an authority below this one.
    public func intermediate(
        name: String? = nil, key: TestKey? = nil, signature: TestSignature = .sha256,
        validity: TestValidity = .longLived, configure: (inout TestCertificateTemplate) -> Void = { _ in }
    ) throws(TestKitError) -> TestAuthority {
        let key: TestKey = try .given(key)
        let issued: X509Certificate = try TestCertificateTemplate.authority(name: name).certificate(
            for: key, issuer: self, signature: signature, validity: validity, configure: configure)
        return TestAuthority(certificate: issued, key: key, intermediates: [issued] + intermediates)
    }

    /// Certifies the subject and key of `other`, so that its leaves have a second path, through this authority.
    public func crossSign(
        _ other: TestAuthority, signature: TestSignature = .sha256, validity: TestValidity = .longLived,
        configure: (inout TestCertificateTemplate) -> Void = { _ in }
    ) throws(TestKitError) -> TestAuthority {
        var template: TestCertificateTemplate = .authority(name: nil)
        template.subject = []
        let issued: X509Certificate = try template.certificate(
            for: other.key, issuer: self, signature: signature, validity: validity, subjectOf: other.certificate,
            configure: configure)
        return TestAuthority(certificate: issued, key: other.key, intermediates: [issued] + intermediates)
    }

    /// Issues a server's certificate for DNS names and IP addresses. The first is also the common name.
    ///
    /// An SCT from each of `logs` is embedded in it.
    public func issue(
        for names: String..., key: TestKey? = nil, signature: TestSignature = .sha256,
        validity: TestValidity = .current, loggedIn logs: [TestLog] = [],
        configure: (inout TestCertificateTemplate) -> Void = { _ in }
    ) throws(TestKitError) -> TestIdentity {
        let key: TestKey = try .given(key)
        var template: TestCertificateTemplate = .leaf(names: names)
        template.logs = logs
        let leaf: X509Certificate = try template.certificate(
            for: key, issuer: self, signature: signature, validity: validity, configure: configure)
        return TestIdentity(certificate: leaf, key: key, intermediates: intermediates)
    }

    /// Issues a client's certificate, for mutual TLS, with `name` as its common name.
    public func issueClient(
        named name: String = "Pinlatch test client", key: TestKey? = nil, signature: TestSignature = .sha256,
        validity: TestValidity = .current, configure: (inout TestCertificateTemplate) -> Void = { _ in }
    ) throws(TestKitError) -> TestIdentity {
        try issue(key: key, signature: signature, validity: validity) {
            $0.subject = [("CN", name)]
            $0.extensions["extendedKeyUsage"] = "clientAuth"
            configure(&$0)
        }
    }
}

extension TestKey {
    static func given(_ key: TestKey?) throws(TestKitError) -> TestKey {
        if let key { key } else { try TestKey() }
    }
}
