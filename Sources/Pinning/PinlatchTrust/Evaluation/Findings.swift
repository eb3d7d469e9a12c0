import FoundationEssentials

/// What the checks on one validated path have found so far.
struct Findings {
    private let chain: ValidatedChain
    private let now: Date
    private var validity: Range<Date> = Date.distantPast..<Date.distantFuture
    private var reportOnlyFailures: [Refusal] = []
    private var checksPassed: Int = 0

    init(for chain: ValidatedChain, by rules: HostRules, at now: Date) {
        self.chain = chain
        self.now = now
        expect(changesAt: rules.anchors?.anchors.flatMap(\.window.edges) ?? [])
        expect(changesAt: chain.certificates.flatMap { [$0.notBefore, $0.expiry] })
        expect(changesAt: EarlyWarnings(for: rules).changes)
    }

    /// Runs a check. In report-only mode its refusal is kept instead of thrown.
    mutating func apply(_ check: some TimedCheck, reportOnly: Bool = false) throws(Refusal) {
        expect(changesAt: check.changes)
        do { try check.run() } catch {
            var refusal: Refusal = error
            refusal.validatedChain = chain
            refusal.checksPassed = checksPassed
            guard reportOnly else { throw refusal }
            reportOnlyFailures.append(refusal)
        }
        checksPassed += 1
    }

    /// The verdict holds between the nearest two moments at which an input changes.
    private mutating func expect(changesAt edges: [Date]) {
        for edge in edges where validity.contains(edge) {
            validity = edge <= now ? edge..<validity.upperBound : validity.lowerBound..<edge
        }
    }

    var verdict: Verdict { Verdict(chain: chain, validity: validity, reportOnlyFailures: reportOnlyFailures) }
}

/// A check on a validated path whose outcome depends on the time.
protocol TimedCheck {
    /// Every moment at which the same evidence could get another outcome.
    var changes: [Date] { get }

    func run() throws(Refusal)
}
