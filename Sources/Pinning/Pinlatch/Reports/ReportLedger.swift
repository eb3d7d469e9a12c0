import FoundationEssentials

/// Decides which reports may go: no repeat, and none past the limits.
struct ReportLedger {
    /// One report to one collector.
    struct Delivery: Hashable {
        let fingerprint: Int
        let collector: URL
    }

    private struct Attempt {
        let delivery: Delivery
        let date: Date
    }

    private struct Hold {
        let start: Date
        var length: TimeInterval
    }

    private var holds: [Delivery: Hold] = [:]
    private var attempts: [Attempt] = []
    private var inFlight: Set<Delivery> = []

    var isIdle: Bool { inFlight.isEmpty }
    var rememberedCount: Int { max(holds.count, attempts.count) }

    /// Whether to send it. One that is turned away leaves no trace, so it can go when the failure comes again.
    mutating func begin(_ delivery: Delivery, at now: Date) -> Bool {
        // In either direction, so that a clock which is set far back can't silence reports until it catches up.
        func isWithin(_ length: TimeInterval, of date: Date) -> Bool { abs(now.timeIntervalSince(date)) < length }

        if let hold = holds[delivery], isWithin(hold.length, of: hold.start) { return false }
        guard inFlight.count < ReportLimits.inFlight, !inFlight.contains(delivery) else { return false }
        attempts.removeAll { !isWithin(ReportLimits.rateInterval, of: $0.date) }
        guard attempts.count < ReportLimits.remembered,
            attempts.count(where: { $0.delivery.collector == delivery.collector }) < ReportLimits.rate
        else { return false }

        if holds.count >= ReportLimits.remembered, let oldest = holds.min(by: { $0.value.start < $1.value.start }) {
            holds[oldest.key] = nil
        }
        holds[delivery] = Hold(start: now, length: ReportLimits.retryInterval)
        attempts.append(Attempt(delivery: delivery, date: now))
        inFlight.insert(delivery)
        return true
    }

    mutating func end(_ delivery: Delivery, wasTaken: Bool) {
        inFlight.remove(delivery)
        if wasTaken { holds[delivery]?.length = ReportLimits.repeatInterval }
    }
}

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
