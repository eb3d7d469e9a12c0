import FoundationEssentials

/// Bounds on what failing servers and bad collectors can cost one client.
enum ReportLimits {
    /// How long a report that a collector took is not sent to it again.
    static let repeatInterval: TimeInterval = 86_400
    /// The same for a report that did not get through.
    static let retryInterval: TimeInterval = 300
    /// The reports that one collector is sent in `rateInterval`.
    static let rate: Int = 60
    static let rateInterval: TimeInterval = 3600
    /// The reports on their way at once. Each has a thread and a socket.
    static let inFlight: Int = 32
    /// The reports that are remembered, for telling repeats and counting the rate.
    static let remembered: Int = 4096
    /// The PEM text of one chain.
    static let chainBytes: Int = 32 << 10
    static let knownPins: Int = 100
    /// The time for one report, from the look-up to the end of the reply.
    static let time: Duration = .seconds(10)
    static let replyBytes: Int = 16 << 10
}
