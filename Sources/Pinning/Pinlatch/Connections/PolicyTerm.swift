import FoundationEssentials
import PinlatchCurl
import PinlatchSupport

/// Hears of each rule that failed. It may be called on the engine's thread, so it must not wait.
typealias FailureObserver = @Sendable (Refusal, _ port: Int, _ isEnforced: Bool, TransportPolicy) -> Void

/// One policy's time in force on one client. Its connections are its own, and close when it ends.
final class PolicyTerm: Sendable {
    let evaluator: TrustEvaluator
    /// Judges an https proxy: by the default rules, never by the origin's pins.
    let proxyEvaluator: TrustEvaluator
    let now: @Sendable () -> Date

    private let observer: FailureObserver?
    private let pools: Locked<[ConnectionPool]>
    private let hasEnded: Locked<Bool> = .init(false)

    init(_ policy: TransportPolicy, configuration: ClientConfiguration, observer: FailureObserver? = nil) {
        self.observer = observer
        evaluator = TrustEvaluator(
            policy: policy, roots: configuration.roots, checks: configuration.checks, onEvent: configuration.onEvent)
        proxyEvaluator = TrustEvaluator(policy: policy.ordinary, roots: configuration.roots)
        now = configuration.now
        pools = Locked(
            [true, false].map {
                ConnectionPool(connectionsPerHost: configuration.maximumConnectionsPerHost, sharesConnections: $0)
            })
    }

    var isCurrent: Bool { !hasEnded.current }

    /// The origin's rules, if they allow an attempt at all. This comes before any look-up in DNS.
    func rules(along route: Route) throws(Refusal) -> HostRules {
        let policy: TransportPolicy = evaluator.policy
        let rules: HostRules = policy.rules(for: route.origin.host)
        try rules.checkListed()
        guard !route.origin.isSecure else { return rules }
        try rules.checkCleartext()
        for redirector in route.redirectors { try rules.checkCleartext(after: policy.rules(for: redirector.host)) }
        return rules
    }

    /// The observer goes first, so that an app which waits for reports on hearing of a failure finds its report queued.
    func publish(_ events: [TrustEvent], port: Int) {
        for event in events {
            if let refusal = event.refusal { observer?(refusal, port, event.kind == .refused, evaluator.policy) }
        }
        evaluator.publish(events)
    }

    func pool(forStreams: Bool) -> ConnectionPool { pools.withLock { $0[forStreams ? 1 : 0] } }

    /// Leaves a pool that holds a connection which no longer passes. libcurl can't be made to drop one HTTP/2
    /// connection, and would pick it again.
    func abandon(_ stale: ConnectionPool, on engine: TransferEngine) {
        pools.withLock { pools in
            if isCurrent { pools = pools.map { $0 === stale ? stale.successor : $0 } }
        }
        engine.retire(stale)
    }

    func end(on engine: TransferEngine) {
        hasEnded.withLock { $0 = true }
        for pool in pools.current { engine.retire(pool) }
    }
}
