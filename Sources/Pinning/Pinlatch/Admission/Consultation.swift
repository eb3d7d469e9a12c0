import FoundationEssentials
import PinlatchSupport

/// Puts one hop's chains to the app's own checks. These run on workers, so that a slow one holds up no other transfer.
///
/// libcurl can't suspend a handshake. One whose answer doesn't come at once is given up, and made again with the answer.
final class Consultation: Sendable {
    private struct Question: Hashable {
        let check: Int
        let chain: [X509Certificate]
    }

    private struct Unanswered: Error {}

    /// How long the engine waits for a check that was quick the last time.
    private static let patience: TimeInterval = 0.05

    /// Nil while the check runs.
    private let answers: Awaited<[Question: Result<Void, any Error>?]> = .init([:])

    /// Whether a check is still running.
    var isOpen: Bool { Self.isOpen(answers.current) }

    /// Nil if the answer rests on a check that has yet to answer.
    func judge(_ presented: PresentedChain, by rules: HostRules, under term: PolicyTerm, at now: Date) -> Judgement? {
        let lacksAnswer = Locked(false)
        let checks: [CustomCheck] = term.evaluator.checks.enumerated().map { index, check in
            CustomCheck(check.name) { [self] chain in
                let question = Question(check: index, chain: chain.certificates)
                if !answers.current.keys.contains(question) { ask(question, under: term) { try check.body(chain) } }
                if let answer = answers.current[question] ?? nil { return try answer.get() }
                lacksAnswer.withLock { $0 = true }
                throw Unanswered()
            }
        }
        let judgement: Judgement = term.evaluator.judge(presented, by: rules, at: now, asking: checks)
        if lacksAnswer.current, case .failure = judgement.result { return nil }
        // A check may depend on anything, so an answer serves one judgement.
        answers.update { $0 = [:] }
        return judgement
    }

    /// False if a check is still running at the end.
    func wait(until end: ContinuousClock.Instant) async throws(CancellationError) -> Bool {
        let isOver: Bool = await answers.wait(timeLimit: end - .now) { !Self.isOpen($0) }
        if Task.isCancelled { throw CancellationError() }
        return isOver && .now < end
    }

    private func ask(_ question: Question, under term: PolicyTerm, _ check: @escaping @Sendable () throws -> Void) {
        answers.update { $0[question] = .some(nil) }
        let done = Monitor()
        BlockingQueue(runsAppCode: true).enqueue { [answers] in
            let start = Date()
            let answer = Result(catching: check)
            term.hasSlowChecks.withLock { $0 = Date() > start + Self.patience }
            answers.update { if $0.keys.contains(question) { $0[question] = answer } }
            done.withLock(done.signal)
        }
        guard !term.hasSlowChecks.current else { return }
        let end = Date() + Self.patience
        done.withLock {
            while case .some(nil) = answers.current[question] {
                guard done.wait(until: end) else { return term.hasSlowChecks.withLock { $0 = true } }
            }
        }
    }

    private static func isOpen(_ answers: [Question: Result<Void, any Error>?]) -> Bool {
        answers.values.contains { $0 == nil }
    }
}
