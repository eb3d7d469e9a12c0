import CPinlatchOpenSSL
import FoundationEssentials
import PinlatchSupport

/// A certificate being put together. It judges nothing, since tests need bad certificates too.
package final class CertificateDraft {
    let pointer: OpaquePointer
    /// Nil for a certificate that signs itself.
    let issuer: ParsedCertificate?

    package init(key: AsymmetricKey, issuer: ParsedCertificate?) throws(OpenSSLError) {
        pointer = try require(X509_new(), "allocate a certificate")
        self.issuer = issuer
        try check(X509_set_version(pointer, Int(X509_VERSION_3)), "set the version")
        try check(X509_set_pubkey(pointer, key.pointer), "set the public key")
    }

    deinit { X509_free(pointer) }

    /// `magnitude` is big-endian.
    package func setSerialNumber(_ magnitude: Data) throws(OpenSSLError) {
        guard magnitude.count <= 1024 else { throw OpenSSLError("set a serial number of over 1024 bytes") }
        let number: OpaquePointer = try require(
            BN_bin2bn([UInt8](magnitude), Int32(magnitude.count), nil), "read the serial number")
        defer { BN_free(number) }
        _ = try require(BN_to_ASN1_INTEGER(number, X509_get_serialNumber(pointer)), "set the serial number")
    }

    package func setValidity(from start: Date, to end: Date) throws(OpenSSLError) {
        for (date, field) in [(start, X509_getm_notBefore(pointer)), (end, X509_getm_notAfter(pointer))] {
            _ = try require(ASN1_TIME_set(field, IssuedParts.seconds(of: date)), "set a date")
        }
    }

    package func addToSubject(_ attribute: String, _ value: String) throws(OpenSSLError) {
        // Naming the string type skips OpenSSL's length limits, which a long host name would pass.
        let type: Int32 = attribute == "C" ? V_ASN1_PRINTABLESTRING : V_ASN1_UTF8STRING
        try check(
            X509_NAME_add_entry_by_txt(
                X509_get_subject_name(pointer), attribute, type, value, Int32(clamping: value.utf8.count), -1, 0),
            "add \(attribute.printable) to the subject")
    }

    package func copySubject(of other: ParsedCertificate) throws(OpenSSLError) {
        try check(X509_set_subject_name(pointer, X509_get_subject_name(other.pointer)), "copy the subject")
    }

    package func copySerialNumber(of other: ParsedCertificate) throws(OpenSSLError) {
        try check(X509_set_serialNumber(pointer, X509_get_serialNumber(other.pointer)), "copy the serial number")
    }

    /// The signed certificate's DER. `digest` is ignored for a key that does its own hashing.
    package func signed(by key: AsymmetricKey, digest: String, usesPSS: Bool) throws(OpenSSLError) -> Data {
        try check(X509_set_issuer_name(pointer, X509_get_subject_name(issuer?.pointer ?? pointer)), "set the issuer")
        let context: OpaquePointer = try require(EVP_MD_CTX_new(), "allocate a signer")
        defer { EVP_MD_CTX_free(context) }
        try key.startSigning(in: context, digest: digest, usesPSS: usesPSS)
        try check(X509_sign_ctx(pointer, context), "sign with \(digest) and the issuer's key")
        return try encodeDER("a certificate") { i2d_X509(pointer, $0) }
    }
}
