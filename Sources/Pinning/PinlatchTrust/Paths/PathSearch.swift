/// Finds the ways in which the certificates that were sent could lead to an anchor, shortest first.
///
/// OpenSSL follows one way and doesn't turn back. We list them by their names, and let it verify each.
struct PathSearch {
    /// Each path costs signature checks.
    static let pathLimit: Int = 32
    /// Sixteen certificates of one name can be ordered in 16! ways.
    static let stepLimit: Int = 1024

    private(set) var paths: [CandidatePath] = []
    private var isCutShort: Bool = false
    private var longest: CandidatePath
    private let sent: SentCertificates
    private let anchors: TrustedIssuers

    init(from sent: SentCertificates, to anchors: TrustedIssuers) {
        self.sent = sent
        self.anchors = anchors
        longest = CandidatePath(leaf: sent.leaf)
        if anchors.contains(sent.leaf) { paths.append(longest) }

        var trustedIssuers: [X509Certificate: [PathMember]] = [:]
        var queue: ArraySlice<CandidatePath> = [longest]
        while let partial = queue.popFirst() {
            longest = partial
            let top: PathMember = partial.top
            let trusted: [PathMember] = trustedIssuers[top.value] ?? anchors.issuers(of: top)
            trustedIssuers[top.value] = trusted
            paths += trusted.filter { !partial.loops(at: $0) }.map(partial.extended)
            if paths.count >= Self.pathLimit {
                isCutShort = true
                paths = Array(paths.prefix(Self.pathLimit))
                return
            }
            for issuer in sent.others where top.parsed.mayBeIssued(by: issuer.parsed) && !partial.loops(at: issuer) {
                if queue.endIndex < Self.stepLimit {
                    queue.append(partial.extended(by: issuer))
                } else {
                    isCutShort = true
                }
            }
        }
    }

    /// Says so if the search stopped early, since a path that was never tried might have passed.
    func notingLimit(in refusal: Refusal) -> Refusal {
        guard isCutShort else { return refusal }
        let limit: String = paths.count == Self.pathLimit ? "\(Self.pathLimit) paths" : "\(Self.stepLimit) steps"
        var refusal: Refusal = refusal
        refusal.evidence.append(Evidence("the search stopped at its limit of \(limit)"))
        return refusal
    }

    /// Says why there is no path.
    func refusal(for host: HostName) -> Refusal {
        Refusal(
            .untrustedChain, host: host,
            reason: "the certificate of \(host) leads to no trusted \(anchors.rule == nil ? "root" : "anchor")",
            evidence: [
                Evidence("chain that was sent, unverified", chain: ([sent.leaf] + sent.others).map(\.value)),
                Evidence("ends at the issuer", [longest.top.value.issuer]),
            ] + anchors.evidence,
            rule: anchors.rule,
            remedy: anchors.rule == nil
                ? "Either something intercepts this connection, the server omits an intermediate, "
                    + "or its CA is private and belongs in Anchors."
                : "Either something intercepts this connection, the server omits an intermediate, or its CA changed.")
    }
}
