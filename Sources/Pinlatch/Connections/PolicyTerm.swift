import Foundation
import PinlatchCurl
import PinlatchSupport

/// One policy's time in force on one client. Its connections are its own, and close when it ends.
final class PolicyTerm: Sendable {
    let evaluator: TrustEvaluator
    /// Judges an https proxy: by the default rules, never by the origin's pins.
    let proxyEvaluator: TrustEvaluator
    let now: @Sendable () -> Date

    private let pools: Locked<[ConnectionPool]>
    private let hasEnded: Locked<Bool> = Locked(false)

    init(_ policy: TransportPolicy, configuration: ClientConfiguration) {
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
