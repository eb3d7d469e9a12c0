import PinlatchCurl

/// The one rule for when a hop goes out again. `RetryMiddleware` is the app's own choice, on top of it.
package struct Resending {
    /// What went wrong with an attempt.
    package enum Setback: Equatable, Sendable {
        /// A new policy came before anything was sent.
        case policyReplaced
        /// A pooled connection no longer passes. A new one may, if the server has changed its certificate.
        case staleConnection
        case deadConnection
        case wrongVersion(Delivery)
        case lostConnection(Delivery)
    }

    /// Attempts that fail on a pooled connection use that connection up, so many are allowed: a server that serves few
    /// requests on each may turn one away again and again.
    private static let limits: (unprocessed: Int, doubtful: Int) = (100, 4)

    private let isIdempotent: Bool
    private let hasRepeatableBody: Bool
    private var unprocessed: Int = 0
    private var doubtful: Int = 0
    private var hasLeftStaleConnection: Bool = false

    package init(isIdempotent: Bool, hasRepeatableBody: Bool) {
        self.isIdempotent = isIdempotent
        self.hasRepeatableBody = hasRepeatableBody
    }

    package mutating func allows(after setback: Setback) -> Bool {
        switch setback {
        case .policyReplaced:
            return true
        case .staleConnection:
            defer { hasLeftStaleConnection = true }
            return !hasLeftStaleConnection
        case .deadConnection:
            return Self.spend(&unprocessed, of: Self.limits.unprocessed)
        case .lostConnection(.unprocessed(onNewConnection: false)):
            return hasRepeatableBody && Self.spend(&unprocessed, of: Self.limits.unprocessed)
        case .wrongVersion(.notSent):
            return Self.spend(&doubtful, of: Self.limits.doubtful)
        case .lostConnection(.unprocessed), .wrongVersion(.unprocessed):
            return hasRepeatableBody && Self.spend(&doubtful, of: Self.limits.doubtful)
        case .lostConnection(.unanswered(onNewConnection: false)), .wrongVersion(.unanswered):
            return isIdempotent && hasRepeatableBody && Self.spend(&doubtful, of: Self.limits.doubtful)
        case .lostConnection, .wrongVersion:
            return false
        }
    }

    private static func spend(_ count: inout Int, of limit: Int) -> Bool {
        count += 1
        return count <= limit
    }
}

extension Resending.Setback {
    /// Nil for a failure that another attempt would not mend.
    init?(_ failure: TransferFailure, _ obstacle: ConnectionGate.Obstacle?) {
        switch (failure.kind, obstacle) {
        case (.cancelled, _), (.withdrawn, _), (_, .refused): return nil
        case (_, .policyReplaced) where failure.delivery == .notSent: self = .policyReplaced
        case (_, .staleConnection) where failure.delivery == .notSent: self = .staleConnection
        case (.deadConnection, _): self = .deadConnection
        case (.wrongVersion, _): self = .wrongVersion(failure.delivery)
        case (.connectionLost, _): self = .lostConnection(failure.delivery)
        default: return nil
        }
    }
}
