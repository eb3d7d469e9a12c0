import CPinlatchOpenSSL
import FoundationEssentials
import PinlatchSupport

extension CertificateDraft {
    /// Adds an extension in the notation of x509v3_config(5).
    package func addExtension(_ name: String, _ value: String) throws(OpenSSLError) {
        let made: OpaquePointer = try IssuedParts.newExtension(
            name, value, issuer: issuer?.pointer ?? pointer, subject: pointer)
        defer { X509_EXTENSION_free(made) }
        try check(X509_add_ext(pointer, made, -1), "add the extension \(name.printable)")
    }

    /// Adds each name as an IP address if it reads as one, and otherwise as a DNS name, byte for byte.
    package func addAlternativeNames(_ names: [String], isCritical: Bool) throws(OpenSSLError) {
        let action: String = "add the alternative names"
        let list: OpaquePointer = try require(GENERAL_NAMES_new(), action)
        defer { GENERAL_NAMES_free(list) }
        for name in names {
            let entry: UnsafeMutablePointer<GENERAL_NAME> = try require(GENERAL_NAME_new(), action)
            guard pinlatch_push_general_name(list, entry) > 0 else {
                GENERAL_NAME_free(entry)
                throw OpenSSLError(action)
            }
            let mayBeAddress: Bool = name.allSatisfy { $0.isHexDigit || $0 == "." || $0 == ":" }
            if mayBeAddress, let address = discardingErrors({ a2i_IPADDRESS(name) }) {
                GENERAL_NAME_set0_value(entry, GEN_IPADD, address)
            } else {
                let text: UnsafeMutablePointer<ASN1_STRING> = try require(ASN1_IA5STRING_new(), action)
                GENERAL_NAME_set0_value(entry, GEN_DNS, text)
                try check(ASN1_STRING_set(text, name, Int32(clamping: name.utf8.count)), action)
            }
        }
        try check(
            X509_add1_ext_i2d(pointer, NID_subject_alt_name, UnsafeMutableRawPointer(list), isCritical ? 1 : 0, 0),
            action)
    }

    /// Does nothing if `other` has no alternative names.
    package func copyAlternativeNames(of other: ParsedCertificate) throws(OpenSSLError) {
        let index: Int32 = X509_get_ext_by_NID(other.pointer, NID_subject_alt_name, -1)
        guard index >= 0 else { return }
        try check(X509_add_ext(pointer, X509_get_ext(other.pointer, index), -1), "copy the alternative names")
    }
}
