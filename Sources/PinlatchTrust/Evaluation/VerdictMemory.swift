import Foundation
import PinlatchSupport

/// The acceptances of one evaluator, and so of one policy and one set of roots. Verifying a chain costs more than the
/// rest of a handshake, and a server shows the same one each time.
///
/// The handshake still proves that the server holds the leaf's key. Refusals are never kept.
final class VerdictMemory: Sendable {
    /// Everything of a connection that a decision reads.
    struct Question: Hashable {
        let host: HostName
        let certificates: [X509Certificate]
        let evidence: HandshakeEvidence
    }

    private struct Answer {
        let verdict: Verdict
        let validity: Range<Date>
    }

    static let capacity: Int = 128
    /// A folder of roots is read afresh for each decision, and a root that is taken out of it should soon stop working.
    static let lifetime: TimeInterval = 600

    private let answers: Locked<[Question: Answer]> = Locked([:])

    var count: Int { answers.withLock { $0.count } }

    func verdict(on question: Question, at now: Date, otherwise decide: () throws(Refusal) -> Verdict)
        throws(Refusal) -> Verdict
    {
        if let known = answers.withLock({ $0[question] }), known.validity.contains(now) { return known.verdict }
        let verdict: Verdict = try decide()
        guard verdict.validity.contains(now) else { return verdict }
        let end: Date = min(verdict.validity.upperBound, now + Self.lifetime)
        answers.withLock { answers in
            if answers.count >= Self.capacity, let victim = answers.keys.randomElement() { answers[victim] = nil }
            answers[question] = Answer(verdict: verdict, validity: now..<end)
        }
        return verdict
    }
}
