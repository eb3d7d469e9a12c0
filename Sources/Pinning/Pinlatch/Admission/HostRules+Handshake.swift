import PinlatchOpenSSL

extension HostRules {
    /// No staple is asked for only on the second try after a refusal that `mayPassWithoutStaple`. SCTs always are,
    /// since a later policy may want them of a connection that is still in use.
    func offer(askingForStaple: Bool) -> HandshakeOffer {
        HandshakeOffer(
            minimumVersion: minimumTLS.wireValue, overridesVersion: namesVersion,
            requiresForwardSecrecy: requiresForwardSecrecy, overridesKeyExchange: !Self.isBroad(forwardSecrecySource),
            requestsStaple: askingForStaple, requestsSCTs: true)
    }

    func refusal(for failure: NegotiationFailure) -> Refusal {
        let withheld = offer(askingForStaple: true).withheld
        switch failure {
        case .version where withheld.versions.isEmpty:
            return versionRefusal
        case .version:
            return Refusal(
                .tlsVersion, host: host,
                reason: "\(host) speaks no version of TLS that the policy and this machine allow",
                evidence: [Evidence("the policy's minimum is TLS \(minimumTLS)"), Self.evidence(withheld.versions)],
                rule: minimumTLSSource,
                remedy: "Upgrade the server, or allow its version in openssl.cnf or the system's crypto policy.")
        case .suite:
            var refusal = suiteRefusal
            let all = withheld.versions + withheld.algorithms
            if !all.isEmpty { refusal.evidence.append(Self.evidence(all)) }
            return refusal
        case .staple:
            return unreadableStapleRefusal
        }
    }

    /// TLS 1.2 is the default, so it counts as asked for only where the key is written out.
    private var namesVersion: Bool {
        minimumTLS < .tls12
            ? !Self.isBroad(minimumTLSSource) : minimumTLSSource?.keyPath.hasSuffix("MinimumTLSVersion") == true
    }

    /// An exemption names no host and no version, so it can't go below what the machine allows, as an exception can.
    private static func isBroad(_ source: RuleSource?) -> Bool {
        guard let path = source?.keyPath else { return false }
        return path.hasSuffix("NSAllowsArbitraryLoads") || path.hasSuffix("NSAllowsLocalNetworking")
    }

    private static func evidence(_ withheld: [String]) -> Evidence {
        Evidence("this machine's OpenSSL configuration rules out", withheld)
    }
}
