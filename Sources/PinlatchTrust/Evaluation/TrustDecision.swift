import Foundation

/// The whole trust decision for one host at one moment. Each line calls one check, which throws to refuse.
struct TrustDecision {
    let rules: HostRules
    let roots: [any IssuerSource]
    let checks: [CustomCheck]
    let now: Date

    /// Accepts if any one path passes every check. Otherwise the refusal is that of the path that got furthest.
    func decide(_ presented: PresentedChain) throws(Refusal) -> Verdict {
        try rules.checkListed()
        let sent: SentCertificates = try presented.checkLimits(for: rules.host)
        let anchors: TrustedIssuers = try TrustedIssuers(for: rules, roots: roots, at: now)
        let search: PathSearch = PathSearch(from: sent, to: anchors)

        var outcomes: PathOutcomes = PathOutcomes(deadEnd: { search.refusal(for: rules.host) })
        for path in search.paths {
            outcomes.record { () throws(Refusal) in try judge(path, with: presented.evidence) }
            if outcomes.hasCleanPass { break }
        }
        do { return try outcomes.best() } catch { throw search.notingLimit(in: error) }
    }

    private func judge(_ path: CandidatePath, with evidence: HandshakeEvidence) throws(Refusal) -> Verdict {
        let chain: ValidatedChain = try ValidatedChain(validating: path, for: rules.host, at: now)
        var findings: Findings = Findings(for: chain, by: rules, at: now)
        try findings.apply(BlockedKeyCheck(rules: rules, chain: chain))
        for pinSet in rules.pinSets {
            try findings.apply(PinCheck(pinSet, chain, now), reportOnly: pinSet.isReportOnly)
        }
        try findings.apply(RevocationListCheck(rules: rules, chain: chain, now: now))
        try findings.apply(StapleCheck(rules: rules, chain: chain, evidence: evidence, now: now))
        if let rule = rules.transparency {
            try findings.apply(TransparencyCheck(rule, chain, evidence, now), reportOnly: rule.isReportOnly)
        }
        for check in checks { try findings.apply(check.bound(to: chain)) }
        return findings.verdict
    }
}
