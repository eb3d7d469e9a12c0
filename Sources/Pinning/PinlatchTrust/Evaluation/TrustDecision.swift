import FoundationEssentials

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
        let anchors = try TrustedIssuers(for: rules, roots: roots, at: now)
        let search = PathSearch(from: sent, to: anchors)

        var outcomes = PathOutcomes(deadEnd: { search.refusal(for: rules.host) })
        var budget = PathBudget()
        for path in search.paths {
            outcomes.record { () throws(Refusal) in
                try budget.pay(for: path, of: rules.host)
                try anchors.checkTrustSettings(of: path, for: rules.host)
                let chain = try ValidatedChain(
                    validating: path, for: rules.host, at: now, securityLevel: presented.securityLevel)
                budget.pay(forEvidenceOf: size(of: presented.evidence, for: chain))
                return try judge(chain, with: presented.evidence, anchors: anchors)
            }
            if outcomes.hasCleanPass { break }
        }
        do { return try outcomes.best() } catch { throw budget.notingLimit(in: search.notingLimit(in: error)) }
    }

    private func judge(_ chain: ValidatedChain, with evidence: HandshakeEvidence, anchors: TrustedIssuers)
        throws(Refusal) -> Verdict
    {
        var findings = Findings(for: chain, by: rules, at: now)
        try findings.apply(BlockedKeyCheck(rules: rules, chain: chain))
        for pinSet in rules.pinSets {
            try findings.apply(PinCheck(pinSet, chain, now), reportOnly: pinSet.isReportOnly)
        }
        try findings.apply(RevocationListCheck(rules: rules, chain: chain, anchors: anchors, now: now))
        try findings.apply(StapleCheck(rules: rules, chain: chain, evidence: evidence, now: now))
        if let rule = rules.transparency {
            try findings.apply(TransparencyCheck(rule, chain, evidence, now), reportOnly: rule.isReportOnly)
        }
        for check in checks { try findings.apply(check.bound(to: chain)) }
        return findings.verdict
    }

    /// The bytes that may hold signatures for those checks to verify.
    private func size(of evidence: HandshakeEvidence, for chain: ValidatedChain) -> Int {
        let timestamps = rules.transparency == nil ? 0 : chain.leaf.der.count + (evidence.sctList?.count ?? 0)
        return timestamps + (evidence.ocspResponse?.count ?? 0)
    }
}
