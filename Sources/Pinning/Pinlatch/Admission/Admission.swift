import PinlatchCurl
import PinlatchSupport

/// One hop's way past the policy, over all its attempts: the rules, the proxy, and a gate for each attempt. It knows
/// nothing of what will be sent.
package struct Admission {
    package private(set) var destination: Destination
    private(set) var term: PolicyTerm
    private let termInForce: Locked<PolicyTerm>
    private let start: String
    private var route: Route
    private var consultation: Consultation?
    /// When the app's checks have kept the hop waiting for its connect limit.
    private var endOfConsultation: ContinuousClock.Instant?

    /// `start` is a URL up to its path.
    init(to start: String, redirectedBy redirectors: [Origin], under termInForce: Locked<PolicyTerm>)
        throws(RequestError)
    {
        self.termInForce = termInForce
        self.start = start
        route = Route(redirectedBy: redirectors)
        term = termInForce.current
        destination = try term.destination(at: start)
    }

    /// For gates that the engine's thread will ask.
    mutating func runChecksOnWorkers() {
        if !term.evaluator.checks.isEmpty { consultation = Consultation() }
    }

    package func pool(for lane: Lane) -> ConnectionPool { term.pool(for: lane) }

    /// Throws if the rules allow no attempt at all. This comes before any look-up in DNS.
    package func gate(
        handlers: HandlerQueue?, isLongLived: Bool = false, connectLimit: Duration = TimeLimits().connect,
        deadline: ContinuousClock.Instant? = nil
    ) throws(Refusal) -> ConnectionGate {
        try term.check(destination.rules, allow: destination.origin, along: route)
        return ConnectionGate(
            to: destination, along: route, term: term, termInForce: termInForce, handlers: handlers,
            consultation: consultation, isLongLived: isLongLived, connectLimit: connectLimit, deadline: deadline)
    }

    /// Whether a handshake that was refused may pass if it is made another way. The next gate then makes it so.
    package mutating func findsWayRound(_ refusal: Refusal) -> Bool { route.dropStaple(after: refusal) }

    /// Moves to the policy that is in force now, for another attempt.
    package mutating func renew() throws(RequestError) {
        term = termInForce.current
        destination = try term.destination(at: start)
    }

    /// Readies another attempt after one that failed, or throws what the app is to be told.
    mutating func recover(
        from failure: TransferFailure, at gate: ConnectionGate, resending: inout Resending, wasSent: Bool
    ) async throws {
        let goesAgain: Bool =
            switch gate.report.obstacle {
            case .refused(let refusal): findsWayRound(refusal)
            case .undecided where failure.delivery == .notSent: try await awaitAnswers(until: gate.endOfWait)
            default: Resending.Setback(failure, gate.report.obstacle).map { resending.allows(after: $0) } ?? false
            }
        guard !goesAgain else { return try renew() }
        let error: any Error = gate.error(for: failure)
        guard let refusal = error as? Refusal, failure.kind != .withdrawn, failure.kind != .badUpload else {
            throw error
        }
        throw conclude(refusal, wasSent: wasSent)
    }

    private mutating func awaitAnswers(until limit: ContinuousClock.Instant) async throws -> Bool {
        let end: ContinuousClock.Instant = endOfConsultation ?? limit
        endOfConsultation = end
        return try await consultation?.wait(until: end) ?? false
    }

    /// Says what was sent, and raises the refusal's event. With no `handlers`, the app's handler runs at once.
    package func conclude(_ refusal: Refusal, wasSent: Bool, on handlers: HandlerQueue? = nil) -> Refusal {
        var refusal: Refusal = refusal
        let scope: String =
            wasSent
            ? " again; a first attempt had gone out on an accepted connection"
            : route.redirectors.isEmpty ? "" : " to \(refusal.host)"
        refusal.wasUnderWay = wasSent
        refusal.remedy += " Nothing was sent\(scope)."
        termInForce.current.publish(
            [TrustEvent(refused: refusal)], port: destination.port(of: refusal.host), on: handlers)
        return refusal
    }
}
