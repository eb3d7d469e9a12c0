import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// A key that can be pinned, and what it was found in. It holds nothing secret.
public struct ListedKey: Hashable, Sendable, CustomStringConvertible {
    /// A thing that holds a key.
    public struct Container: Hashable, Sendable {
        /// Its name, such as `private-key`.
        public let rawValue: String

        /// An X.509 certificate.
        public static let certificate: Self = .init(rawValue: "certificate")
        /// A certificate signing request.
        public static let request: Self = .init(rawValue: "request")
        /// A bare public key.
        public static let publicKey: Self = .init(rawValue: "public-key")
        /// A private key.
        public static let privateKey: Self = .init(rawValue: "private-key")
    }

    /// The key's pin.
    public let hash: SPKIHash
    /// What it was found in.
    public let container: Container
    /// Its type, such as `P-256` or `RSA 2048`.
    public let algorithm: String
    /// The subject of its certificate or request, with control characters escaped. A bare key has none.
    public let subject: String?

    init(_ record: PublicKeyRecord, in container: Container) throws(OpenSSLError) {
        hash = SPKIHash(digest: try record.subjectPublicKeyInfo.sha256())
        self.container = container
        algorithm = record.kind.description
        subject = record.subject
    }

    /// The key of a certificate.
    public init(_ certificate: X509Certificate) throws(CertificateError) {
        do { try self.init(PublicKeyRecord(certificate: certificate.der), in: .certificate) } catch {
            throw CertificateError(error.description)
        }
    }

    /// Makes a P-256 key and saves it as unencrypted PKCS #8 PEM, with mode 0600. An existing file is an error.
    public static func generate(writingTo url: URL) throws(CertificateError) -> ListedKey {
        do {
            let key: AsymmetricKey = try .generate(.ellipticCurve("P-256"))
            let listed = try ListedKey(PublicKeyRecord(key), in: .privateKey)
            let pem: String = PEMBlock(label: "PRIVATE KEY", der: try key.privateKeyDER()).text
            try Data(pem.utf8).writeSecret(toNewFile: url.localPath())
            return listed
        } catch {
            throw CertificateError("\(error)")
        }
    }

    /// The subject, or for a key that has none, what kind of key it is.
    package var label: String {
        if let subject, !subject.isEmpty { return subject }
        return "(\(algorithm) \(container.rawValue.replacing("-", with: " ")))"
    }

    /// The pin and the label.
    public var description: String { "\(hash)  \(label)" }
}
