import Foundation
import PinlatchOpenSSL
import PinlatchSupport

extension X509Certificate {
    /// Reads one certificate from its DER encoding.
    public init(der: Data) throws(CertificateError) {
        do { try self.init(ParsedCertificate(der: der)) } catch { throw CertificateError("\(error)") }
    }

    /// Reads a DER (`.cer`) or PEM file that holds exactly one certificate.
    public init(contentsOf url: URL) throws(CertificateError) {
        let found: [X509Certificate] = try Self.all(contentsOf: url)
        guard found.count == 1, let only = found.first else {
            throw CertificateError(
                "\(url.path.printable) holds \(found.count) certificates; read them with X509Certificate.all(contentsOf:)"
            )
        }
        self = only
    }

    /// Every certificate in a DER or PEM file, in order. A file with none is an error.
    public static func all(contentsOf url: URL) throws(CertificateError) -> [X509Certificate] {
        let file: Data
        do { file = try Data(readingFile: url) } catch { throw CertificateError(error.description) }
        do { return try all(in: file) } catch { throw CertificateError("\(url.path.printable): \(error)") }
    }

    /// Every certificate in the contents of a DER or PEM file, in order. Contents with none are an error.
    public static func all(in file: Data) throws(CertificateError) -> [X509Certificate] {
        if let only = try? X509Certificate(der: file) { return [only] }
        // A long DER SEQUENCE is no text. PEM inside it is a field that a stranger chose, not the file's meaning.
        if file.starts(with: [0x30, 0x82]) { return [try X509Certificate(der: file)] }
        let blocks: [PEMBlock] = try PEMBlock.blocks(in: file)
        var found: [X509Certificate] = []
        for (index, block) in blocks.enumerated() {
            if block.label == "CERTIFICATE" || block.label == "X509 CERTIFICATE" {
                do { found.append(try X509Certificate(der: block.der)) } catch {
                    throw CertificateError("PEM block \(index + 1): \(error); export the certificate again")
                }
            } else if block.label == "TRUSTED CERTIFICATE" || block.label == "PKCS7" {
                let tool: String = block.label == "PKCS7" ? "pkcs7 -print_certs" : "x509"
                throw CertificateError(
                    "PEM block \(index + 1) is a \(block.label); convert it with `openssl \(tool) -in FILE`")
            }
        }
        guard found.isEmpty else { return found }
        let seen: String = blocks.first.map { ", only a \($0.label.printable) block" } ?? ""
        throw CertificateError("no certificate found\(seen); give DER (.cer), or PEM with a BEGIN CERTIFICATE line")
    }

    /// The certificate as PEM text.
    public var pem: String { PEMBlock(label: "CERTIFICATE", der: der).text }

    package init(_ parsed: ParsedCertificate) throws(OpenSSLError) {
        guard let notBefore = parsed.notBefore, let notAfter = parsed.notAfter else {
            throw OpenSSLError("read the certificate's dates")
        }
        self.init(
            der: try parsed.der(), keyHash: SPKIHash(digest: try parsed.subjectPublicKeyInfo().sha256()),
            subject: parsed.subject, issuer: parsed.issuer, notBefore: notBefore, notAfter: notAfter)
    }
}
