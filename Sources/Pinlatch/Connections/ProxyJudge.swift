import PinlatchOpenSSL

/// Judges an https proxy by the default rules. It stamps nothing, so the proxy can never pass for an origin.
final class ProxyJudge: HandshakeJudge {
    private let rules: HostRules
    private let term: PolicyTerm
    private let refuse: (Refusal) -> Void

    init(host: HostName, term: PolicyTerm, refuse: @escaping (Refusal) -> Void) {
        rules = term.proxyEvaluator.policy.rules(for: host)
        self.term = term
        self.refuse = refuse
    }

    var offer: HandshakeOffer { rules.offer }

    func accepts(_ server: ServerCredentials, on connection: ClientConnection) -> Bool {
        switch term.proxyEvaluator.judge(PresentedChain(server), by: rules, at: term.now()).result {
        case .success:
            return true
        case .failure(let refusal):
            report(refusal)
            return false
        }
    }

    func negotiationFailed(_ failure: NegotiationFailure) { report(rules.refusal(for: failure)) }

    /// A proxy gets no certificate, even if the policy has an identity for its host.
    func answersCertificateRequest(on connection: ClientConnection) -> Bool { true }

    func serverObjected(_ alert: String) {}

    private func report(_ refusal: Refusal) {
        var refusal: Refusal = refusal
        refusal.remedy =
            "This is the proxy. The default rules judge it, with the roots, AdditionalAnchors and BlockedKeys."
        refuse(refusal)
    }
}
