import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// The CRLs that bear the name of one certificate's issuer, and what they say of that certificate.
struct IssuerLists {
    private let subject: PathMember
    private let issuer: PathMember
    private let host: HostName
    private let now: Date
    /// The lists that the issuer's key signed.
    private var signed: [ParsedRevocationList] = []
    /// The others: damaged, forged, or signed by another key of a CA with this name.
    private var unsigned: [ParsedRevocationList] = []

    /// Nil if no list bears the name.
    init?(among lists: [ParsedRevocationList], for subject: PathMember, issuer: PathMember, host: HostName, now: Date) {
        self.subject = subject
        self.issuer = issuer
        self.host = host
        self.now = now
        for list in lists where list.bearsName(of: issuer.parsed) {
            if list.isSigned(by: issuer.parsed) { signed.append(list) } else { unsigned.append(list) }
        }
        if signed.isEmpty, unsigned.isEmpty { return nil }
    }

    /// One for each issuer on the path that has a list.
    static func along(_ chain: ValidatedChain, among lists: [ParsedRevocationList], at now: Date) -> [IssuerLists] {
        zip(chain.members, chain.members.dropFirst()).compactMap { subject, issuer in
            IssuerLists(among: lists, for: subject, issuer: issuer, host: chain.host, now: now)
        }
    }

    /// An entry counts whatever its list's dates: a revocation is for good, unless it is a hold.
    func checkNotListed() throws(RevocationFault) {
        for list in signed where list.unsupportedKind == nil {
            guard let record = list.record(of: subject.parsed) else { continue }
            if record.isHold, current.contains(where: { $0.thisUpdate > list.thisUpdate }) { continue }
            throw RevocationFault(revoked: subject, of: host, record, by: "the CRL of \(issuer.name)")
        }
    }

    /// Every list must be sound, and one must cover the certificate now.
    ///
    /// - Parameter others: Certificates that the policy or the path vouches for. Some may be the CA's other keys.
    func checkVouchedFor(knowing others: [X509Certificate]) throws(RevocationFault) {
        guard unsigned.allSatisfy({ isOfAnotherKey($0, among: others) }) else {
            throw fault("is badly signed", "Either it is damaged, or another CA of that name made it. Get it again.")
        }
        guard !signed.isEmpty else {
            throw fault("is signed by another key of that name", "The CA has several keys. Add the CRL of this one.")
        }
        guard issuer.parsed.maySignRevocationLists else {
            throw fault("is from a CA without cRLSign", "The CA's certificate needs cRLSign in its keyUsage.")
        }
        for list in signed { try checkForm(of: list) }
        guard !covering.isEmpty else {
            throw fault(
                "does not cover \(subject.name)",
                "Its issuingDistributionPoint limits it. Add the CRL that the certificate names.")
        }
        guard current.isEmpty else { return }
        let remedy: String = "Either the policy needs a current CRL, or the time is not \(now.timestamp)."
        if let end = covering.compactMap(\.nextUpdate).filter({ $0 <= now }).max() {
            throw fault("is stale since \(end.timestamp)", remedy)
        }
        throw fault("is not valid until \((covering.map(\.thisUpdate).min() ?? now).timestamp)", remedy)
    }

    var covering: [ParsedRevocationList] { signed.filter { $0.covers(subject.parsed) } }

    private var current: [ParsedRevocationList] {
        covering.filter { $0.thisUpdate <= now && now < $0.nextUpdate ?? .distantPast }
    }

    private func isOfAnotherKey(_ list: ParsedRevocationList, among others: [X509Certificate]) -> Bool {
        list.namesOtherKey(than: issuer.parsed)
            || others.lazy.filter { $0.subject == issuer.value.subject && $0.keyHash != issuer.value.keyHash }
                .compactMap { try? ParsedCertificate(der: $0.der) }.contains(where: list.isSigned)
    }

    private func checkForm(of list: ParsedRevocationList) throws(RevocationFault) {
        if let kind = list.unsupportedKind {
            throw fault("is \(kind), which is not supported", "Use the CA's own complete CRL in its place.")
        }
        guard CandidatePath.strongHashes.contains(list.signatureHash) else {
            throw fault("is signed with \(list.signatureHash)", "It must be issued again with SHA-256 or stronger.")
        }
        guard list.nextUpdate != nil else {
            throw fault("has no nextUpdate", "It could never go stale. It must be issued again with one.")
        }
    }

    private func fault(_ predicate: String, _ remedy: String) -> RevocationFault {
        RevocationFault(
            "the CRL of \(issuer.name), in the chain of \(host), \(predicate)",
            evidence: [Evidence(lists: signed + unsigned)], remedy: remedy)
    }
}
