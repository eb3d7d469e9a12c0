import CPinlatchOpenSSL

extension AsymmetricKey {
    package enum Algorithm: Hashable, Sendable {
        case rsa(bits: Int)
        case rsaPSS(bits: Int)
        case dsa(bits: Int)
        case ellipticCurve(String)
        case ed25519
        case ed448
        case x25519
    }

    package static func generate(_ algorithm: Algorithm) throws(OpenSSLError) -> AsymmetricKey {
        switch algorithm {
        case .rsa(let bits): return try generate("RSA", options: ["rsa_keygen_bits": try size(bits)])
        case .rsaPSS(let bits): return try generate("RSA-PSS", options: ["rsa_keygen_bits": try size(bits)])
        case .ellipticCurve(let name): return try generate("EC", options: ["ec_paramgen_curve": name])
        case .ed25519: return try generate("ED25519")
        case .ed448: return try generate("ED448")
        case .x25519: return try generate("X25519")
        case .dsa(let bits):
            let parameters: AsymmetricKey = try generate(
                "DSA", options: ["dsa_paramgen_bits": try size(bits)], start: EVP_PKEY_paramgen_init)
            defer { withExtendedLifetime(parameters) {} }
            return try generate("DSA", in: EVP_PKEY_CTX_new_from_pkey(nil, parameters.pointer, nil))
        }
    }

    /// The bounds are OpenSSL's own for using an RSA key. It would spend hours making a larger one.
    private static func size(_ bits: Int) throws(OpenSSLError) -> String {
        guard (512...16_384).contains(bits) else {
            throw OpenSSLError("make a key of \(bits) bits; choose a size from 512 to 16384")
        }
        return String(bits)
    }

    private static func generate(
        _ name: String, in given: OpaquePointer? = nil, options: [String: String] = [:],
        start: (OpaquePointer?) -> Int32 = EVP_PKEY_keygen_init
    ) throws(OpenSSLError) -> AsymmetricKey {
        let action: String = "make a key of type \(name)"
        let context: OpaquePointer = try require(given ?? EVP_PKEY_CTX_new_from_name(nil, name, nil), action)
        defer { EVP_PKEY_CTX_free(context) }
        try check(start(context), action)
        for (option, value) in options { try check(EVP_PKEY_CTX_ctrl_str(context, option, value), action) }
        var key: OpaquePointer?
        try check(EVP_PKEY_generate(context, &key), action)
        return AsymmetricKey(owning: try require(key, action))
    }
}
