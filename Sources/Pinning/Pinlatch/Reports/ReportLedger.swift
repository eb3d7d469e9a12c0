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
