import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// What is trusted for one host at one moment: its own anchors if it has any, and otherwise the roots.
struct TrustedIssuers {
    private let sources: [any IssuerSource]
    private let anchorSet: AnchorSet?

    init(for rules: HostRules, roots: [any IssuerSource], at now: Date) throws(Refusal) {
        anchorSet = rules.anchors
        guard let anchorSet else {
            sources = roots
            return
        }
        sources = [CertificateIndex(anchorSet.anchors.filter { $0.window.contains(now) }.map(\.certificate.der))]
        if let end = ValidityWindow.end(of: anchorSet.anchors.map(\.window)), end <= now {
            throw Refusal(
                .pinsExpired, host: rules.host, reason: "the last anchor of \(rules.host) ended at \(end.timestamp)",
                evidence: evidence, rule: anchorSet.source, remedy: "The app needs a policy with a current anchor.")
        }
    }

    var rule: RuleSource? { anchorSet?.source }

    func contains(_ member: PathMember) -> Bool {
        named(member.parsed.subjectHash).contains { $0.value == member.value }
    }

    func checkTrustSettings(of path: CandidatePath, for host: HostName) throws(Refusal) {
        for member in path.members where sources.contains(where: { $0.rejects(member) }) {
            throw path.refusal(
                .untrustedChain, host, "the roots' trust settings reject \(member.name), in the chain of \(host)",
                remedy: "The server needs a chain without that certificate.")
        }
    }

    func issuers(of member: PathMember) -> [PathMember] {
        named(member.parsed.issuerHash).filter { member.parsed.mayBeIssued(by: $0.parsed) }
    }

    /// A root or anchor in whose name one of the lists is issued. An anchor counts even outside its window.
    func issuer(ofAny lists: [ParsedRevocationList]) -> PathMember? {
        var places = sources
        if let anchorSet { places = [CertificateIndex(anchorSet.anchors.map(\.certificate.der))] }
        for list in lists {
            let namesakes = places.flatMap { $0.certificates(named: list.series.issuer) }
            if let found = namesakes.first(where: { list.bearsName(of: $0.parsed) }) { return found }
        }
        return nil
    }

    var evidence: [Evidence] {
        guard let anchorSet else {
            let faults: [String] = sources.flatMap(\.faults)
            return faults.isEmpty ? [] : [Evidence("roots that could not be read", faults)]
        }
        let lines: [String] = anchorSet.anchors.map {
            "\($0.certificate.keyHash)  \($0.certificate.subject)" + $0.window.annotation
        }
        return [Evidence("anchored by \(anchorSet.source)", lines)]
    }

    private func named(_ subject: NameHash) -> [PathMember] {
        var seen: Set<X509Certificate> = []
        return sources.flatMap { $0.certificates(named: subject) }.filter { seen.insert($0.value).inserted }
    }
}
