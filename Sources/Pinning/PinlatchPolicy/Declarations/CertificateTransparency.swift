import FoundationEssentials

/// `Pinlatch > CertificateTransparency`: the logs by which hosts that require Certificate Transparency are judged.
public struct CertificateTransparency: Hashable, Sendable {
    /// The logs.
    public var logList: TransparencyLogList
    /// What happens once the list is more than 70 days old. The default is to go on enforcing it.
    public var whenStale: StaleLogList
    /// The date of a list that has no timestamp of its own. With neither, the list is stale from the start.
    public var logListDate: Date?

    /// Makes the settings. They require nothing of a host until its entry or exception asks for them.
    public init(logList: TransparencyLogList, whenStale: StaleLogList = .enforce, logListDate: Date? = nil) {
        self.logList = logList
        self.whenStale = whenStale
        self.logListDate = logListDate
    }

    var date: Date? { logList.timestamp ?? logListDate }

    /// At exactly 70 days the list is still fresh.
    var staleFrom: Date {
        date.map { Date(timeIntervalSinceReferenceDate: ($0 + 70 * 86_400).timeIntervalSinceReferenceDate.nextUp) }
            ?? .distantPast
    }
}

/// What happens to hosts that require Certificate Transparency while the log list is stale. Each raises an event.
public enum StaleLogList: String, CaseIterable, Sendable {
    /// They are judged by the old list.
    case enforce
    /// They need no SCTs.
    case skip
    /// They are refused.
    case refuse
}
