import FoundationEssentials
import PinlatchSupport

/// Judges handshakes on workers when the app has checks of its own, so that a slow check holds up no other transfer.
///
/// libcurl can't suspend a handshake. One whose judgement doesn't come at once is dropped, and if the chain passes, the
/// checks' word is kept for a moment, for the handshake that follows. Each policy has its own runner.
package final class CheckRunner: Sendable {
    /// A judgement on its way. Handshakes that show the same share it.
    package final class Inquiry: Sendable {
        fileprivate let start: ContinuousClock.Instant = .now
        fileprivate let outcome: Awaited<Judgement?> = .init(nil)
        fileprivate let done: Monitor = .init()

        /// Nil if it has not come by then.
        func judgement(by end: ContinuousClock.Instant) async throws(CancellationError) -> Judgement? {
            await outcome.wait(timeLimit: end - .now) { $0 != nil }
            if Task.isCancelled { throw CancellationError() }
            return outcome.current
        }
    }

    enum Answer {
        case given(Judgement)
        case pending(Inquiry)
    }

    private struct State {
        var inquiries: [TrustQuestion: Inquiry] = [:]
        /// The hosts whose last judgement was too slow to wait for.
        var slowHosts: Set<HostName> = []
        /// The paths that passed such a judgement, and when.
        var passes: [(chain: ValidatedChain, time: ContinuousClock.Instant)] = []
    }

    /// How long a pass is kept, and an inquiry that may be stuck is joined.
    private static let memory: Duration = .seconds(10)

    private let evaluator: TrustEvaluator
    private let patience: Duration
    private let state: Locked<State> = .init(State())

    init?(for evaluator: TrustEvaluator, patience: Duration) {
        guard evaluator.hasChecks else { return nil }
        self.evaluator = evaluator
        self.patience = patience
    }

    func judge(_ presented: PresentedChain, by rules: HostRules, at now: Date) -> Answer {
        if let judgement = judgeByPasses(presented, by: rules, at: now) { return .given(judgement) }
        let inquiry: Inquiry = inquire(into: presented, by: rules, at: now)
        let end: Date = Date() + (state.withLock { $0.slowHosts.contains(rules.host) } ? 0 : patience / .seconds(1))
        return inquiry.done.withLock {
            while inquiry.outcome.current == nil, inquiry.done.wait(until: end) {}
            if let judgement = inquiry.outcome.current { return .given(judgement) }
            state.withLock { _ = $0.slowHosts.insert(rules.host) }
            return .pending(inquiry)
        }
    }

    /// Everything but the app's checks is judged anew. Nil unless it passes.
    private func judgeByPasses(_ presented: PresentedChain, by rules: HostRules, at now: Date) -> Judgement? {
        let passed: [[X509Certificate]] = state.withLock { state in
            state.passes.removeAll { $0.time + Self.memory < .now }
            return state.passes.filter { $0.chain.host == rules.host }.map(\.chain.certificates)
        }
        guard !passed.isEmpty else { return nil }
        let standIn = CustomCheck("passed") { if !passed.contains($0.certificates) { throw CancellationError() } }
        let judgement: Judgement = evaluator.judge(presented, by: rules, at: now, asking: [standIn])
        return (try? judgement.result.get()) == nil ? nil : judgement
    }

    private func inquire(into presented: PresentedChain, by rules: HostRules, at now: Date) -> Inquiry {
        let question = TrustQuestion(presented, for: rules.host)
        return state.withLock { state in
            if let known = state.inquiries[question], .now < known.start + Self.memory { return known }
            let inquiry = Inquiry()
            state.inquiries[question] = inquiry
            // One that has been replaced, and that nobody waits for, is dropped unasked.
            BlockingQueue(for: .checks).enqueue { [self, weak inquiry] in
                if let inquiry { finish(inquiry, on: question, with: evaluator.judge(presented, by: rules, at: now)) }
            }
            return inquiry
        }
    }

    private func finish(_ inquiry: Inquiry, on question: TrustQuestion, with judgement: Judgement) {
        inquiry.done.withLock {
            state.withLock { state in
                if state.inquiries[question] === inquiry { state.inquiries[question] = nil }
                let wasSlow: Bool = state.slowHosts.contains(question.host) || inquiry.start + patience < .now
                if wasSlow, let verdict = try? judgement.result.get() { state.passes.append((verdict.chain, .now)) }
                if .now <= inquiry.start + patience { state.slowHosts.remove(question.host) }
            }
            inquiry.outcome.update { $0 = judgement }
            inquiry.done.broadcast()
        }
    }
}
