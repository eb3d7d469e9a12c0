import CPinlatchOpenSSL
import FoundationEssentials

extension ParsedCertificate {
    /// The embedded SCT list, still in its OCTET STRING (RFC 6962 §3.3); nil if there is none.
    package func timestampExtension() throws(OpenSSLError) -> Data? {
        let index: Int32 = X509_get_ext_by_NID(pointer, NID_ct_precert_scts, -1)
        guard index >= 0 else { return nil }
        guard X509_get_ext_by_NID(pointer, NID_ct_precert_scts, index) < 0 else {
            throw OpenSSLError("choose between the certificate's two SCT lists")
        }
        return Data(asn1: try require(X509_EXTENSION_get_data(X509_get_ext(pointer, index)), "read the SCT list"))
    }

    /// The TBSCertificate that logs signed: this one without its SCT list (RFC 6962 §3.2).
    package func precertificateBody() throws(OpenSSLError) -> Data {
        // Other threads share the original.
        let copy: OpaquePointer = try require(X509_dup(pointer), "copy a certificate")
        defer { X509_free(copy) }
        let index: Int32 = X509_get_ext_by_NID(copy, NID_ct_precert_scts, -1)
        X509_EXTENSION_free(try require(X509_delete_ext(copy, index), "take the SCT list out of a certificate"))
        return try encodeDER("a precertificate") { i2d_re_X509_tbs(copy, $0) }
    }
}
