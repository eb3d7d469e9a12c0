import CPinlatchOpenSSL
import Foundation

extension WipedBytes {
    /// HMAC-SHA256 (RFC 2104), with these bytes as the key.
    package func hmac(of message: some ContiguousBytes) throws(OpenSSLError) -> Data {
        defer { withExtendedLifetime(self) {} }
        var code: [UInt8] = [UInt8](repeating: 0, count: 32)
        let succeeded: Bool = message.withUnsafeBytes {
            EVP_Q_mac(nil, "HMAC", nil, "SHA256", nil, pointer, count, $0.bytes, $0.count, &code, 32, nil) != nil
        }
        guard succeeded else { throw OpenSSLError("compute an HMAC") }
        return Data(code)
    }
}
