import FoundationEssentials
import PinlatchDeviceOpenSSL

/// A checksum stops no attacker. It tells damage from a wrong passphrase, and before a TPM counts the try.
extension Data {
    func appendingChecksum() throws(OpenSSLError) -> Data { self + (try sha256()) }

    /// Nil if the checksum is wrong.
    func removingChecksum() throws(OpenSSLError) -> Data? {
        let body: Data = Data(dropLast(32))
        return try body.sha256() == suffix(32) ? body : nil
    }
}
