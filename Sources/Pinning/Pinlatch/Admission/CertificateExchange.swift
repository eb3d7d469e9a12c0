import PinlatchOpenSSL
import PinlatchSupport

extension NetworkError.Code {
    /// The server demands a client certificate, and the policy has no identity for it.
    public static let clientCertificateRequired: Self = .init(rawValue: "client-certificate-required")
    /// The server did not accept the client's certificate.
    public static let clientCertificateRejected: Self = .init(rawValue: "client-certificate-rejected")
}

/// What came of a server's request for a client certificate, kept in order to explain a failed connection.
final class CertificateExchange: Sendable {
    private enum State {
        case notAsked
        case answered
        case objected(alert: String)
        case couldNotAnswer(String)
    }

    private let state: Locked<State> = .init(.notAsked)

    private let hasDeclinedRenegotiation: Locked<Bool> = .init(false)

    func noteRenegotiation() { hasDeclinedRenegotiation.withLock { $0 = true } }

    /// Presents the identity, if there is one. False ends the handshake.
    func answer(
        with identity: ClientIdentity?, on connection: ClientConnection, until deadline: ContinuousClock.Instant
    ) -> Bool {
        state.withLock { $0 = .answered }
        let fail: (String) -> Void = { [state] reason in state.withLock { $0 = .couldNotAnswer(reason) } }
        do {
            try identity?.credential.present(on: connection, until: deadline, onSigningFailure: fail)
            return true
        } catch {
            fail(error.description)
            return false
        }
    }

    func note(alert: String) {
        state.withLock { if case .answered = $0 { $0 = .objected(alert: alert) } }
    }

    /// Nil unless the certificate is known to be why the connection failed.
    func error(for rules: HostRules) -> NetworkError? {
        switch (state.current, rules.clientIdentity?.certificate) {
        case (.notAsked, _), (.answered, _):
            nil
        case (.couldNotAnswer(let reason), _):
            NetworkError(.tls, host: rules.host, "the client identity could not be used: \(reason)")
        case (.objected(let alert), nil):
            NetworkError(
                .clientCertificateRequired, host: rules.host,
                "the server demands a client certificate (alert \(alert)); add \(rules.host) to ClientIdentities")
        case (.objected(let alert), let certificate?):
            NetworkError(
                .clientCertificateRejected, host: rules.host,
                "the server did not accept the client certificate \(certificate.subject) (alert \(alert)); check that it "
                    + "trusts \(certificate.issuer), and that the certificate is current and allows clientAuth")
        }
    }

    /// A server may hang up with no alert, or a reset may overtake the alert. Then the certificate is only a suspect.
    func annotate(_ error: NetworkError, isOwn: Bool) -> NetworkError {
        if hasDeclinedRenegotiation.current {
            return NetworkError(
                error.code, host: error.host,
                "the server asked to renegotiate TLS, which is never done, and then ended the connection; if it wants a "
                    + "client certificate, have it ask in the first handshake")
        }
        guard isOwn, case .answered = state.current else { return error }
        return NetworkError(
            error.code, host: error.host, error.reason + " (the server had asked for a client certificate)")
    }
}
