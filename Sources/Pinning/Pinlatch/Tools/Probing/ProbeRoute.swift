import FoundationEssentials
import PinlatchCurl
import PinlatchOpenSSL

/// The way to one origin. Each attempt takes a new connection, and stops before the request.
struct ProbeRoute {
    struct Attempt {
        var notes: ProbeGate.Notes = .init()
        /// Why a request would not have gone out: a refusal, or else a failed handshake.
        var refusal: Refusal?
        var failure: NetworkError?

        var isAccepted: Bool { refusal == nil && failure == nil }
        /// Whether it ended over something that an exception changes. An old server may just hang up.
        var mayYield: Bool {
            refusal.map { [.cleartext, .tlsVersion, .cipherSuite].contains($0.code) } ?? (failure != nil)
        }
        var validatedChain: ValidatedChain? { notes.acceptedChain ?? refusal?.validatedChain }
    }

    let origin: Origin
    let rules: HostRules
    private let probe: ServerProbe
    private var plan: TransferPlan

    init(to url: URL, for probe: ServerProbe) throws {
        origin = try RequestTarget(url).origin
        rules = probe.policy.rules(for: origin.host)
        self.probe = probe
        let destination = try Destination(origin, rules: rules, by: probe.configuration)
        let limits: TimeLimits = try probe.configuration.timeouts.checked()
        plan = TransferPlan(along: destination.transferRoute)
        plan.connectTimeout = limits.connect
        plan.idleTimeout = limits.idle
        plan.deadline = limits.total.map { .now + $0 }
    }

    /// Connects as a client would, under the policy or with an exception added. Only the first raises events.
    func attempt(with exception: DomainException? = nil) async throws -> Attempt {
        let rules: HostRules = exception.map(rules.loosened) ?? rules
        do throws(Refusal) {
            try rules.checkListed()
            if !origin.isSecure { try rules.checkCleartext() }
        } catch {
            return Attempt(refusal: error)
        }
        return try await connect(by: rules, raisingEvents: exception == nil)
    }

    /// Offers one version, and goes no further than the server's certificate.
    func survey(_ version: TLSProtocolVersion, requiresForwardSecrecy: Bool) async throws -> Attempt {
        var offer = HandshakeOffer(
            minimumVersion: version.wireValue, requiresForwardSecrecy: requiresForwardSecrecy, requestsEvidence: false)
        offer.maximumVersion = version.wireValue
        return try await connect(by: rules, survey: offer, raisingEvents: false)
    }

    /// Throws if the origin was not reached, since nothing is then learnt about it.
    private func connect(
        by rules: HostRules, survey: HandshakeOffer? = nil, raisingEvents: Bool, along given: Route? = nil,
        offersALPN: Bool = true
    ) async throws
        -> Attempt
    {
        var configuration: ClientConfiguration = probe.configuration
        if !raisingEvents { configuration.onEvent = { _ in } }
        let term = PolicyTerm(probe.policy, configuration: configuration)
        defer { term.end(on: probe.engine) }
        var route: Route = given ?? Route()
        var plan: TransferPlan = plan
        plan.offersALPN = offersALPN
        let destination = try Destination(origin, rules: rules, by: configuration)
        let gate = ProbeGate(to: destination, along: route, term: term, survey: survey)
        let result: Result<TransferResult, TransferFailure> = await probe.engine.perform(
            plan, in: term.pool(for: .collected), gate: gate)
        await gate.ordinary.report.handlers?.drain()
        guard case .failure(let failure) = result else {
            throw NetworkError(.unavailable, host: origin.host, "libcurl went on with a transfer that was stopped")
        }
        if failure.kind == .cancelled { throw CancellationError() }
        // A server of another protocol may end the handshake over an offer of HTTP.
        if failure.isOfALPN, offersALPN {
            return try await connect(
                by: rules, survey: survey, raisingEvents: raisingEvents, along: route, offersALPN: false)
        }

        var attempt = Attempt(notes: gate.notes.current)
        if attempt.notes.wasAdmitted { return attempt }
        if case .refused(let refusal) = gate.ordinary.report.obstacle {
            if route.dropStaple(after: refusal) {
                return try await connect(
                    by: rules, survey: survey, raisingEvents: raisingEvents, along: route, offersALPN: offersALPN)
            }
            guard attempt.notes.reachedOrigin else { throw refusal }
            attempt.refusal = refusal
        } else if failure.kind == .chainTooLarge, attempt.notes.reachedOrigin {
            attempt.refusal = PresentedChain.oversizeRefusal(of: origin.host)
        } else if !attempt.notes.reachedOrigin || ![.tls, .connectionLost].contains(failure.kind) {
            throw failure.error(for: origin.host)
        } else if attempt.notes.acceptedChain == nil || !attempt.notes.askedForCertificate {
            attempt.failure = NetworkError(failure, host: origin.host)
        }
        return attempt
    }
}
