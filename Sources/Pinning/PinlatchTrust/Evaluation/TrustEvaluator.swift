import FoundationEssentials
import PinlatchOpenSSL

/// Judges a server's certificates by a policy. It is synchronous and uses no network, so any TLS stack can call it from
/// its own verification callback.
public final class TrustEvaluator: Sendable {
    /// The policy that is applied.
    public let policy: TransportPolicy

    let memory: VerdictMemory = .init()
    private let roots: TrustRoots
    private let additionalAnchors: CertificateIndex
    private let checks: [CustomCheck]
    private let onEvent: @Sendable (TrustEvent) -> Void

    /// Makes an evaluator.
    ///
    /// - Parameters:
    ///   - policy: The rules.
    ///   - roots: What is trusted for hosts that have no `Anchors`.
    ///   - checks: The app's own rules, run last.
    ///   - onEvent: Called on the evaluating thread, before `evaluate` returns. The default writes the events that
    ///     leave a host less protected to standard error, once each.
    public init(
        policy: TransportPolicy, roots: TrustRoots = .system, checks: [CustomCheck] = [],
        onEvent: @escaping @Sendable (TrustEvent) -> Void = TrustEvent.warnOnce
    ) {
        self.policy = policy
        self.roots = roots
        self.checks = checks
        self.onEvent = onEvent
        additionalAnchors = CertificateIndex(policy.additionalAnchors.map(\.der))
    }

    /// Judges the certificates that a server sent: its own first, the others in any order. The TLS version and the
    /// suite are then the caller's to enforce.
    @discardableResult
    public func evaluate(
        _ chain: [X509Certificate], for host: HostName, evidence: HandshakeEvidence = HandshakeEvidence(),
        at now: Date = Date()
    ) throws(Refusal) -> Verdict {
        let judgement: Judgement = judge(
            PresentedChain(chain, evidence: evidence), by: policy.rules(for: host), at: now)
        publish(judgement.events)
        return try judgement.result.get()
    }

    /// Judges a connection's TLS version and suite, and then its certificates.
    ///
    /// `cipherSuite` is IANA's or OpenSSL's name. Give nil only if the TLS stack doesn't tell, and limit its offer instead.
    @discardableResult
    public func evaluate(
        _ chain: [X509Certificate], for host: HostName, version: TLSProtocolVersion, cipherSuite: String?,
        evidence: HandshakeEvidence = HandshakeEvidence(), at now: Date = Date()
    ) throws(Refusal) -> Verdict {
        do { try policy.rules(for: host).check(version: version, cipherSuite: cipherSuite) } catch {
            publish([TrustEvent(refused: error)])
            throw error
        }
        return try evaluate(chain, for: host, evidence: evidence, at: now)
    }

    package var hasChecks: Bool { !checks.isEmpty }

    /// Lets the roots be read while the first connection is being made.
    package func readAhead(for rules: HostRules) {
        if rules.anchors == nil { for source in roots.sources { source.readAhead() } }
    }

    /// One evaluator must be given the same `rules` for a host each time. `standIns` take the place of the app's checks.
    package func judge(
        _ presented: PresentedChain, by rules: HostRules, at now: Date, asking standIns: [CustomCheck]? = nil
    ) -> Judgement {
        let decision = TrustDecision(
            rules: rules, roots: [additionalAnchors] + roots.sources, checks: standIns ?? checks, now: now)
        let edition = rules.anchors == nil ? roots.watch?.look() : nil
        func decide() throws(Refusal) -> Verdict {
            var verdict = try decision.decide(presented)
            verdict.roots = edition
            return verdict
        }
        let result = Result<Verdict, Refusal> { () throws(Refusal) in
            // The app's checks may depend on anything, so they are asked each time.
            guard checks.isEmpty else { return try decide() }
            return try memory.verdict(on: TrustQuestion(presented, for: rules.host), at: now, otherwise: decide)
        }
        return Judgement(result, of: presented, by: rules, at: now)
    }

    package func publish(_ events: [TrustEvent]) {
        for event in events { onEvent(event) }
    }
}
