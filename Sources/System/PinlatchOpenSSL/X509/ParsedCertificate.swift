import CPinlatchOpenSSL
import FoundationEssentials
import PinlatchSupport

/// An `X509` object.
///
/// `@unchecked Sendable`: it is never changed after it is made, and OpenSSL locks its own caches.
package final class ParsedCertificate: @unchecked Sendable {
    package let pointer: OpaquePointer

    package init(der: Data) throws(OpenSSLError) {
        pointer = try decodeDER("the certificate", from: der, free: X509_free) { d2i_X509(nil, $0, $1) }
    }

    /// Takes a reference of its own to a certificate that OpenSSL holds.
    package init(retaining pointer: OpaquePointer) {
        X509_up_ref(pointer)
        self.pointer = pointer
    }

    deinit { X509_free(pointer) }

    package func der() throws(OpenSSLError) -> Data {
        try encodeDER("a certificate") { i2d_X509(pointer, $0) }
    }

    /// The certificate's own SubjectPublicKeyInfo, not a new encoding of its key.
    package func subjectPublicKeyInfo() throws(OpenSSLError) -> Data {
        try encodeDER("a public key") { i2d_X509_PUBKEY(X509_get_X509_PUBKEY(pointer), $0) }
    }

    /// The key as OpenSSL would encode it afresh, with its point uncompressed.
    package func usualPublicKeyInfo() throws(OpenSSLError) -> Data {
        let key: OpaquePointer = try require(X509_get0_pubkey(pointer).flatMap(EVP_PKEY_dup), "copy a public key")
        defer { EVP_PKEY_free(key) }
        if EVP_PKEY_get_base_id(key) == EVP_PKEY_EC {
            try check(
                EVP_PKEY_set_utf8_string_param(key, OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, "uncompressed"),
                "expand a point")
        }
        return try encodeDER("a public key") { i2d_PUBKEY(key, $0) }
    }

    package var subject: String { Self.text(of: X509_get_subject_name(pointer)) }
    package var issuer: String { Self.text(of: X509_get_issuer_name(pointer)) }
    package var notBefore: Date? { Date(asn1: X509_get0_notBefore(pointer)) }
    package var notAfter: Date? { Date(asn1: X509_get0_notAfter(pointer)) }

    static func text(of name: OpaquePointer?) -> String {
        guard let buffer = try? MemoryBuffer(),
            discardingErrors({ X509_NAME_print_ex(buffer.pointer, name, 0, pinlatch_name_flags()) }) >= 0
        else { return "(unreadable name)" }
        return buffer.text.printable
    }
}
