import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// What a log promised to publish: the `entry_type` and `signed_entry` of RFC 6962 §3.2.
package struct LogEntry {
    let encoding: Data

    /// For the SCTs that travel beside a certificate.
    package init(certificate: X509Certificate) throws(MalformedBytes) {
        encoding = try Data([0, 0]) + Self.vector(certificate.der)
    }

    /// For the SCTs inside a certificate. The issuer's key binds them to one CA.
    init(precertificateOf leaf: ParsedCertificate, issuer: ParsedCertificate) throws {
        encoding = try Data([0, 1]) + issuer.subjectPublicKeyInfo().sha256() + Self.vector(leaf.precertificateBody())
    }

    private static func vector(_ der: Data) throws(MalformedBytes) -> Data {
        guard der.count < 1 << 24 else { throw MalformedBytes("the certificate is too large for a log") }
        return Data(bigEndian: UInt64(der.count), width: 3) + der
    }
}
