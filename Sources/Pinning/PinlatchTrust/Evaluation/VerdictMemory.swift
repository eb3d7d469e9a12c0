import FoundationEssentials
import PinlatchSupport

/// The acceptances of one evaluator, and so of one policy. Verifying a chain costs more than the
/// rest of a handshake, and a server shows the same one each time.
///
/// The handshake still proves that the server holds the leaf's key. Refusals are never kept.
final class VerdictMemory: Sendable {
    /// Everything of a connection that a decision reads.
    struct Question: Hashable {
        let host: HostName
        let certificates: [X509Certificate]
        let evidence: HandshakeEvidence
        let securityLevel: Int
    }

    static let capacity: Int = 128

    private let answers: Locked<[Question: Verdict]> = .init([:])

    var count: Int { answers.withLock { $0.count } }

    func verdict(on question: Question, at now: Date, otherwise decide: () throws(Refusal) -> Verdict)
        throws(Refusal) -> Verdict
    {
        if let known = answers.withLock({ $0[question] }), known.holds(at: now) { return known }
        let verdict: Verdict = try decide()
        answers.withLock { answers in
            if answers.count >= Self.capacity, let victim = answers.keys.randomElement() { answers[victim] = nil }
            answers[question] = verdict
        }
        return verdict
    }
}
