import FoundationEssentials
import PinlatchTestOpenSSL

/// The fields of a CRL that is about to be signed. Nothing checks that they make sense.
public struct TestRevocationListTemplate: Sendable {
    /// One revoked certificate.
    public struct Entry: Sendable {
        /// The certificate whose serial number is listed.
        public var certificate: X509Certificate
        /// When it was revoked.
        public var date: Date
        /// A CRLReason (RFC 5280 §5.3.1), such as 1 for a compromised key, or nil to give none.
        public var reason: UInt8?
        /// Further extensions of the entry, written as in `TestCertificateTemplate`.
        public var extensions: [String: String] = [:]

        /// Makes an entry.
        public init(_ certificate: X509Certificate, date: Date, reason: UInt8? = nil) {
            self.certificate = certificate
            self.date = date
            self.reason = reason
        }
    }

    /// The revoked certificates.
    public var entries: [Entry]
    /// The list's extensions, written as in `TestCertificateTemplate`: `"deltaCRL": "critical,DER:020101"`.
    public var extensions: [String: String] = ["authorityKeyIdentifier": "keyid,issuer", "crlNumber": "DER:020101"]
    /// The key that signs. Any but the authority's makes a forgery.
    public var key: TestKey
    /// How it signs.
    public var signature: TestSignature = .sha256

    /// RFC 5280 §5.1.
    func encoded(issuer: X509Certificate, thisUpdate: Date, nextUpdate: Date?) throws -> Data {
        let revoked: [Data] = try entries.map { entry in
            var extensions: [String: String] = entry.extensions
            if let reason = entry.reason { extensions["CRLReason"] = DER.notation(DER.enumerated(reason)) }
            return try DER.sequence([
                CertificateFields(entry.certificate.der).serialNumber, IssuedParts.time(entry.date, generalized: false),
                DER.extensions(extensions, issuer: issuer),
            ])
        }
        let body: Data = try DER.sequence([
            DER.element(0x02, Data([1])), signature.algorithm(for: key), CertificateFields(issuer.der).subject,
            IssuedParts.time(thisUpdate, generalized: false),
            nextUpdate.map { try IssuedParts.time($0, generalized: false) },
            revoked.isEmpty ? nil : DER.sequence(revoked),
            DER.extensions(extensions, issuer: issuer).map { DER.explicit(0, $0) },
        ])
        return DER.sequence(try signature.fields(signing: body, with: key))
    }
}
