import FoundationEssentials
import PinlatchOpenSSL

/// The roots that are trusted for hosts with no `Anchors` of their own.
public struct TrustRoots: Sendable {
    let sources: [any IssuerSource]
    /// Nil for roots that can't change.
    let watch: RootWatch?

    /// The machine's roots, read when first needed and again when they change.
    ///
    /// If `SSL_CERT_FILE` or `SSL_CERT_DIR` is set, the places that they name are the only ones used.
    public static var system: TrustRoots { TrustRoots(environment: ProcessInfo.trustedEnvironment) }

    /// These certificates, in place of the machine's.
    public init(_ certificates: [X509Certificate]) {
        sources = [CertificateIndex(certificates.map(\.der))]
        watch = nil
    }

    /// The certificates in a DER, PEM or PKCS #7 file, in place of the machine's. No path may have one that the
    /// file's trust settings reject.
    public init(contentsOf url: URL) throws(CertificateError) {
        sources = try CertificateFile.reading(url) { (file) throws(CertificateError) in
            [CertificateIndex(try file.certificates().map(\.der), rejected: file.rejected)]
        }
        watch = nil
    }

    /// `interval` is how long a pooled connection may go on before a change is noticed.
    package init(environment: [String: String], interval: Duration = .seconds(1)) {
        let watch = RootWatch(interval: interval)
        sources = SystemRoots.sources(environment: environment, watch: watch)
        self.watch = watch
    }
}
