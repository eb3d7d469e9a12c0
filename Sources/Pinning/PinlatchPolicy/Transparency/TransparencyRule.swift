import FoundationEssentials
import PinlatchSupport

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

    /// The first moment at which the list is fresh: a day before its date, which allows for clocks and time zones.
    package var freshFrom: Date {
        guard staleFrom != .distantPast else { return staleFrom }
        let date = Date(timeIntervalSinceReferenceDate: staleFrom.timeIntervalSinceReferenceDate.nextDown) - 70 * 86_400
        return date - 86_400
    }

    /// Why the list is not fresh, to follow "the log list"; nil if it is.
    package func staleness(at now: Date) -> String? {
        if staleFrom == .distantPast { return "has no date" }
        if now < freshFrom { return "is dated \((freshFrom + 86_400).timestamp), in the future" }
        return staleFrom <= now ? "has been stale since \(staleFrom.timestamp)" : nil
    }

    /// A list from the future is never skipped, or setting the clock back would switch the check off. Nor is one with
    /// no date, which would never be used at all.
    package func isSkipped(at now: Date) -> Bool { whenStale == .skip && staleFrom != .distantPast && staleFrom <= now }
}
