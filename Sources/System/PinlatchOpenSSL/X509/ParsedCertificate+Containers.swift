import CPinlatchOpenSSL
import FoundationEssentials

extension ParsedCertificate {
    /// The certificates of a PKCS #7 file, or nil if it is none. Its signatures, if it has any, mean nothing here.
    package static func all(inPKCS7 der: Data) -> [ParsedCertificate]? {
        guard let archive = try? decodeDER("PKCS #7", from: der, free: PKCS7_free, with: { d2i_PKCS7(nil, $0, $1) })
        else { return nil }
        defer { PKCS7_free(archive) }
        return CertificateStack.contents(of: pinlatch_pkcs7_certificates(archive))
    }

    /// Reads OpenSSL's `TRUSTED CERTIFICATE`: a certificate, and then the uses for which it is trusted or rejected.
    package static func withTrust(der: Data, forClients: Bool) throws(OpenSSLError)
        -> (certificate: ParsedCertificate, isRejected: Bool)
    {
        let pointer: OpaquePointer = try decodeDER("the certificate", from: der, free: X509_free) {
            d2i_X509_AUX(nil, $0, $1)
        }
        defer { X509_free(pointer) }
        let use: Int32 = forClients ? X509_TRUST_SSL_CLIENT : X509_TRUST_SSL_SERVER
        let isRejected: Bool = discardingErrors { X509_check_trust(pointer, use, 0) } == X509_TRUST_REJECTED
        return (ParsedCertificate(retaining: pointer), isRejected)
    }

    /// Version 1 has no extensions, so it can neither be a CA nor name a host.
    package var isVersion1: Bool { X509_get_version(pointer) == 0 }
}
