import FoundationEssentials
import PinlatchCurl
import PinlatchSupport

/// Hears of each rule that failed. It may be called on the engine's thread, so it must not wait.
typealias FailureObserver = @Sendable (Refusal, _ port: Int, _ isEnforced: Bool, TransportPolicy) -> Void

/// The kinds of transfer that have connections of their own, and so can't hold each other up.
package enum Lane: Int, CaseIterable {
    case collected
    /// The app may hold these open for good.
    case streams
    case downloads
    case events
    /// Connections that are taken from libcurl as soon as they are made.
    case dials
}

/// One policy's time in force on one client. Its connections are its own, and close when it ends.
final class PolicyTerm: Sendable {
    private static let destinationLimit: Int = 256

    let evaluator: TrustEvaluator
    /// Judges an https proxy: by the default rules, never by the origin's pins.
    let proxyEvaluator: TrustEvaluator
    /// Nil if the app has no checks.
    let checkRunner: CheckRunner?
    let now: @Sendable () -> Date

    private let configuration: ClientConfiguration
    private let observer: FailureObserver?
    private let pools: [ConnectionPool]
    /// By the start of a URL as it was written, up to its path.
    private let destinations: Locked<[String: Destination]> = .init([:])
    private let hasEnded: Locked<Bool> = .init(false)

    init(_ policy: TransportPolicy, configuration: ClientConfiguration, observer: FailureObserver? = nil) {
        self.configuration = configuration
        self.observer = observer
        evaluator = TrustEvaluator(
            policy: policy, roots: configuration.roots, checks: configuration.checks, onEvent: configuration.onEvent)
        proxyEvaluator = TrustEvaluator(policy: policy.ordinary, roots: configuration.roots)
        checkRunner = CheckRunner(for: evaluator, patience: configuration.checkPatience)
        now = configuration.now
        pools = Lane.allCases.map {
            ConnectionPool(
                connectionsPerHost: configuration.maximumConnectionsPerHost, sharesConnections: $0 == .collected,
                idleLifetime: configuration.idleConnectionLifetime)
        }
    }

    var isCurrent: Bool { !hasEnded.current }

    /// `start` is a URL up to its path.
    func destination(at start: String) throws(RequestError) -> Destination {
        if let known = destinations.withLock({ $0[start] }) { return known }
        let origin: Origin = try RequestTarget.origin(startingURL: start)
        let destination = try Destination(origin, rules: evaluator.policy.rules(for: origin.host), by: configuration)
        if origin.isSecure { evaluator.readAhead(for: destination.rules) }
        destinations.withLock { destinations in
            if destinations.count >= Self.destinationLimit { destinations = [:] }
            destinations[start] = destination
        }
        return destination
    }

    /// Whether the rules allow an attempt at all.
    func check(_ rules: borrowing HostRules, allow origin: Origin, along route: Route) throws(Refusal) {
        try rules.checkListed()
        guard !origin.isSecure else { return }
        try rules.checkCleartext()
        for redirector in route.redirectors {
            try rules.checkCleartext(after: evaluator.policy.rules(for: redirector.host))
        }
    }

    /// The observer goes first, so that an app which waits for reports on hearing of a failure finds its report queued.
    /// With no `handlers`, the app's own handler runs at once.
    func publish(_ events: [TrustEvent], port: Int, on handlers: HandlerQueue?) {
        for event in events {
            if let refusal = event.refusal { observer?(refusal, port, event.kind == .refused, evaluator.policy) }
        }
        guard let handlers else { return evaluator.publish(events) }
        handlers.run { [evaluator] in evaluator.publish(events) }
    }

    func pool(for lane: Lane) -> ConnectionPool { pools[lane.rawValue] }

    func end(on engine: TransferEngine) {
        hasEnded.withLock { $0 = true }
        for pool in pools { engine.retire(pool) }
    }
}
