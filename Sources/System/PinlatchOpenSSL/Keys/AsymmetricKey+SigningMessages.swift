import CPinlatchOpenSSL
import FoundationEssentials

extension AsymmetricKey {
    /// Signs `message`. `digest` is ignored for a key that does its own hashing.
    package func issuedSignature(of message: Data, digest: String, usesPSS: Bool) throws(OpenSSLError) -> Data {
        let context: OpaquePointer = try require(EVP_MD_CTX_new(), "allocate a signer")
        defer { EVP_MD_CTX_free(context) }
        try startSigning(in: context, digest: digest, usesPSS: usesPSS)
        var count = Int(max(0, EVP_PKEY_get_size(pointer)))
        var signature = [UInt8](repeating: 0, count: count)
        try check(EVP_DigestSign(context, &signature, &count, [UInt8](message), message.count), "sign")
        return Data(signature.prefix(count))
    }

    /// The AlgorithmIdentifier that names such a signature.
    package func signatureAlgorithm(digest: String, usesPSS: Bool) throws(OpenSSLError) -> Data {
        let context: OpaquePointer = try require(EVP_MD_CTX_new(), "allocate a signer")
        defer { EVP_MD_CTX_free(context) }
        try startSigning(in: context, digest: digest, usesPSS: usesPSS)
        var identifier = [UInt8](repeating: 0, count: 256)
        let count: Int = pinlatch_issued_algorithm(context, &identifier, 256)
        try check(count, "name a signature by this key with \(digest)")
        return Data(identifier.prefix(count))
    }

    package func startSigning(in context: OpaquePointer, digest: String, usesPSS: Bool) throws(OpenSSLError) {
        let action: String = "sign with \(digest) and the issuer's key"
        var options: OpaquePointer?
        let hash: OpaquePointer? = hasBuiltInDigest ? nil : try require(EVP_get_digestbyname(digest), action)
        try check(EVP_DigestSignInit(context, &options, hash, nil, pointer), action)
        if usesPSS {
            try check(EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING), "use PSS without an RSA issuer")
            try check(EVP_PKEY_CTX_set_rsa_pss_saltlen(options, RSA_PSS_SALTLEN_DIGEST), action)
        }
    }
}
