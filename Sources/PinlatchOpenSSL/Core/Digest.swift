import CPinlatchOpenSSL
import Foundation

extension Data {
    /// The SHA-256 hash of the bytes.
    package func sha256() throws(OpenSSLError) -> Data {
        var digest: [UInt8] = [UInt8](repeating: 0, count: 32)
        try check(withUnsafeBytes { EVP_Digest($0.baseAddress, $0.count, &digest, nil, EVP_sha256(), nil) }, "hash")
        return Data(digest)
    }
}
