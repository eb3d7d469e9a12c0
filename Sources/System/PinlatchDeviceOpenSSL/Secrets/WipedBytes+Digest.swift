import CPinlatchOpenSSL

extension WipedBytes {
    /// The SHA-256 hash, for when that is a secret too.
    package func sha256() throws(OpenSSLError) -> WipedBytes {
        defer { withExtendedLifetime(self) {} }
        return try WipedBytes(count: 32) { digest throws(OpenSSLError) in
            try check(EVP_Digest(pointer, count, digest.bytes, nil, EVP_sha256(), nil), "hash")
        }
    }
}
