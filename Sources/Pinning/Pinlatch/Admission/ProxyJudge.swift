import PinlatchOpenSSL

/// Judges an https proxy by the default rules. It stamps nothing, so the proxy can never pass for an origin.
final class ProxyJudge: HandshakeJudge {
    let offer: HandshakeOffer
    private let rules: HostRules
    private let term: PolicyTerm
    private let report: (Result<ProxyCredentials, Refusal>) -> Void

    init(
        host: HostName, term: PolicyTerm, asksForStaple: Bool,
        report: @escaping (Result<ProxyCredentials, Refusal>) -> Void
    ) {
        rules = term.proxyEvaluator.policy.rules(for: host)
        offer = rules.offer(askingForStaple: asksForStaple)
        self.term = term
        self.report = report
    }

    func accepts(_ server: ServerCredentials, on connection: ClientConnection) -> Bool {
        let shown = ProxyCredentials(host: rules.host, chain: PresentedChain(server))
        do { try shown.check(under: term) } catch {
            report(.failure(error))
            return false
        }
        report(.success(shown))
        return true
    }

    func negotiationFailed(_ failure: NegotiationFailure) { report(.failure(rules.refusal(for: failure).ofProxy)) }

    /// A proxy gets no certificate, even if the policy has an identity for its host.
    func answersCertificateRequest(on connection: ClientConnection) -> Bool { true }

    func serverObjected(_ alert: String) {}

    func declinedRenegotiation() {}
}

/// What an https proxy showed in its handshake.
struct ProxyCredentials {
    let host: HostName
    let chain: PresentedChain

    func check(under term: PolicyTerm) throws(Refusal) {
        let evaluator: TrustEvaluator = term.proxyEvaluator
        let judgement: Judgement = evaluator.judge(chain, by: evaluator.policy.rules(for: host), at: term.now())
        if case .failure(let refusal) = judgement.result { throw refusal.ofProxy }
    }
}

extension Refusal {
    fileprivate var ofProxy: Refusal {
        var refusal: Refusal = self
        refusal.remedy =
            "This is the proxy. The default rules judge it, with the roots, AdditionalAnchors and BlockedKeys."
        return refusal
    }
}
