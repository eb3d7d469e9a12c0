import FoundationEssentials
import PinlatchTestOpenSSL

/// The fields of an OCSP response that is about to be signed (RFC 6960 §4.2.1). Nothing checks that they make sense.
public struct TestStapleTemplate: Sendable {
    /// What is said of one certificate.
    public struct Answer: Sendable {
        /// The certificate whose serial number is named.
        public var certificate: X509Certificate
        /// The issuer whose name and key are hashed.
        public var issuer: X509Certificate
        /// The hash for those, by OpenSSL's name.
        public var digest: String = "SHA1"
        /// The certificate's status.
        public var status: TestCertificateStatus
        /// When the status was known to be right.
        public var thisUpdate: Date
        /// When the answer runs out, or nil to leave that unsaid.
        public var nextUpdate: Date?
        /// The answer's extensions, written as in `TestCertificateTemplate`: `"1.2.3.4": "critical,DER:0500"`.
        public var extensions: [String: String] = [:]
    }

    /// The answers. There is one to begin with; copy it to make more.
    public var answers: [Answer]
    /// The response's own extensions.
    public var extensions: [String: String] = [:]
    /// When it was signed.
    public var producedAt: Date
    /// The certificate that is named as the responder.
    public var responder: X509Certificate
    /// Whether the responder is named by its key's hash, or else by its subject.
    public var namesResponderByKey: Bool = true
    /// The certificates that are sent along.
    public var certificates: [X509Certificate]
    /// The key that signs. Any but the responder's makes a forgery.
    public var key: TestKey
    /// How it signs.
    public var signature: TestSignature = .sha256
    /// The OCSPResponseStatus. With any but 0, such as 3 for `tryLater`, the response holds nothing else.
    public var responseStatus: UInt8 = 0

    func encoded() throws -> Data {
        guard responseStatus == 0 else { return DER.sequence([DER.enumerated(responseStatus)]) }
        let named = try CertificateFields(responder.der)
        let body: Data = try DER.sequence([
            namesResponderByKey
                ? DER.explicit(2, DER.octets(IssuedParts.hash(of: named.keyBits, digest: "SHA1")))
                : DER.explicit(1, named.subject),
            IssuedParts.time(producedAt, generalized: true), DER.sequence(answers.map { try $0.encoded() }),
            DER.extensions(extensions, issuer: responder).map { DER.explicit(1, $0) },
        ])
        let sent: [Data] = certificates.isEmpty ? [] : [DER.explicit(0, DER.sequence(certificates.map(\.der)))]
        let fields: [Data] = try signature.fields(signing: body, with: key) + sent
        let typed: Data = try DER.sequence([
            IssuedParts.objectIdentifier("basicOCSPResponse"), DER.octets(DER.sequence(fields)),
        ])
        return DER.sequence([DER.enumerated(0), DER.explicit(0, typed)])
    }
}

extension TestStapleTemplate.Answer {
    fileprivate func encoded() throws -> Data {
        let above = try CertificateFields(issuer.der)
        let identifier: Data = try DER.sequence([
            DER.sequence([IssuedParts.objectIdentifier(digest), DER.element(0x05, Data())]),
            DER.octets(IssuedParts.hash(of: above.subject, digest: digest)),
            DER.octets(IssuedParts.hash(of: above.keyBits, digest: digest)),
            CertificateFields(certificate.der).serialNumber,
        ])
        return try DER.sequence([
            identifier, status.encoded(thisUpdate: thisUpdate), IssuedParts.time(thisUpdate, generalized: true),
            nextUpdate.map { DER.explicit(0, try IssuedParts.time($0, generalized: true)) },
            DER.extensions(extensions, issuer: issuer).map { DER.explicit(1, $0) },
        ])
    }
}
