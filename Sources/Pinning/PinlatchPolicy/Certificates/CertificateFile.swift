import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// The certificates of a file, as their encodings: DER, PEM or PKCS #7.
package struct CertificateFile {
    /// One piece of PKCS #7 is parsed whole, before it can be counted. Mozilla's roots take 150 KiB.
    private static let archiveLimit: Int = 1 << 20

    /// Each with the number of its PEM block, if it had one.
    private var entries: [(der: Data, block: Int?)] = []
    /// Those that a `TRUSTED CERTIFICATE` block rules out, wherever else the file has them.
    package private(set) var rejected: Set<Data> = []
    private var firstLabel: String?

    /// The others, in order. Plain PEM blocks have not been parsed.
    package var accepted: [Data] { entries.map(\.der).filter { rejected.isEmpty || !rejected.contains($0) } }

    /// `forClients` says whose trust settings count: those for a client's certificates, or for a server's.
    package init(_ file: Data, forClients: Bool = false) throws(CertificateError) {
        if let mend = Self.conversion(ofKeyStore: file) { throw CertificateError(mend) }
        if file.first == 0x30 {
            if let archive = try Self.archive(file) {
                entries = archive.map { ($0, nil) }
                return
            }
            // A long DER SEQUENCE is no text. PEM inside it is a field that a stranger chose, not the file's meaning.
            if [0x82, 0x83].contains(file.dropFirst().first) || (try? ParsedCertificate(der: file)) != nil {
                entries = [(file, nil)]
                return
            }
        }
        for (index, block) in try PEMBlock.blocks(in: file).enumerated() {
            firstLabel = firstLabel ?? block.label
            do { entries += try read(block, forClients: forClients).map { ($0, index + 1) } } catch {
                throw Self.fault(error, inBlock: index + 1)
            }
        }
    }

    /// An error names the file.
    package static func reading<Result>(_ url: URL, _ use: (CertificateFile) throws(CertificateError) -> Result)
        throws(CertificateError) -> Result
    {
        let file: Data
        do { file = try Data(readingFile: url) } catch { throw CertificateError(error.description) }
        do { return try use(CertificateFile(file)) } catch { throw CertificateError("\(url.path.printable): \(error)") }
    }

    /// The accepted certificates, parsed. A file with none is an error.
    package func certificates() throws(CertificateError) -> [X509Certificate] {
        var found: [X509Certificate] = []
        for (der, block) in entries where !rejected.contains(der) {
            do { found.append(try X509Certificate(der: der)) } catch { throw Self.fault(error, inBlock: block) }
        }
        guard found.isEmpty else { return found }
        guard rejected.isEmpty else {
            throw CertificateError("the file's trust settings reject each of its certificates for TLS; give another")
        }
        let seen: String = firstLabel.map { ", only a \($0.printable) block" } ?? ""
        throw CertificateError("no certificate found\(seen); give DER (.cer), PEM or PKCS #7 (.p7b)")
    }

    /// A list of certificates can only leave one out. That has no effect on one that another of them may have issued.
    func checkThatRejectionsHold() throws(CertificateError) {
        let issued: X509Certificate? = rejected.compactMap { try? X509Certificate(der: $0) }
            .filter { $0.issuer != $0.subject }.min { $0.subject < $1.subject }
        guard let issued else { return }
        throw CertificateError(
            "the file rejects \(issued.subject), which its issuer would still vouch for; remove that block, and put "
                + "\(issued.keyHash) in BlockedKeys")
    }

    private mutating func read(_ block: PEMBlock, forClients: Bool) throws -> [Data] {
        switch block.label {
        case "CERTIFICATE", "X509 CERTIFICATE":
            // Windows gives PKCS #7 this label too.
            return try Self.archive(block.der) ?? [block.der]
        case "TRUSTED CERTIFICATE":
            let (certificate, isRejected) = try ParsedCertificate.withTrust(der: block.der, forClients: forClients)
            let der: Data = try certificate.der()
            if isRejected { rejected.insert(der) }
            return [der]
        case let label where Self.archiveLabels.contains(label):
            guard let archive = try Self.archive(block.der) else { throw CertificateError("it is not PKCS #7") }
            return archive
        default:
            return []
        }
    }

    static let archiveLabels: Set<String> = ["PKCS7", "CMS", "PKCS #7 SIGNED DATA"]

    /// The certificates of PKCS #7, which has no order, with the server's own first. Nil for anything else.
    static func archive(_ der: Data) throws(CertificateError) -> [Data]? {
        // RFC 2315 §14: the identifier of signed data.
        guard der.prefix(17).range(ofMarker: [6, 9, 0x2A, 0x86, 0x48, 0x86, 0xF7, 0x0D, 1, 7, 2] as [UInt8]) != nil
        else { return nil }
        guard der.count <= archiveLimit else {
            throw CertificateError(
                "PKCS #7 may be up to \(archiveLimit.byteSize); convert it with `openssl pkcs7 -print_certs`")
        }
        guard let all = try? ParsedCertificate.all(inPKCS7: der)?.map({ try X509Certificate($0) }) else {
            throw CertificateError("the PKCS #7 data is cut or damaged")
        }
        let ends: [X509Certificate] = all.withoutIssuers
        return (ends + all.filter { !ends.contains($0) }).map(\.der)
    }

    /// What to say of a key store, or nil if the file is none.
    static func conversion(ofKeyStore file: Data) -> String? {
        let keytool: String = "keytool -list -rfc -keystore FILE"
        return switch Array(file.prefix(8)) {
        case let start where start.starts(with: [0xFE, 0xED, 0xFE, 0xED]):
            "this is a Java key store (JKS); convert it with `\(keytool) > certificates.pem`"
        case let start where start.starts(with: [0xCE, 0xCE, 0xCE, 0xCE]):
            "this is a Java key store (JCEKS); convert it with `\(keytool) -storetype JCEKS > certificates.pem`"
        case [0, 0, 0, 1, 0, 0, 0, 20], [0, 0, 0, 2, 0, 0, 0, 20]:
            "this is a Bouncy Castle key store (BKS); convert it with `\(keytool) -storetype BKS -providerclass "
                + "org.bouncycastle.jce.provider.BouncyCastleProvider -providerpath bcprov.jar > certificates.pem`"
        case _ where file.first == 0x30 && PKCS12Archive.recognizes(file):
            "this is a PKCS #12 file; convert it with `openssl pkcs12 -in FILE -nokeys -out certificates.pem`"
        default:
            nil
        }
    }

    private static func fault(_ error: any Error, inBlock block: Int?) -> CertificateError {
        CertificateError(block.map { "PEM block \($0): \(error); export the certificate again" } ?? "\(error)")
    }
}
