import FoundationEssentials

/// A rule of the app's own. It sees only chains that passed everything else, so it can refuse but never admit.
public struct CustomCheck: Sendable {
    /// The name by which a refusal mentions the check.
    public let name: String
    private let body: @Sendable (ValidatedChain) throws -> Void

    /// Makes a check that refuses by throwing. The error's description goes into the refusal.
    ///
    /// A client runs it on a worker, and one that takes over 100 ms costs its request a second handshake. Other
    /// transfers wait for it when an open connection is judged again, and always for URLSession.
    public init(_ name: String, check: @escaping @Sendable (ValidatedChain) throws -> Void) {
        self.name = name
        body = check
    }

    func bound(to chain: ValidatedChain) -> some TimedCheck { Bound(check: self, chain: chain) }

    private struct Bound: TimedCheck {
        let check: CustomCheck
        let chain: ValidatedChain

        var changes: [Date] { [] }

        func run() throws(Refusal) { try check.run(on: chain) }
    }

    private func run(on chain: ValidatedChain) throws(Refusal) {
        do { try body(chain) } catch {
            throw Refusal(
                .customCheck, host: chain.host, reason: "the check \"\(name)\" refused \(chain.host): \(error)",
                evidence: [chain.evidence], remedy: "This rule is in the app's code, not in its policy.")
        }
    }
}
