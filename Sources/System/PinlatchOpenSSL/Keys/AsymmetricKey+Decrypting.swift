import CPinlatchOpenSSL
import FoundationEssentials

/// Why a private key could not be taken from its container.
package enum KeyReadingFailure: Error {
    case malformed
    case needsPassphrase
    case wrongPassphrase
    /// The cipher is one that OpenSSL 3 keeps in its legacy provider, such as RC2 or DES.
    case unsupportedCipher
    /// It passes the `DerivationBudget`.
    case tooCostly

    /// Why a decryption has just failed. It empties this thread's error queue.
    static func ofDecryption() -> KeyReadingFailure {
        var failure: KeyReadingFailure = .wrongPassphrase
        while case let error = ERR_get_error(), error != 0 {
            if pinlatch_error_is_unsupported(error) == 1 { failure = .unsupportedCipher }
        }
        return failure
    }
}

extension AsymmetricKey {
    /// Reads a private key in DER: PKCS #8, encrypted or not, or its algorithm's own form.
    package static func reading(der: Data, passphrase: String?) throws(KeyReadingFailure) -> AsymmetricKey {
        if let plain = discardingErrors({ try? AsymmetricKey(privateKeyDER: der) }) { return plain }
        guard
            let sealed = try? decodeDER("the key", from: der, free: X509_SIG_free, with: { d2i_X509_SIG(nil, $0, $1) })
        else { throw .malformed }
        defer { X509_SIG_free(sealed) }
        guard let passphrase else { throw .needsPassphrase }
        var budget = DerivationBudget()
        try budget.spend(onKey: sealed)
        guard let info = PKCS8_decrypt(sealed, passphrase, Int32(clamping: passphrase.utf8.count)) else {
            throw .ofDecryption()
        }
        defer { PKCS8_PRIV_KEY_INFO_free(info) }
        guard let key = discardingErrors({ EVP_PKCS82PKEY(info) }) else { throw .malformed }
        return AsymmetricKey(owning: key)
    }

    /// Reads a PEM block whose headers say how it is encrypted (RFC 1421 §4.6.1), as OpenSSL 1 wrote keys.
    package static func reading(encryptedPEM pem: String, passphrase: String?) throws(KeyReadingFailure)
        -> AsymmetricKey
    {
        guard let passphrase else { throw .needsPassphrase }
        guard let buffer = try? MemoryBuffer(Data(pem.utf8)) else { throw .malformed }
        defer { withExtendedLifetime(buffer) {} }
        var bytes: UnsafeMutablePointer<UInt8>?
        var count: Int = 0
        // Given text in place of a callback, OpenSSL takes that as the passphrase. Given neither, it would prompt.
        let status: Int32 = passphrase.withCString {
            PEM_bytes_read_bio(
                &bytes, &count, nil, PEM_STRING_EVP_PKEY, buffer.pointer, nil, UnsafeMutableRawPointer(mutating: $0))
        }
        guard status == 1, let bytes else { throw .ofDecryption() }
        defer { pinlatch_clear_free(bytes, count) }
        var cursor: UnsafePointer<UInt8>? = .init(bytes)
        // One wrong passphrase in 256 leaves valid padding, and shows only here.
        guard let key = discardingErrors({ d2i_AutoPrivateKey(nil, &cursor, count) }) else { throw .wrongPassphrase }
        return AsymmetricKey(owning: key)
    }

    /// Whether the certificate is for this key.
    package func belongs(to certificate: ParsedCertificate) -> Bool {
        discardingErrors { X509_check_private_key(certificate.pointer, pointer) == 1 }
    }
}
