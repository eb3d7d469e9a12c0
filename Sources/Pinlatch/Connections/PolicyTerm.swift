import Foundation
import PinlatchCurl
import PinlatchSupport

/// One policy's time in force on one client. Its connections are its own, and close when it ends.
final class PolicyTerm: Sendable {
    let evaluator: TrustEvaluator
    /// Judges an https proxy: by the default rules, never by the origin's pins.
    let proxyEvaluator: TrustEvaluator
    let now: @Sendable () -> Date

    private let currentPool: Locked<ConnectionPool>
    private let hasEnded: Locked<Bool> = Locked(false)
    private let connectionsPerHost: Int

    init(_ policy: TransportPolicy, configuration: ClientConfiguration) {
        evaluator = TrustEvaluator(
            policy: policy, roots: configuration.roots, checks: configuration.checks, onEvent: configuration.onEvent)
        proxyEvaluator = TrustEvaluator(policy: policy, roots: configuration.roots)
        now = configuration.now
        connectionsPerHost = configuration.maximumConnectionsPerHost
        currentPool = Locked(ConnectionPool(connectionsPerHost: connectionsPerHost))
    }

    var isCurrent: Bool { !hasEnded.current }
    var pool: ConnectionPool { currentPool.current }

    /// Leaves a pool that holds a connection which no longer passes. libcurl can't be made to drop one HTTP/2
    /// connection, and would pick it again.
    func abandon(_ stale: ConnectionPool, on engine: TransferEngine) {
        currentPool.withLock { pool in
            if pool === stale, isCurrent { pool = ConnectionPool(connectionsPerHost: connectionsPerHost) }
        }
        engine.retire(stale)
    }

    func end(on engine: TransferEngine) {
        hasEnded.withLock { $0 = true }
        engine.retire(pool)
    }
}
