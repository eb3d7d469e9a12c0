import Foundation

/// What the checks on one validated path have found so far.
struct Findings {
    private let chain: ValidatedChain
    private let now: Date
    private var validity: Range<Date> = Date.distantPast..<Date.distantFuture
    private var reportOnlyFailures: [Refusal] = []

    init(for chain: ValidatedChain, by rules: HostRules, at now: Date) {
        self.chain = chain
        self.now = now
        let pinWindows: [ValidityWindow] = rules.pinSets.flatMap { $0.pins.map(\.window) }
        for window in pinWindows + (rules.anchors?.anchors.map(\.window) ?? []) {
            expect(changeAt: window.notBefore)
            expect(changeAt: window.notAfter)
        }
        for certificate in chain.certificates {
            expect(changeAt: certificate.notBefore)
            expect(changeAt: certificate.expiry)
        }
    }

    /// Notes a moment at which an input changes. The verdict holds between the nearest two.
    mutating func expect(changeAt edge: Date?) {
        guard let edge, validity.contains(edge) else { return }
        validity = edge <= now ? edge..<validity.upperBound : validity.lowerBound..<edge
    }

    /// Runs a check. In report-only mode its refusal is kept instead of thrown.
    mutating func apply(reportOnly: Bool = false, _ check: () throws(Refusal) -> Void) throws(Refusal) {
        do { try check() } catch {
            var refusal: Refusal = error
            refusal.validatedChain = chain
            guard reportOnly else { throw refusal }
            reportOnlyFailures.append(refusal)
        }
    }

    var verdict: Verdict { Verdict(chain: chain, validity: validity, reportOnlyFailures: reportOnlyFailures) }
}
