import CPinlatchOpenSSL
import FoundationEssentials

/// An `EVP_PKEY` object: a public key, with or without its private half.
///
/// `@unchecked Sendable`: it is never changed after it is made, and OpenSSL locks its own caches.
package final class AsymmetricKey: @unchecked Sendable {
    package let pointer: OpaquePointer

    package init(owning pointer: OpaquePointer) {
        self.pointer = pointer
    }

    /// Reads an unencrypted private key, in PKCS #8 or its algorithm's own form.
    package init(privateKeyDER der: Data) throws(OpenSSLError) {
        pointer = try decodeDER("the private key", from: der, free: EVP_PKEY_free) { d2i_AutoPrivateKey(nil, $0, $1) }
    }

    package init(subjectPublicKeyInfo der: Data) throws(OpenSSLError) {
        pointer = try decodeDER("the public key", from: der, free: EVP_PKEY_free) { d2i_PUBKEY(nil, $0, $1) }
    }

    /// Reads the first private key in PEM text. An encrypted one is an error.
    package init(privateKeyPEM pem: Data) throws(OpenSSLError) {
        let buffer = try MemoryBuffer(pem)
        defer { withExtendedLifetime(buffer) {} }
        // Without a callback, OpenSSL would ask for a password on the terminal.
        pointer = try require(
            PEM_read_bio_PrivateKey(buffer.pointer, nil, { _, _, _, _ in -1 }, nil), "read an unencrypted private key")
    }

    deinit { EVP_PKEY_free(pointer) }

    package func subjectPublicKeyInfo() throws(OpenSSLError) -> Data {
        try encodeDER("a public key") { i2d_PUBKEY(pointer, $0) }
    }

    /// The private key in PKCS #8, unencrypted.
    package func privateKeyDER() throws(OpenSSLError) -> Data {
        let info: OpaquePointer = try require(EVP_PKEY2PKCS8(pointer), "encode a private key")
        defer { PKCS8_PRIV_KEY_INFO_free(info) }
        return try encodeDER("a private key") { i2d_PKCS8_PRIV_KEY_INFO(info, $0) }
    }

    package var isRSA: Bool { EVP_PKEY_is_a(pointer, "RSA") == 1 }

    /// Whether the algorithm does its own hashing, so that none may be named for it (RFC 8032).
    var hasBuiltInDigest: Bool { EVP_PKEY_is_a(pointer, "ED25519") == 1 || EVP_PKEY_is_a(pointer, "ED448") == 1 }
}
