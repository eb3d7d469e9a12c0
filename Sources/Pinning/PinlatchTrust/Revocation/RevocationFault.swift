import PinlatchOpenSSL
import PinlatchSupport

/// Why a revocation check failed: the certificate is revoked, or what should vouch for it does not.
struct RevocationFault: Error {
    let reason: String
    let evidence: [Evidence]
    let remedy: String

    init(_ reason: String, evidence: [Evidence] = [], remedy: String) {
        self.reason = reason
        self.evidence = evidence
        self.remedy = remedy
    }

    init(revoked member: PathMember, of host: HostName, _ record: RevocationRecord, by witness: String) {
        let when: String = record.date.map { " at \($0.timestamp)" } ?? ""
        let why: String = record.reason.map { " (\($0))" } ?? ""
        self.init(
            "\(member.name), in the chain of \(host), was revoked\(when)\(why), says \(witness)",
            remedy: "Either something intercepts this connection, or the server needs a new certificate.")
    }
}

extension ValidatedChain {
    func refusal(for fault: RevocationFault, by rule: RuleSource?) -> Refusal {
        Refusal(
            .revoked, host: host, reason: fault.reason,
            evidence: [evidence] + fault.evidence + (rule.map { [Evidence("checked by \($0)")] } ?? []), rule: rule,
            remedy: fault.remedy)
    }
}
