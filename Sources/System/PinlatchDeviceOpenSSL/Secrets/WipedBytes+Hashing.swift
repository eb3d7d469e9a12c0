import CPinlatchOpenSSL
import FoundationEssentials

extension WipedBytes {
    /// HMAC-SHA256 (RFC 2104), with these bytes as the key.
    package func hmac(of message: some ContiguousBytes) throws(OpenSSLError) -> Data {
        try hmac(of: message, hash: "SHA256", size: 32)
    }

    func hmac(of message: some ContiguousBytes, hash: String, size: Int) throws(OpenSSLError) -> Data {
        defer { withExtendedLifetime(self) {} }
        var code = [UInt8](repeating: 0, count: size)
        let succeeded: Bool = message.withUnsafeBytes {
            EVP_Q_mac(nil, "HMAC", nil, hash, nil, pointer, count, $0.bytes, $0.count, &code, size, nil) != nil
        }
        guard succeeded else { throw OpenSSLError("compute an HMAC") }
        return Data(code)
    }
}

extension WipedBytes {
    /// The SHA-256 hash, for when that is a secret too.
    package func sha256() throws(OpenSSLError) -> WipedBytes {
        defer { withExtendedLifetime(self) {} }
        return try WipedBytes(count: 32) { digest throws(OpenSSLError) in
            try check(EVP_Digest(pointer, count, digest.bytes, nil, EVP_sha256(), nil), "hash")
        }
    }
}
