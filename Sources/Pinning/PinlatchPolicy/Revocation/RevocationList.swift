import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// A well-formed certificate revocation list (RFC 5280 §5). Having one says nothing about who signed it.
public struct RevocationList: Hashable, Sendable {
    /// The list's DER encoding.
    public let der: Data

    /// The list as OpenSSL holds it, so that no handshake parses it again.
    package let parsed: ParsedRevocationList

    package init(der: Data) throws(OpenSSLError) {
        self.der = der
        parsed = try ParsedRevocationList(der: der)
    }

    /// Two lists are equal when their encodings are.
    public static func == (left: Self, right: Self) -> Bool { left.der == right.der }

    /// Hashes the encoding.
    public func hash(into hasher: inout Hasher) { hasher.combine(der) }
}

extension RevocationList {
    /// Every CRL in a DER or PEM file, in order. A file with none is an error.
    public static func all(contentsOf url: URL) throws(CertificateError) -> [RevocationList] {
        let file: Data
        do { file = try Data(readingFile: url) } catch { throw CertificateError(error.description) }
        do { return try all(in: file) } catch { throw CertificateError("\(url.path.printable): \(error)") }
    }

    /// Every CRL in the contents of a DER or PEM file, in order. Contents with none are an error.
    ///
    /// Signatures and dates are judged when a list is used, since that takes its issuer and the time.
    public static func all(in file: Data) throws(CertificateError) -> [RevocationList] {
        if isDER(file) {
            guard let elements = DERElement.sequence(in: file) else {
                throw CertificateError("the CRL is cut, or other bytes follow it; get it again from its CA")
            }
            return try elements.enumerated().map { (index, element) throws(CertificateError) in
                try read(Data(element.encoding), as: "DER element \(index + 1)")
            }
        }
        let blocks: [PEMBlock] = try PEMBlock.blocks(in: file)
        var found: [RevocationList] = []
        for (index, block) in blocks.enumerated() {
            if block.label == "X509 CRL" {
                found.append(try read(block.der, as: "PEM block \(index + 1)"))
            } else if block.label.contains("CRL") || ["PKCS7", "CMS"].contains(block.label) {
                // To skip it as we skip certificates might drop a list.
                throw CertificateError(
                    "PEM block \(index + 1) is a \(block.label.printable); give each CRL in an X509 CRL block")
            }
        }
        guard found.isEmpty else { return found }
        let seen: String = blocks.first.map { ", only a \($0.label.printable) block" } ?? ""
        throw CertificateError("no CRL found\(seen); give DER (.crl), or PEM with a BEGIN X509 CRL line")
    }

    /// Text may start with "0", which is a SEQUENCE's tag, but no long-form length follows it there.
    private static func isDER(_ file: Data) -> Bool {
        file.first == 0x30
            && (file.dropFirst().prefix(1).contains { (0x81...0x84).contains($0) }
                || file.range(ofMarker: "-----".utf8) == nil)
    }

    private static func read(_ der: Data, as place: String) throws(CertificateError) -> RevocationList {
        do { return try RevocationList(der: der) } catch {
            guard (try? ParsedCertificate(der: der)) == nil else {
                throw CertificateError("\(place) is a certificate, not a CRL; give the list that its CA publishes")
            }
            throw CertificateError("\(place): \(error); get it again from its CA")
        }
    }
}

/// What is made of an OCSP response that a server staples to its handshake.
public enum Stapling: String, CaseIterable, Sendable {
    /// Only a sound one that says "revoked" counts. Any other is passed over.
    case ignore
    /// If one comes, it must be sound and say that the certificate is good. A must-staple certificate needs one.
    case check
    /// One must come, and it is checked.
    case require
}
