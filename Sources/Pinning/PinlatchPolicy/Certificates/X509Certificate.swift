import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// A well-formed certificate. Having one says nothing about whether it is trusted.
public struct X509Certificate: Hashable, Sendable {
    /// The certificate's DER encoding.
    public let der: Data
    /// The hash of its public key, which a key pin names.
    public let keyHash: SPKIHash
    /// Its subject as RFC 4514 writes it, with control characters escaped.
    public let subject: String
    /// Its issuer, in the same form.
    public let issuer: String
    /// The first moment at which it is valid.
    public let notBefore: Date
    /// The last second in which it is valid.
    public let notAfter: Date

    package init(der: Data, keyHash: SPKIHash, subject: String, issuer: String, notBefore: Date, notAfter: Date) {
        self.der = der
        self.keyHash = keyHash
        self.subject = subject
        self.issuer = issuer
        self.notBefore = notBefore
        self.notAfter = notAfter
    }

    /// Two certificates are equal when their encodings are.
    public static func == (left: Self, right: Self) -> Bool { left.der == right.der }

    /// Hashes the key, which equal certificates share.
    public func hash(into hasher: inout Hasher) { hasher.combine(keyHash) }
}

extension [X509Certificate] {
    /// The certificates that issued none of the others, by name: of a chain, the server's own. Of CAs that only
    /// cross-sign each other, all.
    package var withoutIssuers: [X509Certificate] {
        let issuers = Set(lazy.filter { $0.issuer != $0.subject }.map(\.issuer))
        let ends = filter { !issuers.contains($0.subject) }
        return ends.isEmpty ? self : ends
    }
}

extension X509Certificate {
    /// Reads one certificate from its DER encoding.
    public init(der: Data) throws(CertificateError) {
        do { try self.init(ParsedCertificate(der: der)) } catch { throw CertificateError("\(error)") }
    }

    /// Reads a DER (`.cer`), PEM or PKCS #7 file that holds exactly one certificate.
    public init(contentsOf url: URL) throws(CertificateError) {
        let found: [X509Certificate] = try Self.all(contentsOf: url)
        guard found.count == 1, let only = found.first else {
            throw CertificateError(
                "\(url.path.printable) holds \(found.count) certificates; read them with X509Certificate.all(contentsOf:)"
            )
        }
        self = only
    }

    /// Every certificate in a DER, PEM or PKCS #7 file, in order. A file with none is an error.
    public static func all(contentsOf url: URL) throws(CertificateError) -> [X509Certificate] {
        try CertificateFile.reading(url, all(in:))
    }

    /// Every certificate in the contents of such a file. One that a `TRUSTED CERTIFICATE` block rejects for TLS servers
    /// is left out.
    public static func all(in file: Data) throws(CertificateError) -> [X509Certificate] {
        try all(in: CertificateFile(file))
    }

    private static func all(in file: CertificateFile) throws(CertificateError) -> [X509Certificate] {
        try file.checkThatRejectionsHold()
        return try file.certificates()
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

/// A certificate, key or file of them that can't be read.
public struct CertificateError: PinlatchError, Hashable {
    /// What is wrong, and how to mend it.
    public let description: String

    package init(_ description: String) {
        self.description = description
    }
}
