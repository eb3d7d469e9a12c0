import FoundationEssentials
import PinlatchSupport

/// Enough independent logs must have promised to publish the leaf.
struct TransparencyCheck: TimedCheck {
    private let rule: TransparencyRule
    private let chain: ValidatedChain
    private let now: Date
    /// Nil if the leaf is its own anchor.
    private let audit: TransparencyAudit?

    init(_ rule: TransparencyRule, _ chain: ValidatedChain, _ evidence: HandshakeEvidence, _ now: Date) {
        self.rule = rule
        self.chain = chain
        self.now = now
        audit = chain.members.dropFirst().first.map { issuer in
            TransparencyAudit(
                of: chain.leaf, parsed: chain.members[0].parsed, issuer: issuer.parsed, evidence: evidence,
                logs: rule.logList,
                at: now)
        }
    }

    var changes: [Date] { [rule.freshFrom, rule.staleFrom] + (audit?.findings.map(\.timestamp.time) ?? []) }

    func run() throws(Refusal) {
        if rule.isSkipped(at: now) { return }
        if rule.whenStale == .refuse, let staleness = rule.staleness(at: now) {
            throw refusal(
                "the Certificate Transparency of \(chain.host) can't be judged, since the log list \(staleness)",
                remedy: "WhenStale is refuse. \(refreshAdvice)")
        }
        guard let audit else {
            throw refusal(
                "the certificate of \(chain.host) is its own anchor, so it can't meet Certificate Transparency",
                evidence: [chain.evidence],
                remedy: "Trust the certificate's issuer instead, or don't require Certificate Transparency here.")
        }
        guard audit.meetsPolicy else {
            throw refusal(
                "the certificate of \(chain.host) lacks the SCTs that Certificate Transparency requires",
                evidence: audit.evidence + [chain.evidence], remedy: remedy(for: audit))
        }
    }

    private var refreshAdvice: String {
        rule.staleFrom == .distantPast
            ? "Give the app a current LogList, and set LogListDate to the day on which it was fetched."
            : "Give the app a current LogList, or check the clock."
    }

    private func remedy(for audit: TransparencyAudit) -> String {
        if audit.findings.contains(where: { $0.standing == .fromTheFuture }) {
            return "An SCT is dated after this machine's time. Check the clock."
        }
        if let staleness = rule.staleness(at: now) {
            return "The log list \(staleness), and may lack newer logs. \(refreshAdvice)"
        }
        if audit.findings.contains(where: { $0.standing == .unknownLog }) {
            return "If those logs are new, the app needs a newer LogList. Otherwise the server needs other SCTs."
        }
        return "Either something intercepts this connection, or the server needs a certificate that was logged."
    }

    private func refusal(_ reason: String, evidence: [Evidence] = [], remedy: String) -> Refusal {
        Refusal(
            .transparency, host: chain.host, reason: reason,
            evidence: evidence + [Evidence("required by \(rule.source)")], rule: rule.source, remedy: remedy)
    }
}
