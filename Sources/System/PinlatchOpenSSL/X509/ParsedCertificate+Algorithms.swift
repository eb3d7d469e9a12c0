import CPinlatchOpenSSL

/// The kind and size of a certificate's key.
package enum KeyKind: Equatable, CustomStringConvertible {
    case rsa(bits: Int)
    /// A named curve, by its NIST name where it has one.
    case ellipticCurve(String)
    case ed25519
    case other(String)

    package var description: String {
        switch self {
        case .rsa(let bits): "RSA \(bits)"
        case .ed25519: "Ed25519"
        case .ellipticCurve(let name), .other(let name): name
        }
    }

    init(of key: OpaquePointer?) {
        guard let key else {
            self = .other("an unreadable key")
            return
        }
        switch EVP_PKEY_get_base_id(key) {
        case EVP_PKEY_RSA, EVP_PKEY_RSA_PSS: self = .rsa(bits: Int(EVP_PKEY_get_bits(key)))
        case EVP_PKEY_ED25519: self = .ed25519
        case EVP_PKEY_EC: self = Self.curve(of: key).map(Self.ellipticCurve) ?? .other("a curve with no name")
        default: self = .other(EVP_PKEY_get0_type_name(key).map { String(cString: $0) } ?? "an unknown algorithm")
        }
    }

    private static func curve(of key: OpaquePointer) -> String? {
        var isExplicit: Int32 = 0
        var name = [CChar](repeating: 0, count: 80)
        guard EVP_PKEY_get_int_param(key, OSSL_PKEY_PARAM_EC_DECODED_FROM_EXPLICIT_PARAMS, &isExplicit) == 1,
            isExplicit == 0, EVP_PKEY_get_group_name(key, &name, name.count, nil) == 1
        else { return nil }
        let identifier: Int32 = OBJ_txt2nid(name)
        return (EC_curve_nid2nist(identifier) ?? OBJ_nid2sn(identifier)).map { String(cString: $0) }
    }
}

extension ParsedCertificate {
    package var keyKind: KeyKind { discardingErrors { KeyKind(of: X509_get0_pubkey(pointer)) } }

    /// The bits of security that OpenSSL credits its key with.
    package var keyStrength: Int { discardingErrors { Int(EVP_PKEY_get_security_bits(X509_get0_pubkey(pointer))) } }

    /// The same for the signature on it.
    package var signatureStrength: Int {
        var bits: Int32 = 0
        return discardingErrors { X509_get_signature_info(pointer, nil, nil, &bits, nil) } == 1 ? Int(bits) : 0
    }

    /// The length of an RSA key's public exponent; 0 for other keys.
    package var exponentBits: Int {
        discardingErrors { () -> Int in
            var exponent: OpaquePointer?
            defer { BN_free(exponent) }
            guard let key = X509_get0_pubkey(pointer), EVP_PKEY_get_bn_param(key, OSSL_PKEY_PARAM_RSA_E, &exponent) == 1
            else { return 0 }
            return Int(BN_num_bits(exponent))
        }
    }

    /// OpenSSL's name for the hash under the certificate's signature (`SHA256`), or for a scheme that has its own
    /// (`ED25519`).
    package var signatureHash: String {
        var hash: Int32 = NID_undef
        var scheme: Int32 = NID_undef
        guard discardingErrors({ X509_get_signature_info(pointer, &hash, &scheme, nil, nil) }) == 1,
            let name = OBJ_nid2sn(hash == NID_undef ? scheme : hash)
        else { return "an unknown algorithm" }
        return String(cString: name)
    }
}

extension KeyKind {
    /// A modulus of an odd size is a sign of a faulty key generator (Baseline Requirements §6.1.5).
    package var isAllowed: Bool {
        switch self {
        case .rsa(let bits): bits >= 2048 && bits.isMultiple(of: 8)
        case .ed25519, .ellipticCurve("P-256"), .ellipticCurve("P-384"), .ellipticCurve("P-521"): true
        default: false
        }
    }
}
