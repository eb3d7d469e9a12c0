import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

extension ClientIdentity {
    /// Reads an identity from the contents of a certificate file and a key file, each PEM or DER.
    ///
    /// - Parameters:
    ///   - certificates: The client's certificate and any intermediates, in any order.
    ///   - privateKey: Its key, in PKCS #8, PKCS #1 or SEC 1. One PEM file that holds both may be given twice.
    ///   - passphrase: For an encrypted key. Nothing ever prompts for it.
    /// - Throws: If either can't be read, the key is not the certificate's, or the key is too weak.
    public init(certificates: Data, privateKey: Data, passphrase: String? = nil) throws(CertificateError) {
        guard !PKCS12Archive.recognizes(certificates), !PKCS12Archive.recognizes(privateKey) else {
            throw CertificateError(
                "found PKCS #12 where PEM or DER should be; read it in code with ClientIdentity(pkcs12:passphrase:)")
        }
        let chain: [X509Certificate]
        do { chain = try CertificateFile(KeyFile(certificates).withoutKeys, forClients: true).certificates() } catch {
            throw CertificateError("the client certificate: \(error)")
        }
        try self.init(among: chain, key: KeyFile(privateKey).key(passphrase: passphrase))
    }

    /// Reads an identity from a certificate file and a key file, as `init(certificates:privateKey:passphrase:)` does.
    public init(certificateFile: URL, privateKeyFile: URL, passphrase: String? = nil) throws(CertificateError) {
        try self.init(
            certificates: Self.read(certificateFile), privateKey: Self.read(privateKeyFile), passphrase: passphrase)
    }

    /// Reads an identity from the contents of a PKCS #12 file (`.p12`, `.pfx`).
    public init(pkcs12: Data, passphrase: String = "") throws(CertificateError) {
        let archive: PKCS12Archive
        do { archive = try PKCS12Archive(der: pkcs12, passphrase: passphrase) } catch {
            throw CertificateError(Self.advice(forArchive: error))
        }
        guard let key = archive.key, !archive.certificates.isEmpty else {
            let lack: String = archive.key == nil ? "private key" : "certificate"
            throw CertificateError("the PKCS #12 file holds no \(lack); export the certificate together with its key")
        }
        let chain: [X509Certificate]
        do { chain = try archive.certificates.map(X509Certificate.init(_:)) } catch {
            throw CertificateError("\(error)")
        }
        try self.init(among: chain, key: key)
    }

    /// Reads an identity from a PKCS #12 file (`.p12`, `.pfx`).
    public init(pkcs12File: URL, passphrase: String = "") throws(CertificateError) {
        try self.init(pkcs12: Self.read(pkcs12File), passphrase: passphrase)
    }

    private static func read(_ file: URL) throws(CertificateError) -> Data {
        do { return try Data(readingFile: file) } catch { throw CertificateError(error.description) }
    }

    private static func advice(forArchive failure: KeyReadingFailure) -> String {
        switch failure {
        case .malformed:
            "the data is not PKCS #12, or is cut; for PEM or DER, use ClientIdentity(certificates:privateKey:)"
        case .needsPassphrase: "the PKCS #12 file is encrypted; give its passphrase"
        case .wrongPassphrase: "the passphrase of the PKCS #12 file is wrong, or the file is damaged"
        case .tooCostly: "the PKCS #12 file \(DerivationBudget.excess)"
        case .unsupportedCipher:
            "the PKCS #12 file uses an old cipher, such as RC2, that OpenSSL 3 leaves out; convert it with "
                + "`openssl pkcs12 -legacy -in FILE -out identity.pem`, and read that as the certificates and the key"
        }
    }
}
