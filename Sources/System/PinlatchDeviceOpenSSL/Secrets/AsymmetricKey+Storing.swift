import CPinlatchOpenSSL
import FoundationEssentials

extension AsymmetricKey {
    /// The private key as PKCS #8 in PEM. With a passphrase it is encrypted by AES-256-CBC and PBKDF2-HMAC-SHA256.
    package func privateKeyPEM(passphrase: WipedBytes?) throws(OpenSSLError) -> WipedBytes {
        let action: String = "encode a private key"
        let buffer = try MemoryBuffer()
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
        if let passphrase { try checkCost(ofPEM: pem, passphrase: passphrase) }
        guard let buffer = BIO_new_mem_buf(pem.pointer, Int32(clamping: pem.count)) else { throw .malformed }
        defer { BIO_free(buffer) }
        let prompt = Prompt(passphrase)
        let key: OpaquePointer? = discardingErrors {
            PEM_read_bio_PrivateKey(buffer, nil, Prompt.callback, Unmanaged.passUnretained(prompt).toOpaque())
        }
        guard let key else {
            throw !prompt.wasAsked ? .malformed : passphrase == nil ? .needsPassphrase : .wrongPassphrase
        }
        return (AsymmetricKey(owning: key), prompt.wasAsked)
    }

    /// Looks into each block as OpenSSL would: whatever its label, and under any encryption that its headers name.
    private static func checkCost(ofPEM pem: WipedBytes, passphrase: WipedBytes) throws(KeyReadingFailure) {
        guard let buffer = BIO_new_mem_buf(pem.pointer, Int32(clamping: pem.count)) else { throw .malformed }
        let prompt = Prompt(passphrase)
        defer {
            BIO_free(buffer)
            ERR_clear_error()
            withExtendedLifetime(prompt) {}
        }
        var budget = DerivationBudget()
        var label: UnsafeMutablePointer<CChar>?
        var headers: UnsafeMutablePointer<CChar>?
        var bytes: UnsafeMutablePointer<UInt8>?
        var count: Int = 0
        let flags = UInt32(PEM_FLAG_SECURE | PEM_FLAG_EAY_COMPATIBLE)
        while PEM_read_bio_ex(buffer, &label, &headers, &bytes, &count, flags) == 1 {
            let size: Int = count
            defer {
                CRYPTO_secure_free(label, nil, 0)
                CRYPTO_secure_free(headers, nil, 0)
                CRYPTO_secure_clear_free(bytes, size, nil, 0)
            }
            var cipher = EVP_CIPHER_INFO()
            if PEM_get_EVP_CIPHER_INFO(headers, &cipher) == 1 {
                let context: UnsafeMutableRawPointer = Unmanaged.passUnretained(prompt).toOpaque()
                guard PEM_do_header(&cipher, bytes, &count, Prompt.callback, context) == 1 else { continue }
            }
            var cursor: UnsafePointer<UInt8>? = .init(bytes)
            guard let sealed = d2i_X509_SIG(nil, &cursor, count) else { continue }
            defer { X509_SIG_free(sealed) }
            try budget.spend(onKey: sealed)
        }
        guard ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE else { throw .malformed }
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

    /// Its context is an unretained `Prompt`.
    static var callback: @convention(c) (UnsafeMutablePointer<CChar>?, Int32, Int32, UnsafeMutableRawPointer?) -> Int32
    {
        { output, limit, _, context in
            guard let context else { return -1 }
            return Unmanaged<Prompt>.fromOpaque(context).takeUnretainedValue().answer(in: output, limit: limit)
        }
    }

    func answer(in output: UnsafeMutablePointer<CChar>?, limit: Int32) -> Int32 {
        wasAsked = true
        guard let output, let passphrase, passphrase.count <= limit else { return -1 }
        UnsafeMutableRawPointer(output).copyMemory(from: passphrase.pointer, byteCount: passphrase.count)
        return Int32(passphrase.count)
    }
}
