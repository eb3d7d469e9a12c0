import CPinlatchOpenSSL
import FoundationEssentials

/// An extension of a CRL, of an OCSP response, or of an entry in either.
package struct ExtensionField: Sendable {
    /// The identifier, in dotted form.
    package let oid: String
    /// OpenSSL's name for it, or the identifier if it has none.
    package let name: String
    package let isCritical: Bool
    /// The contents of its OCTET STRING.
    package let value: Data

    package static func list(count: Int32, at item: (Int32) -> OpaquePointer?) -> [ExtensionField] {
        (0..<max(0, count)).compactMap(item).map { field in
            ExtensionField(
                oid: text(of: X509_EXTENSION_get_object(field), isDotted: true),
                name: text(of: X509_EXTENSION_get_object(field), isDotted: false),
                isCritical: X509_EXTENSION_get_critical(field) != 0,
                value: X509_EXTENSION_get_data(field).map { Data(asn1: $0) } ?? Data())
        }
    }

    private static func text(of object: OpaquePointer?, isDotted: Bool) -> String {
        var text = [CChar](repeating: 0, count: 128)
        _ = discardingErrors { OBJ_obj2txt(&text, Int32(text.count), object, isDotted ? 1 : 0) }
        return String(decoding: text.prefix { $0 != 0 }.map(UInt8.init(bitPattern:)), as: UTF8.self)
    }
}

/// When and why a certificate was revoked.
package struct RevocationRecord: Sendable {
    package let date: Date?
    /// A CRLReason (RFC 5280 §5.3.1), or a negative number if none is given.
    let code: Int

    package var reason: String? { code < 0 ? nil : String(cString: OCSP_crl_reason_str(code)) }
    /// A hold is the one revocation that its issuer may lift.
    package var isHold: Bool { code == CRL_REASON_CERTIFICATE_HOLD }
}

/// Names the hash of a signature algorithm as `ParsedCertificate.signatureHash` does. OpenSSL has a call for this only
/// where a certificate was signed.
func signatureHashName(of algorithm: UnsafePointer<X509_ALGOR>?) -> String {
    let unknown: String = "an unknown algorithm"
    var hash: Int32 = NID_undef
    var scheme: Int32 = NID_undef
    guard let algorithm, OBJ_find_sigid_algs(OBJ_obj2nid(algorithm.pointee.algorithm), &hash, &scheme) == 1 else {
        return unknown
    }
    if scheme == NID_rsassaPss {
        guard let parameters = discardingErrors({ pinlatch_PSS_parameters_of(algorithm) }) else { return unknown }
        defer { RSA_PSS_PARAMS_free(parameters) }
        // RFC 4055 §3.1: a hash that is left out is SHA-1.
        hash = parameters.pointee.hashAlgorithm.map { OBJ_obj2nid($0.pointee.algorithm) } ?? NID_sha1
    }
    return OBJ_nid2sn(hash == NID_undef ? scheme : hash).map { String(cString: $0) } ?? unknown
}
