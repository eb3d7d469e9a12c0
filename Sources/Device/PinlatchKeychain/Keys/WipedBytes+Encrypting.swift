import FoundationEssentials
import PinlatchDeviceOpenSSL

/// The bytes as a key.
extension WipedBytes {
    /// A random nonce, then AES-256-GCM's ciphertext and tag.
    func encrypt(_ plaintext: WipedBytes, context: Data) throws(OpenSSLError) -> Data {
        let nonce: Data = try Self.random(count: AEAD.nonceSize).data
        return try nonce + AEAD.aes256GCM.seal(plaintext, key: self, nonce: nonce, authenticating: context)
    }

    /// Nil if the key, the context or the message is not the one that was encrypted.
    func decrypt(_ sealed: Data, context: Data) throws(OpenSSLError) -> WipedBytes? {
        guard sealed.count >= AEAD.nonceSize else { return nil }
        return try AEAD.aes256GCM.open(
            sealed.dropFirst(AEAD.nonceSize), key: self, nonce: sealed.prefix(AEAD.nonceSize), authenticating: context)
    }

    func subkey(for purpose: String) throws(OpenSSLError) -> WipedBytes {
        try KeyDerivation.expand(self, info: Data("Pinlatch keychain 1 \(purpose)".utf8), count: 32)
    }
}

extension Data {
    func equalsInConstantTime(_ other: Data) -> Bool { WipedBytes(copying: self) == WipedBytes(copying: other) }
}
