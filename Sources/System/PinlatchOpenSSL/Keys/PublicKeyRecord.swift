import CPinlatchOpenSSL
import FoundationEssentials

/// A public key as a certificate would carry it, taken from one of the things that hold one.
package struct PublicKeyRecord {
    package let subjectPublicKeyInfo: Data
    package let kind: KeyKind
    package private(set) var subject: String?

    package init(_ certificate: ParsedCertificate) throws(OpenSSLError) {
        subjectPublicKeyInfo = try certificate.subjectPublicKeyInfo()
        kind = certificate.keyKind
        subject = certificate.subject
    }

    package init(_ key: AsymmetricKey) throws(OpenSSLError) {
        subjectPublicKeyInfo = try key.subjectPublicKeyInfo()
        kind = withExtendedLifetime(key) { discardingErrors { KeyKind(of: key.pointer) } }
    }

    /// Reads a certificate that may have OpenSSL's trust settings after it.
    package init(certificate der: Data) throws(OpenSSLError) {
        let read: OpaquePointer = try decodeDER("the certificate", from: der, free: X509_free) {
            d2i_X509_AUX(nil, $0, $1)
        }
        defer { X509_free(read) }
        try self.init(ParsedCertificate(retaining: read))
    }

    /// Reads a PKCS #10 request. Its signature is checked, since a damaged key would give a pin that nothing matches.
    package init(request der: Data) throws(OpenSSLError) {
        let request: OpaquePointer = try decodeDER("the request", from: der, free: X509_REQ_free) {
            d2i_X509_REQ(nil, $0, $1)
        }
        defer { X509_REQ_free(request) }
        let key: OpaquePointer = try require(X509_REQ_get0_pubkey(request), "read the request's key")
        try check(X509_REQ_verify(request, key), "verify the request's signature")
        subjectPublicKeyInfo = try encodeDER("a public key") { i2d_X509_PUBKEY(X509_REQ_get_X509_PUBKEY(request), $0) }
        kind = discardingErrors { KeyKind(of: key) }
        subject = ParsedCertificate.text(of: X509_REQ_get_subject_name(request))
    }

    /// Reads an RSAPublicKey (RFC 8017 §A.1.1). The key is checked, since Diffie-Hellman parameters have the same shape.
    package init(rsaPublicKey der: Data) throws(OpenSSLError) {
        let key = AsymmetricKey(
            owning: try decodeDER("the public key", from: der, free: EVP_PKEY_free) {
                d2i_PublicKey(EVP_PKEY_RSA, nil, $0, $1)
            })
        let context: OpaquePointer = try require(EVP_PKEY_CTX_new_from_pkey(nil, key.pointer, nil), "check the key")
        defer { EVP_PKEY_CTX_free(context) }
        try check(EVP_PKEY_public_check(context), "use the numbers as an RSA key")
        try self.init(key)
    }
}
