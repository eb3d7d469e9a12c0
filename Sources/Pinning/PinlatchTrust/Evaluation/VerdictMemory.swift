import FoundationEssentials
import PinlatchSupport

/// Everything of a connection that a decision reads.
package struct TrustQuestion: Hashable, Sendable {
    package let host: HostName
    private let certificates: [X509Certificate]
    private let evidence: HandshakeEvidence
    private let securityLevel: Int

    package init(_ presented: PresentedChain, for host: HostName) {
        self.host = host
        certificates = presented.certificates
        evidence = presented.evidence
        securityLevel = presented.securityLevel
    }
}

/// The acceptances of one evaluator, and so of one policy. Verifying a chain costs more than the
/// rest of a handshake, and a server shows the same one each time.
///
/// The handshake still proves that the server holds the leaf's key. Refusals are never kept.
final class VerdictMemory: Sendable {
    static let capacity: Int = 128

    private let answers: Locked<[TrustQuestion: Verdict]> = .init([:])

    var count: Int { answers.withLock { $0.count } }

    func verdict(on question: TrustQuestion, at now: Date, otherwise decide: () throws(Refusal) -> Verdict)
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
