import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// A stapled OCSP response, read against a path. Nothing in it counts until its signer has been checked.
struct Staple {
    let response: OCSPResponse
    let leaf: PathMember
    /// What it says of the leaf.
    let answers: [OCSPResponse.SingleResponse]
    /// The certificates that came with it.
    let responders: [PathMember]

    /// More than any real key costs. The server chooses these certificates, and nobody has vouched for them yet.
    private static let signerWorkLimit: Int = 250_000

    private let issuer: PathMember
    private let host: HostName

    init(der: Data, for chain: ValidatedChain) throws(RevocationFault) {
        guard let leaf = chain.members.first, let issuer = chain.members.dropFirst().first else {
            throw RevocationFault(
                "the OCSP response that \(chain.host) stapled can't be checked: the path has no issuer",
                remedy: "The server's certificate is itself the anchor. Trust its CA instead, or drop Stapling.")
        }
        self.leaf = leaf
        self.issuer = issuer
        host = chain.host
        do throws(OpenSSLError) {
            response = try OCSPResponse(der: der)
            answers = try response.singleResponses(for: leaf.parsed, issuer: issuer.parsed)
            // Each costs a signature check.
            guard response.certificates.count <= PresentedChain.countLimit else {
                throw OpenSSLError("take more certificates than the limit of \(PresentedChain.countLimit)")
            }
            responders = try response.certificates.map(PathMember.init)
        } catch {
            throw RevocationFault(
                "the OCSP response that \(chain.host) stapled is unusable: \(error)",
                remedy: "The server must staple its CA's answer, whole and in DER.")
        }
    }

    /// The signer must be the leaf's issuer, or a responder that it appointed (RFC 6960 §4.2.2.2).
    func checkSigner(by rules: HostRules, at now: Date) throws(RevocationFault) {
        guard CandidatePath.strongHashes.contains(response.signatureHash) else {
            throw fault("is signed with \(response.signatureHash)", "The responder must use SHA-256 or stronger.")
        }
        if response.isSigned(by: issuer.parsed) { return }
        // A renewed responder may have several certificates for its key, and one good one is enough.
        var objections: [String] = []
        for responder in responders
        where responder.signatureWork <= Self.signerWorkLimit && response.isSigned(by: responder.parsed) {
            guard let objection = objection(to: responder, by: rules, at: now) else { return }
            objections.append("is signed by \(responder.name), which \(objection)")
        }
        throw fault(
            objections.first ?? "is badly signed: neither \(issuer.name) nor a certificate sent with it signed it",
            "Either something intercepts this connection, or the server needs a new response from its CA.")
    }

    func fault(_ predicate: String, _ remedy: String) -> RevocationFault {
        RevocationFault("the OCSP response that \(host) stapled \(predicate)", remedy: remedy)
    }

    private func objection(to responder: PathMember, by rules: HostRules, at now: Date) -> String? {
        let value: X509Certificate = responder.value
        let parsed: ParsedCertificate = responder.parsed
        if !parsed.isDirectlyIssued(by: issuer.parsed) { return "was not issued by \(issuer.name)" }
        if parsed.hasUnusableExtension { return "has an extension that is malformed, or critical and unknown" }
        if !parsed.maySignOCSPResponses { return "lacks the key usages OCSPSigning and digitalSignature" }
        if value.keyHash == leaf.value.keyHash { return "has the server's own key, and so can't vouch for it" }
        if now < value.notBefore { return "is not valid until \(value.notBefore.timestamp)" }
        if now >= value.expiry { return "expired at \(value.notAfter.timestamp)" }
        if !parsed.keyKind.isAllowed { return "has a key that is not allowed: \(parsed.keyKind)" }
        if !CandidatePath.strongHashes.contains(parsed.signatureHash) {
            return "was certified with \(parsed.signatureHash)"
        }
        if rules.blocks(responder) { return "has the blocked key \(value.keyHash)" }
        let isListed: Bool = rules.revocationLists.lazy.map(\.parsed).contains {
            $0.bearsName(of: issuer.parsed) && $0.record(of: parsed) != nil && $0.isSigned(by: issuer.parsed)
        }
        return isListed ? "is on the CRL of \(issuer.name)" : nil
    }
}
