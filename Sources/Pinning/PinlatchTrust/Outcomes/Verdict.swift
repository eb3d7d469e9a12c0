import FoundationEssentials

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
