import CPinlatchOpenSSL
import FoundationEssentials

/// The algorithms with which a TPM's key protects a credential (TPM 2.0 Part 1, "Credential Protection").
package struct CredentialSuite: Sendable {
    package let digestSize: Int
    package let cipherKeySize: Int
    private let hash: String

    package static let sha256AES128: Self = .init(digestSize: 32, cipherKeySize: 16, hash: "SHA256")
    package static let sha384AES256: Self = .init(digestSize: 48, cipherKeySize: 32, hash: "SHA384")

    /// KDFa. OpenSSL adds the zero that ends the label.
    package func key(from seed: WipedBytes, label: String, context: Data, count: Int) throws(OpenSSLError)
        -> WipedBytes
    {
        try derive(from: seed, label: label, info: context, count: count)
    }

    /// KDFe, to a digest's length.
    package func seed(fromAgreed secret: WipedBytes, info: Data) throws(OpenSSLError) -> WipedBytes {
        try derive(from: secret, label: nil, info: info, count: digestSize)
    }

    /// RSA-OAEP.
    package func encrypt(_ seed: WipedBytes, to key: AsymmetricKey, label: Data) throws(OpenSSLError) -> Data {
        defer { withExtendedLifetime((seed, key)) {} }
        let action: String = "encrypt to an RSA key"
        let context: OpaquePointer = try require(EVP_PKEY_CTX_new_from_pkey(nil, key.pointer, nil), action)
        defer { EVP_PKEY_CTX_free(context) }
        try check(pinlatch_oaep_init(context, hash, [UInt8](label), label.count), action)
        var count: Int = max(0, Int(EVP_PKEY_get_size(key.pointer)))
        var output = [UInt8](repeating: 0, count: count)
        try check(EVP_PKEY_encrypt(context, &output, &count, seed.pointer, seed.count), action)
        return Data(output.prefix(count))
    }

    /// AES-CFB with an IV of zeros, so a key is for one message.
    package func encrypt(_ text: WipedBytes, under key: WipedBytes) throws(OpenSSLError) -> Data {
        defer { withExtendedLifetime((text, key)) {} }
        let action: String = "encrypt with AES-CFB"
        guard key.count == cipherKeySize, let length = Int32(exactly: text.count) else { throw OpenSSLError(action) }
        let context: OpaquePointer = try require(EVP_CIPHER_CTX_new(), action)
        defer { EVP_CIPHER_CTX_free(context) }
        let cipher: OpaquePointer? = cipherKeySize == 16 ? EVP_aes_128_cfb128() : EVP_aes_256_cfb128()
        try check(EVP_EncryptInit_ex(context, cipher, nil, key.pointer, [UInt8](repeating: 0, count: 16)), action)
        var output = [UInt8](repeating: 0, count: text.count)
        var count: Int32 = 0
        try check(EVP_EncryptUpdate(context, &output, &count, text.pointer, length), action)
        guard count == length else { throw OpenSSLError(action) }
        return Data(output)
    }

    package func hmac(of message: Data, under key: WipedBytes) throws(OpenSSLError) -> Data {
        try key.hmac(of: message, hash: hash, size: digestSize)
    }

    private func derive(from key: WipedBytes, label: String?, info: Data, count: Int) throws(OpenSSLError)
        -> WipedBytes
    {
        defer { withExtendedLifetime(key) {} }
        return try WipedBytes(count: count) { output throws(OpenSSLError) in
            try check(
                pinlatch_nist_kdf(hash, key.pointer, key.count, label, [UInt8](info), info.count, output.bytes, count),
                "derive a key")
        }
    }
}
