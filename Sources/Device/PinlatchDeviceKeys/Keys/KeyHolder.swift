import FoundationEssentials
import PinlatchDeviceOpenSSL

/// What keeps a private key and uses it. Its calls may block.
package protocol KeyHolder: Sendable {
    var publicKey: DevicePublicKey { get }
    /// What its file holds.
    var pem: WipedBytes { get }

    /// ECDSA, in DER. The digest may be of any hash.
    func signature(ofDigest digest: Data) throws(KeyError) -> Data
    /// The same for a caller that holds up a client's thread, and so goes ahead of others that wait.
    func urgentSignature(ofDigest digest: Data) throws(KeyError) -> Data
    /// ECDH: the x coordinate, in 32 bytes.
    func sharedSecret(with peer: DevicePublicKey) throws(KeyError) -> WipedBytes
}
