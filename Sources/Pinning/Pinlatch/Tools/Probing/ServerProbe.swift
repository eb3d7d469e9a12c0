import FoundationEssentials
import PinlatchCurl

/// Finds out what a server offers, and whether a policy takes it, by handshakes alone.
///
/// It sends no request and no client certificate, and raises no failure report and no fetch of an update.
public final class ServerProbe: Sendable {
    let policy: TransportPolicy
    let configuration: ClientConfiguration
    let engine: TransferEngine

    /// Makes a probe. It uses the configuration's roots, checks, events, clock, route and time limits.
    public init(policy: TransportPolicy = TransportPolicy(), configuration: ClientConfiguration = ClientConfiguration())
        throws
    {
        try configuration.check()
        self.policy = policy
        self.configuration = configuration
        do { engine = try TransferEngine() } catch { throw NetworkError(error, host: nil) }
    }

    /// The path that the policy accepts for an https URL, from one handshake.
    ///
    /// - Throws: `Refusal`, `NetworkError` or `RequestError`, as a request would.
    public func chain(of url: URL) async throws -> ValidatedChain {
        let route = try ProbeRoute(to: url, for: self)
        guard route.origin.isSecure else { throw RequestError("an http URL has no certificates; use https") }
        let attempt: ProbeRoute.Attempt = try await route.attempt()
        if let refusal = attempt.refusal { throw refusal }
        if let failure = attempt.failure { throw failure }
        guard let chain = attempt.notes.acceptedChain else {
            throw NetworkError(.tls, host: route.origin.host, "the connection carries no verdict")
        }
        return chain
    }

    /// Connects under the policy, tries each version of TLS, and if need be looks for an exception that works.
    ///
    /// - Throws: `NetworkError` if the server can't be reached or speaks no TLS, `Refusal` if an https proxy is refused,
    ///   and `RequestError` for a bad URL. A refusal of the server is in the report.
    public func examine(_ url: URL) async throws -> ProbeReport {
        let route = try ProbeRoute(to: url, for: self)
        let first: ProbeRoute.Attempt = try await route.attempt()
        var report = ProbeReport(rules: route.rules, refusal: first.refusal, failure: first.failure)
        report.take(first)
        if route.origin.isSecure { try await survey(route, into: &report) }
        if let failure = first.failure, report.offers.isEmpty { throw failure }
        if first.mayYield { try await findException(route, into: &report) }
        report.addWarnings(isSecure: route.origin.isSecure, at: configuration.now())
        return report
    }

    private static let versions: [TLSProtocolVersion] = [.tls13, .tls12, .tls11, .tls10]

    private func survey(_ route: ProbeRoute, into report: inout ProbeReport) async throws {
        for version in Self.versions {
            do {
                var attempt: ProbeRoute.Attempt = try await route.survey(version, requiresForwardSecrecy: true)
                if attempt.notes.choice == nil, version < .tls13 {
                    attempt = try await route.survey(version, requiresForwardSecrecy: false)
                }
                if let choice = attempt.notes.choice { report.offers.append(choice) }
                if report.sentChain.isEmpty { report.sentChain = attempt.notes.sentChain }
            } catch let error as NetworkError where report.refusal?.code != .unlistedHost || !report.offers.isEmpty {
                report.unansweredVersions.append(version)
                report.warnings.append("TLS \(version) could not be tried: \(error.reason)")
            }
        }
    }

    private func findException(_ route: ProbeRoute, into report: inout ProbeReport) async throws {
        for exception in Self.candidates(from: route.rules.equivalentException, isSecure: route.origin.isSecure) {
            let attempt: ProbeRoute.Attempt = try await route.attempt(with: exception)
            if attempt.mayYield { continue }
            report.take(attempt)
            if attempt.isAccepted { report.exception = exception } else { report.furtherRefusal = attempt.refusal }
            return
        }
    }

    /// The narrowest first: forward secrecy is given up before a version is.
    private static func candidates(from current: DomainException, isSecure: Bool) -> [DomainException] {
        var exception: DomainException = current
        guard isSecure else {
            exception.allowsInsecureHTTPLoads = true
            return [exception]
        }
        var candidates: [DomainException] = []
        for version in versions where version <= current.minimumTLS {
            for isRequired in current.requiresForwardSecrecy ? [true, false] : [false] {
                exception.minimumTLS = version
                exception.requiresForwardSecrecy = isRequired
                if exception != current { candidates.append(exception) }
            }
        }
        return candidates
    }
}
