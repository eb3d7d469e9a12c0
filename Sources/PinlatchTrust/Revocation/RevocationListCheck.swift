import Foundation
import PinlatchOpenSSL
import PinlatchSupport

/// Checks each certificate below the anchor against the host's CRLs that bear its issuer's name.
struct RevocationListCheck: TimedCheck {
    let rules: HostRules
    let chain: ValidatedChain
    let now: Date

    var changes: [Date] {
        rules.revocationLists.compactMap { try? $0.parsed() }
            .filter { list in chain.members.dropFirst().contains { list.bearsName(of: $0.parsed) } }
            .flatMap { [$0.thisUpdate, $0.nextUpdate ?? .distantFuture] }
    }

    func run() throws(Refusal) {
        guard !rules.revocationLists.isEmpty else { return }
        do { try check(read()) } catch { throw chain.refusal(for: error, by: rules.revocationListsSource) }
    }

    private func check(_ lists: [ParsedRevocationList]) throws(RevocationFault) {
        let steps: [IssuerLists] = zip(chain.members, chain.members.dropFirst()).compactMap { subject, issuer in
            IssuerLists(among: lists, for: subject, issuer: issuer, host: chain.host, now: now)
        }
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
        let anchors: [X509Certificate] = rules.anchors?.anchors.map(\.certificate) ?? []
        for step in steps { try step.checkVouchedFor(knowing: chain.certificates + anchors) }
    }

    private func read() throws(RevocationFault) -> [ParsedRevocationList] {
        do { return try rules.revocationLists.map { (list) throws(OpenSSLError) in try list.parsed() } } catch {
            throw RevocationFault("a CRL for \(chain.host) is malformed: \(error)", remedy: "Get it again from its CA.")
        }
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
