import PinlatchOpenSSL
import PinlatchSupport

extension HostRules {
    package func checkListed() throws(Refusal) {
        guard let rule = unlistedRefusal else { return }
        throw Refusal(
            .unlistedHost, host: host, reason: "the policy does not list \(host)",
            evidence: [Evidence("unlisted hosts are refused by \(rule)")], rule: rule,
            remedy: "If the app should reach it, add it to Pinlatch > Domains.")
    }

    package func checkCleartext() throws(Refusal) {
        guard !allowsCleartext else { return }
        throw Refusal(
            .cleartext, host: host, reason: "http is not allowed for \(host)",
            evidence: [Evidence("https is required by \(Self.describe(cleartextSource))")] + withholding,
            rule: cleartextSource,
            remedy: "Use https, or set NSExceptionAllowsInsecureHTTPLoads for this host in NSExceptionDomains.")
    }

    /// What a protected host sends the app to is as much its answer as a body is, so a broad exemption is not enough.
    package func checkCleartext(after redirector: HostRules) throws(Refusal) {
        guard isCleartextBroad, redirector.isProtected else { return }
        throw Refusal(
            .cleartext, host: host, reason: "a request to \(redirector.host) may not be redirected to http on \(host)",
            evidence: [
                Evidence("\(redirector.host) has rules of its own, and \(Self.describe(cleartextSource)) is too broad")
            ], rule: cleartextSource,
            remedy: "Redirect to https, or set NSExceptionAllowsInsecureHTTPLoads for \(host) in NSExceptionDomains.")
    }

    /// For a connection whose handshake was not made by these rules' offer.
    package func check(version: TLSProtocolVersion, cipherSuite: String?) throws(Refusal) {
        guard version >= minimumTLS else { throw versionRefusal }
        guard let cipherSuite,
            !HandshakeOffer.allows(suite: cipherSuite, requiringForwardSecrecy: requiresForwardSecrecy)
        else { return }
        var refusal: Refusal = suiteRefusal
        refusal.evidence.append(Evidence("the connection has \(cipherSuite.printable)"))
        throw refusal
    }

    package var versionRefusal: Refusal {
        Refusal(
            .tlsVersion, host: host, reason: "\(host) does not speak TLS \(minimumTLS) or later",
            evidence: [Evidence("the minimum is set by \(Self.describe(minimumTLSSource))")] + withholding,
            rule: minimumTLSSource,
            remedy: "Upgrade the server, or set NSExceptionMinimumTLSVersion for this host in NSExceptionDomains.")
    }

    package var suiteRefusal: Refusal {
        let exchange: String = requiresForwardSecrecy ? "ECDHE" : "ECDHE or RSA key exchange"
        return Refusal(
            .cipherSuite, host: host, reason: "\(host) took none of the cipher suites that are allowed",
            evidence: [
                Evidence("\(exchange) with AES or ChaCha20 is required by \(Self.describe(forwardSecrecySource))")
            ] + withholding,
            rule: forwardSecrecySource,
            remedy: "The server needs such a suite, and an RSA, P-256, P-384, P-521 or Ed25519 key for this name."
                + (requiresForwardSecrecy
                    ? " If it has only RSA key exchange, set NSExceptionRequiresForwardSecrecy to false for it." : ""))
    }

    private var withholding: [Evidence] {
        withheldExemption.map { [Evidence("\($0) is too broad to loosen this host; only its own exception can")] } ?? []
    }

    private static func describe(_ source: RuleSource?) -> String { source?.description ?? "the default rules" }
}
