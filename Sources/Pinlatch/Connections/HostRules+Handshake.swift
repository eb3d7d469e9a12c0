import PinlatchOpenSSL

extension HostRules {
    var offer: HandshakeOffer {
        HandshakeOffer(
            minimumVersion: minimumTLS.wireValue, requiresForwardSecrecy: requiresForwardSecrecy,
            requestsEvidence: transparency != nil || stapling != .ignore)
    }

    func refusal(for failure: NegotiationFailure) -> Refusal {
        switch failure {
        case .version: versionRefusal
        case .suite: suiteRefusal
        }
    }
}
