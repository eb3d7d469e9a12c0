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
    /// How many handshakes were dropped because the app's checks were slow.
    private var lateAnswers: Int = 0
    /// For a caller that goes through `recover`.
    var runsChecksOnWorkers: Bool = false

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

    package func pool(for lane: Lane) -> ConnectionPool { term.pool(for: lane) }

    /// Throws if the rules allow no attempt at all. This comes before any look-up in DNS.
    package func gate(
        handlers: HandlerQueue?, isLongLived: Bool = false, connectLimit: Duration = TimeLimits().connect,
        deadline: ContinuousClock.Instant? = nil
    ) throws(Refusal) -> ConnectionGate {
        try term.check(destination.rules, allow: destination.origin, along: route)
        return ConnectionGate(
            to: destination, along: route, term: term, termInForce: termInForce, handlers: handlers,
            checkRunner: runsChecksOnWorkers ? term.checkRunner : nil, isLongLived: isLongLived,
            connectLimit: connectLimit, deadline: deadline)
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
        if case .undecided(let inquiry) = gate.report.obstacle, failure.delivery == .notSent {
            return try await follow(inquiry, until: gate.endOfWait, wasSent: wasSent)
        }
        let goesAgain: Bool =
            if case .refused(let refusal) = gate.report.obstacle { findsWayRound(refusal) } else {
                Resending.Setback(failure, gate.report.obstacle).map { resending.allows(after: $0) } ?? false
            }
        guard !goesAgain else { return try renew() }
        let error: any Error = gate.error(for: failure)
        guard let refusal = error as? Refusal, failure.kind != .withdrawn, failure.kind != .badUpload else {
            throw error
        }
        throw conclude(refusal, wasSent: wasSent)
    }

    /// Waits for the judgement of a handshake that was dropped. A refusal needs no second one.
    private mutating func follow(_ inquiry: CheckRunner.Inquiry, until end: ContinuousClock.Instant, wasSent: Bool)
        async throws
    {
        let host: HostName = destination.origin.host
        guard let judgement = try await inquiry.judgement(by: end) else {
            throw NetworkError(.timedOut, host: host, "a CustomCheck did not answer within the connect time limit")
        }
        if case .failure(let refusal) = judgement.result, term.isCurrent, !findsWayRound(refusal) {
            term.publish(judgement.events.filter { $0.kind != .refused }, port: destination.origin.port, on: nil)
            throw conclude(refusal, wasSent: wasSent)
        }
        lateAnswers += 1
        guard lateAnswers <= 8 else {
            throw NetworkError(
                .tls, host: host,
                "a CustomCheck is too slow to run within a handshake, and each new handshake needs another answer; "
                    + "make the check quicker")
        }
        try renew()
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
