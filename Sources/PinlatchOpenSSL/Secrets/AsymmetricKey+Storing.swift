import CPinlatchOpenSSL
import Foundation

extension AsymmetricKey {
    /// The private key as PKCS #8 in PEM. With a passphrase it is encrypted by AES-256-CBC and PBKDF2-HMAC-SHA256.
    package func privateKeyPEM(passphrase: WipedBytes?) throws(OpenSSLError) -> WipedBytes {
        let action: String = "encode a private key"
        let buffer: MemoryBuffer = try MemoryBuffer()
        defer { withExtendedLifetime((buffer, passphrase)) {} }
        let info: OpaquePointer = try require(EVP_PKEY2PKCS8(pointer), action)
        defer { PKCS8_PRIV_KEY_INFO_free(info) }
        if let passphrase {
            let text: UnsafePointer<CChar> = UnsafeRawPointer(passphrase.pointer).assumingMemoryBound(to: CChar.self)
            let sealed: OpaquePointer = try require(
                PKCS8_encrypt(
                    NID_hmacWithSHA256, EVP_aes_256_cbc(), text, Int32(clamping: passphrase.count), nil, 16,
                    Self.iterations, info), action)
            defer { X509_SIG_free(sealed) }
            try check(PEM_write_bio_PKCS8(buffer.pointer, sealed), action)
        } else {
            try check(PEM_write_bio_PKCS8_PRIV_KEY_INFO(buffer.pointer, info), action)
        }
        var bytes: UnsafeMutablePointer<CChar>?
        let count: Int = pinlatch_BIO_get_mem_data(buffer.pointer, &bytes)
        return WipedBytes(copying: UnsafeRawBufferPointer(start: bytes, count: bytes == nil ? 0 : count))
    }

    /// Reads the first private key in PEM text, leaving no copy of the key or the passphrase in Swift's memory.
    package static func reading(pem: WipedBytes, passphrase: WipedBytes?) throws(KeyReadingFailure)
        -> (key: AsymmetricKey, wasEncrypted: Bool)
    {
        defer { withExtendedLifetime((pem, passphrase)) {} }
        guard let buffer = BIO_new_mem_buf(pem.pointer, Int32(clamping: pem.count)) else { throw .malformed }
        defer { BIO_free(buffer) }
        let prompt: Prompt = Prompt(passphrase)
        let key: OpaquePointer? = discardingErrors {
            PEM_read_bio_PrivateKey(
                buffer, nil,
                { output, limit, _, context in
                    guard let context else { return -1 }
                    return Unmanaged<Prompt>.fromOpaque(context).takeUnretainedValue().answer(in: output, limit: limit)
                }, Unmanaged.passUnretained(prompt).toOpaque())
        }
        guard let key else {
            throw !prompt.wasAsked ? .malformed : passphrase == nil ? .needsPassphrase : .wrongPassphrase
        }
        return (AsymmetricKey(owning: key), prompt.wasAsked)
    }

    /// Whether the two halves belong together. A file holds both, and OpenSSL reads them without comparing.
    package var halvesMatch: Bool {
        discardingErrors {
            guard let context = EVP_PKEY_CTX_new_from_pkey(nil, pointer, nil) else { return false }
            defer { EVP_PKEY_CTX_free(context) }
            return EVP_PKEY_pairwise_check(context) == 1
        }
    }

    /// OWASP's figure for PBKDF2-HMAC-SHA256.
    private static let iterations: Int32 = 600_000
}

/// Answers OpenSSL's request for a passphrase, which would otherwise go to the terminal.
private final class Prompt {
    private let passphrase: WipedBytes?
    private(set) var wasAsked: Bool = false

    init(_ passphrase: WipedBytes?) { self.passphrase = passphrase }

    func answer(in output: UnsafeMutablePointer<CChar>?, limit: Int32) -> Int32 {
        wasAsked = true
        guard let output, let passphrase, passphrase.count <= limit else { return -1 }
        UnsafeMutableRawPointer(output).copyMemory(from: passphrase.pointer, byteCount: passphrase.count)
        return Int32(passphrase.count)
    }
}
