import CPinlatchOpenSSL
import FoundationEssentials

/// What a PKCS #12 file holds (RFC 7292).
package struct PKCS12Archive {
    package let key: AsymmetricKey?
    package let certificates: [ParsedCertificate]

    package init(der: Data, passphrase: String) throws(KeyReadingFailure) {
        guard let archive = Self.decode(der) else { throw .malformed }
        defer { PKCS12_free(archive) }
        // OpenSSL would stop reading at the zero.
        guard !passphrase.utf8.contains(0) else { throw .wrongPassphrase }
        var budget = DerivationBudget()
        try budget.spend(onArchive: archive, passphrase: passphrase)
        var key: OpaquePointer?
        var own: OpaquePointer?
        var others: OpaquePointer?
        let status: Int32 = PKCS12_parse(archive, passphrase, &key, &own, &others)
        defer {
            X509_free(own)
            pinlatch_sk_X509_free_all(others)
            ERR_clear_error()
        }
        guard status == 1 else {
            let failure: KeyReadingFailure = .ofDecryption()
            throw failure == .wrongPassphrase && passphrase.isEmpty ? .needsPassphrase : failure
        }
        self.key = key.map(AsymmetricKey.init(owning:))
        certificates = (own.map { [ParsedCertificate(retaining: $0)] } ?? []) + CertificateStack.contents(of: others)
    }

    /// Whether the bytes are such a file, whatever its passphrase.
    package static func recognizes(_ der: Data) -> Bool {
        guard let archive = decode(der) else { return false }
        PKCS12_free(archive)
        return true
    }

    private static func decode(_ der: Data) -> OpaquePointer? {
        try? decodeDER("the archive", from: der, free: PKCS12_free) { d2i_PKCS12(nil, $0, $1) }
    }
}
