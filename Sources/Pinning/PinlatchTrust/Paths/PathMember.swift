import FoundationEssentials
import PinlatchOpenSSL

/// A certificate both as a value and as OpenSSL holds it.
struct PathMember: Sendable {
    let value: X509Certificate
    let parsed: ParsedCertificate

    init(_ parsed: ParsedCertificate) throws(OpenSSLError) {
        value = try X509Certificate(parsed)
        self.parsed = parsed
    }

    init(der: Data) throws(OpenSSLError) {
        try self.init(ParsedCertificate(der: der))
    }
}

/// Certificates whose names link a leaf to an anchor. Nothing about them is checked yet.
struct CandidatePath {
    let leaf: PathMember
    var issuers: [PathMember] = []

    var members: [PathMember] { [leaf] + issuers }
    var top: PathMember { issuers.last ?? leaf }

    func extended(by issuer: PathMember) -> CandidatePath { CandidatePath(leaf: leaf, issuers: issuers + [issuer]) }

    /// Whether a subject and key are on the path already: no path needs them twice (RFC 4158 §2.4.2).
    func loops(at issuer: PathMember) -> Bool {
        members.contains { $0.value.keyHash == issuer.value.keyHash && $0.value.subject == issuer.value.subject }
    }
}
