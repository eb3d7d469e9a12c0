import FoundationEssentials
import PinlatchSupport

/// Sends failure reports in the background.
///
/// Each goes in a task of its own, so a slow collector holds up no other. The tasks don't hold the client, and end
/// within `ReportLimits.time` of it.
final class Reporter: Sendable {
    private let channel: ServiceChannel
    private let now: @Sendable () -> Date
    private let timeLimit: Duration
    private let ledger: Locked<ReportLedger> = .init(ReportLedger())
    private let drainers: Waiters = .init()

    init(configuration: ClientConfiguration) {
        channel = ServiceChannel(configuration: configuration)
        now = configuration.now
        timeLimit = configuration.reportTimeLimit
    }

    /// Returns at once: the engine's thread calls it.
    func report(_ refusal: Refusal, port: Int, isEnforced: Bool, under policy: TransportPolicy) {
        let date: Date = now()
        let rules: HostRules = policy.rules(for: refusal.host)
        guard let report = FailureReport(refusal, port: port, isEnforced: isEnforced, by: rules, at: date) else {
            return
        }
        let fingerprint: Int = report.fingerprint
        for collector in report.collectors {
            let delivery = ReportLedger.Delivery(fingerprint: fingerprint, collector: collector)
            guard ledger.withLock({ $0.begin(delivery, at: date) }) else { continue }
            // Detached, so that it has none of the request's task-local values.
            Task.detached { [self] in end(delivery, wasTaken: await send(report, to: collector, under: policy)) }
        }
    }

    /// Whether every report had ended, taken or not, before the limit passed or the task was cancelled.
    func drain(timeLimit: Duration) async -> Bool {
        await drainers.wait(timeLimit: timeLimit) { ledger.withLock { $0.isIdle } }
    }

    /// The channel raises no event and makes no report, so a failure here goes no further.
    private func send(_ report: FailureReport, to collector: URL, under policy: TransportPolicy) async -> Bool {
        guard let json = try? report.json() else { return false }
        var request = PinnedRequest(
            collector, method: .post, body: .data(json, contentType: "application/json"))
        request.timeouts = TimeLimits(total: timeLimit)
        request.maximumBodySize = ReportLimits.replyBytes
        request.followsRedirects = false
        guard let reply = try? await channel.send(request, under: policy) else { return false }
        return (200..<300).contains(reply.status)
    }

    private func end(_ delivery: ReportLedger.Delivery, wasTaken: Bool) {
        ledger.withLock { ledger in
            ledger.end(delivery, wasTaken: wasTaken)
            if ledger.isIdle { drainers.wakeAll() }
        }
    }
}
