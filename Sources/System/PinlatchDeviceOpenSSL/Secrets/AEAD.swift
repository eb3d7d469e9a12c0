import CPinlatchOpenSSL
import FoundationEssentials

/// An authenticated cipher with a 12-byte nonce. The 16-byte tag follows the ciphertext.
package enum AEAD: Hashable, Sendable {
    case aes128GCM
    case aes256GCM
    case chaCha20Poly1305

    package static let nonceSize: Int = 12
    package static let tagSize: Int = 16

    package var keySize: Int { self == .aes128GCM ? 16 : 32 }

    package func seal(_ plaintext: some ContiguousBytes, key: WipedBytes, nonce: Data, authenticating header: Data)
        throws(OpenSSLError) -> Data
    {
        let context: OpaquePointer = try start(encrypting: true, key: key, nonce: nonce, header: header)
        defer { EVP_CIPHER_CTX_free(context) }
        let count: Int = plaintext.withUnsafeBytes { $0.count }
        var sealed = Data(count: count + Self.tagSize)
        let succeeded: Bool = sealed.withUnsafeMutableBytes { output in
            var written: Int32 = 0
            guard let tag = output.bytes?.advanced(by: count) else { return false }
            return plaintext.withUnsafeBytes { Self.feed(context, $0, to: output.bytes) }
                && EVP_CipherFinal_ex(context, tag, &written) == 1
                && EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, Int32(Self.tagSize), tag) == 1
        }
        guard succeeded else { throw OpenSSLError("encrypt") }
        return sealed
    }

    /// Nil if the key, the nonce, the header or the message is not the one that was sealed.
    package func open(_ sealed: Data, key: WipedBytes, nonce: Data, authenticating header: Data)
        throws(OpenSSLError) -> WipedBytes?
    {
        guard sealed.count >= Self.tagSize else { return nil }
        let context: OpaquePointer = try start(encrypting: false, key: key, nonce: nonce, header: header)
        defer { EVP_CIPHER_CTX_free(context) }
        var tag: [UInt8] = Array(sealed.suffix(Self.tagSize))
        var isAuthentic: Bool = false
        let plaintext = WipedBytes(count: sealed.count - Self.tagSize) { output in
            var written: Int32 = 0
            isAuthentic = discardingErrors {
                sealed.dropLast(Self.tagSize).withUnsafeBytes { Self.feed(context, $0, to: output.bytes) }
                    && EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, Int32(Self.tagSize), &tag) == 1
                    && EVP_CipherFinal_ex(context, &tag, &written) == 1
            }
        }
        return isAuthentic ? plaintext : nil
    }

    private var cipher: OpaquePointer? {
        switch self {
        case .aes128GCM: EVP_aes_128_gcm()
        case .aes256GCM: EVP_aes_256_gcm()
        case .chaCha20Poly1305: EVP_chacha20_poly1305()
        }
    }

    private func start(encrypting: Bool, key: WipedBytes, nonce: Data, header: Data) throws(OpenSSLError)
        -> OpaquePointer
    {
        guard key.count == keySize, nonce.count == Self.nonceSize else {
            throw OpenSSLError("use a key of \(key.count) bytes and a nonce of \(nonce.count) with \(self)")
        }
        let context: OpaquePointer = try require(EVP_CIPHER_CTX_new(), "allocate a cipher")
        let status: Int32 = key.withUnsafeBytes {
            EVP_CipherInit_ex(context, cipher, nil, $0.bytes, [UInt8](nonce), encrypting ? 1 : 0)
        }
        guard status == 1, header.withUnsafeBytes({ Self.feed(context, $0, to: nil) }) else {
            EVP_CIPHER_CTX_free(context)
            throw OpenSSLError("start \(self)")
        }
        return context
    }

    /// In pieces, since OpenSSL counts in an `int`. With no output, the input is only authenticated.
    private static func feed(
        _ context: OpaquePointer, _ input: UnsafeRawBufferPointer, to output: UnsafeMutablePointer<UInt8>?
    ) -> Bool {
        let piece: Int = 1 << 20
        return stride(from: 0, to: input.count, by: piece).allSatisfy { offset in
            let count = Int32(min(piece, input.count - offset))
            var written: Int32 = 0
            return EVP_CipherUpdate(
                context, output?.advanced(by: offset), &written, input.bytes?.advanced(by: offset), count) == 1
        }
    }
}
