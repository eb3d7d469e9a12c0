import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// Checks each certificate below the anchor against the host's CRLs that bear its issuer's name.
struct RevocationListCheck: TimedCheck {
    let rules: HostRules
    let chain: ValidatedChain
    let anchors: TrustedIssuers
    let now: Date

    var changes: [Date] {
        rules.revocationLists.map(\.parsed)
            .filter { list in chain.members.dropFirst().contains { list.bearsName(of: $0.parsed) } }
            .flatMap { [$0.thisUpdate, $0.noticeStart, $0.nextUpdate ?? .distantFuture] }
    }

    func run() throws(Refusal) {
        guard !rules.revocationLists.isEmpty else { return }
        do { try check(rules.revocationLists.map(\.parsed)) } catch {
            throw chain.refusal(for: error, by: rules.revocationListsSource)
        }
    }

    private func check(_ lists: [ParsedRevocationList]) throws(RevocationFault) {
        let steps = IssuerLists.along(chain, among: lists, at: now)
        // Otherwise a list of the wrong CA would switch the rule off unseen.
        guard !steps.isEmpty else {
            throw RevocationFault(
                "no CRL of the policy is from an issuer in the chain of \(chain.host)",
                evidence: [Evidence(lists: lists)],
                remedy: chain.members.count == 1
                    ? "The server's certificate is itself the anchor. Trust its CA instead, or use BlockedKeys."
                    : "Either something intercepts this connection, or the policy needs the CRL of the server's CA.")
        }
        // A revocation tells more than a fault in some other list.
        for step in steps { try step.checkNotListed() }
        let known = chain.certificates + (rules.anchors?.anchors.map(\.certificate) ?? [])
        for step in steps { try step.checkVouchedFor(knowing: known) }
        try checkAnchorHasList(among: lists)
    }

    /// Otherwise a CA that one root has revoked would pass by a cross-sign from another.
    private func checkAnchorHasList(among lists: [ParsedRevocationList]) throws(RevocationFault) {
        guard let own = chain.members.last, !lists.contains(where: { $0.bearsName(of: own.parsed) }),
            let other = anchors.issuer(ofAny: lists)
        else { return }
        throw RevocationFault(
            "the chain of \(chain.host) ends at \(own.name), which has no CRL in the policy as \(other.name) has",
            evidence: [Evidence(lists: lists)],
            remedy: "Either a cross-sign is used to get around a revocation, or the policy needs this root's CRL too.")
    }
}

extension Evidence {
    init(lists: [ParsedRevocationList]) {
        let lines: [String] = lists.prefix(20).map {
            "\($0.issuer)  from \($0.thisUpdate.timestamp)" + ($0.nextUpdate.map { "  until \($0.timestamp)" } ?? "")
        }
        self.init("CRLs", lines + (lists.count > 20 ? ["and \(lists.count - 20) more"] : []))
    }
}
