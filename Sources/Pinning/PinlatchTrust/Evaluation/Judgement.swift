import FoundationEssentials
import PinlatchSupport

/// A decision, and the events that it raises once it is acted on.
package struct Judgement: Sendable {
    package let result: Result<Verdict, Refusal>
    package let events: [TrustEvent]

    init(_ decided: Result<Verdict, Refusal>, of presented: PresentedChain, by rules: HostRules, at now: Date) {
        func withPresentedChain(_ refusal: Refusal) -> Refusal {
            var refusal: Refusal = refusal
            refusal.presentedChain = presented.certificates
            return refusal
        }
        result = decided.mapError(withPresentedChain).map { verdict in
            var verdict = verdict
            verdict.reportOnlyFailures = verdict.reportOnlyFailures.map(withPresentedChain)
            return verdict
        }
        let warnings: [TrustEvent] = EarlyWarnings(for: rules).events(on: try? decided.get().chain, at: now)
        events =
            rules.pinSets.filter { $0.applies(at: now) }.compactMap {
                Self.expiryEvent(of: $0, for: rules.host, at: now)
            }
            + Self.staleListEvents(for: rules, at: now) + warnings + Self.events(of: result)
    }

    private static func expiryEvent(of pinSet: PinSet, for host: HostName, at now: Date) -> TrustEvent? {
        guard let end = pinSet.end, end <= now else { return nil }
        let effect: String = pinSet.whenPinsExpire == .unpin ? "no longer apply" : "match nothing"
        return TrustEvent(
            .pinsExpired, host: host,
            message: "the pins of \(host) ended at \(end.timestamp) and \(effect) (\(pinSet.source))")
    }

    private static func staleListEvents(for rules: HostRules, at now: Date) -> [TrustEvent] {
        guard let rule = rules.transparency, let staleness = rule.staleness(at: now) else { return [] }
        let effect = rule.isSkipped(at: now) ? ", so Certificate Transparency is not checked" : ""
        return [
            TrustEvent(.staleLogList, host: rules.host, message: "the log list for \(rules.host) \(staleness)\(effect)")
        ]
    }

    private static func events(of result: Result<Verdict, Refusal>) -> [TrustEvent] {
        switch result {
        case .failure(let refusal):
            return [TrustEvent(clockBehind: refusal), TrustEvent(refused: refusal)].compactMap(\.self)
        case .success(let verdict):
            let host: HostName = verdict.chain.host
            let failures: [TrustEvent] = verdict.reportOnlyFailures.map {
                TrustEvent(.reportOnlyFailure, host: host, message: "\($0.reason) (\($0.code))", refusal: $0)
            }
            return failures + [TrustEvent(.accepted, host: host, message: "\(host) has \(verdict.chain.leaf.keyHash)")]
        }
    }
}

/// Proof that a chain passed every check for a host. Only the evaluator can make one.
public struct Verdict: Sendable {
    /// The path that passed.
    public let chain: ValidatedChain
    /// The times at which the same evidence and roots get the same answer. Outside them, judge the chain again.
    public let validity: Range<Date>
    /// The failures that report-only mode let through.
    public internal(set) var reportOnlyFailures: [Refusal]
    /// The system's roots as they were, if it rests on them.
    var roots: RootWatch.Edition?

    /// Whether a connection that carries this may go on without being judged again.
    package func holds(at now: Date) -> Bool { validity.contains(now) && (roots?.isCurrent ?? true) }
}
