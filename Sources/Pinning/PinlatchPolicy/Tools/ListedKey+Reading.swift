import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

extension ListedKey {
    /// The keys in a file, as `all(in:passphrase:)` finds them.
    public static func all(contentsOf url: URL, passphrase: String? = nil) throws(CertificateError) -> [ListedKey] {
        let file: Data
        do { file = try Data(readingFile: url) } catch { throw CertificateError(error.description) }
        do { return try all(in: file, passphrase: passphrase) } catch {
            throw CertificateError("\(url.path.printable): \(error)")
        }
    }

    /// The keys of the certificates, requests, public keys and private keys in DER or PEM contents, in order.
    ///
    /// A key that is there twice, as in a certificate saved with its private key, is listed once. Contents with no key,
    /// or with a block that can't be read, are an error.
    public static func all(in file: Data, passphrase: String? = nil) throws(CertificateError) -> [ListedKey] {
        if let mend = CertificateFile.conversion(ofKeyStore: file) { throw CertificateError(mend) }
        if let archive = try CertificateFile.archive(file) { return try all(in: Data(pem(of: archive).utf8)) }
        if let only = try key(inDER: file, passphrase: passphrase) { return [only] }
        // A long DER SEQUENCE is no text. PEM inside it is a field that a stranger chose, not the file's meaning.
        let isDER: Bool = file.starts(with: [0x30, 0x81]) || file.starts(with: [0x30, 0x82])
        var found: [ListedKey] = []
        var places: [SPKIHash: Int] = [:]
        for (index, section) in (isDER ? [] : try sections(of: file)).enumerated() {
            let key: ListedKey?
            do { key = try self.key(inPEM: section, passphrase: passphrase) } catch {
                throw CertificateError("PEM block \(index + 1): \(error)")
            }
            guard let key else { continue }
            if let place = places[key.hash] {
                if found[place].subject == nil { found[place] = key }
            } else {
                places[key.hash] = found.count
                found.append(key)
            }
        }
        guard found.isEmpty else { return found }
        throw CertificateError(
            "no key found; give an undamaged certificate, request, public key or private key, in PEM or DER")
    }

    private static func key(inDER der: Data, passphrase: String?) throws(CertificateError) -> ListedKey? {
        guard der.first == 0x30 else { return nil }
        for label in ["CERTIFICATE", "CERTIFICATE REQUEST", "PUBLIC KEY", "RSA PUBLIC KEY"] {
            if let key = try? key(in: PEMBlock(label: label, der: der)) { return key }
        }
        do { _ = try AsymmetricKey.reading(der: der, passphrase: nil) } catch {
            if error == .malformed { return nil }
            if passphrase == nil { throw needsPassphrase }
        }
        return try privateKey(in: Data(PEMBlock(label: "PRIVATE KEY", der: der).text.utf8), passphrase: passphrase)
    }

    /// Cuts a file before each BEGIN line. `PEMBlock` alone would take an encrypted key's headers for damage.
    private static func sections(of file: Data) throws(CertificateError) -> [String] {
        // PEM is ASCII, so dropping the zero bytes reads UTF-16 as well.
        let pieces: [Data] = file.filter { $0 != 0 }.pieces(between: begin)
        for (index, piece) in pieces.enumerated() {
            let ends: Int = piece.pieces(between: "-----END ").count - 1
            guard ends != min(index, 1) else { continue }
            let fault: String = ends == 0 ? "\(index) has no END line" : "\(index + 1) has no BEGIN line"
            throw CertificateError("PEM block \(fault); the file is cut or damaged, so export it again")
        }
        var sections: [String] = []
        for section in pieces.dropFirst().map({ begin + String(decoding: $0, as: UTF8.self) }) {
            let block: PEMBlock? = (try? PEMBlock.blocks(in: Data(section.utf8)))?.first
            let archive: [Data]? = try CertificateFile.archive(block?.der ?? Data())
            sections += archive?.map { pem(of: [$0]) } ?? [section]
        }
        return sections
    }

    private static func pem(of certificates: [Data]) -> String {
        certificates.map { PEMBlock(label: "CERTIFICATE", der: $0).text }.joined()
    }

    private static func key(inPEM section: String, passphrase: String?) throws(CertificateError) -> ListedKey? {
        let label: Substring = section.dropFirst(begin.count).prefix { $0 != "-" }
        if label.hasSuffix("PRIVATE KEY") {
            let isEncrypted: Bool = label.hasPrefix("ENCRYPTED") || section.contains("DEK-Info:")
            if isEncrypted, passphrase == nil { throw needsPassphrase }
            return try privateKey(in: Data(section.utf8), passphrase: passphrase)
        }
        guard let block = (try? PEMBlock.blocks(in: Data(section.utf8)))?.first else {
            throw CertificateError("it is cut or damaged; export it again")
        }
        if block.label.hasSuffix(" PARAMETERS") || block.label == "X509 CRL" { return nil }
        if block.label == "TRUSTED CERTIFICATE", (try? CertificateFile(Data(section.utf8)))?.accepted == [] {
            return nil
        }
        let key: ListedKey?
        do { key = try self.key(in: block) } catch { throw CertificateError("\(error); export it again") }
        guard let key else {
            throw CertificateError("\(block.label.printable) can't be read; give a certificate, a request or a key")
        }
        return key
    }

    /// Nil for a label that is not known.
    private static func key(in block: PEMBlock) throws(OpenSSLError) -> ListedKey? {
        switch block.label {
        case "CERTIFICATE", "X509 CERTIFICATE", "TRUSTED CERTIFICATE":
            try ListedKey(PublicKeyRecord(certificate: block.der), in: .certificate)
        case "CERTIFICATE REQUEST", "NEW CERTIFICATE REQUEST":
            try ListedKey(PublicKeyRecord(request: block.der), in: .request)
        case "PUBLIC KEY":
            try ListedKey(PublicKeyRecord(AsymmetricKey(subjectPublicKeyInfo: block.der)), in: .publicKey)
        case "RSA PUBLIC KEY":
            try ListedKey(PublicKeyRecord(rsaPublicKey: block.der), in: .publicKey)
        default:
            nil
        }
    }

    private static func privateKey(in pem: Data, passphrase: String?) throws(CertificateError) -> ListedKey {
        let key: AsymmetricKey = try KeyFile(pem).key(passphrase: passphrase)
        do { return try ListedKey(PublicKeyRecord(key), in: .privateKey) } catch {
            throw CertificateError(error.description)
        }
    }

    private static let begin: String = "-----BEGIN "
    private static let needsPassphrase: CertificateError = .init(
        "the private key is encrypted; give its passphrase (--passphrase-file on the command line)")
}
