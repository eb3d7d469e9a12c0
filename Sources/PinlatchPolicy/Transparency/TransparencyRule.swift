import Foundation

/// The demand that a host's certificate has been publicly logged.
public struct TransparencyRule: Hashable, Sendable {
    /// The logs whose SCTs can count.
    public let logList: TransparencyLogList
    /// What happens from `staleFrom` on.
    public let whenStale: StaleLogList
    /// The first moment at which the list is stale: the distant past, if it has no date.
    public let staleFrom: Date
    /// Whether a failure is reported and let through.
    public let isReportOnly: Bool
    /// Where the policy requires it.
    public let source: RuleSource
}
