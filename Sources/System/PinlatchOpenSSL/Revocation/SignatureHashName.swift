import CPinlatchOpenSSL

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
