import FoundationEssentials
import PinlatchCurl
import PinlatchSupport

/// What one request came to, over all its redirects and tries. It holds nothing of the URL but the host.
public struct RequestMetrics: Sendable {
    /// The host that the app named, or nil if its URL was no good.
    public let host: HostName?
    /// The method that the app named.
    public let method: RequestMethod
    /// The last response's status, or nil if none came.
    public fileprivate(set) var status: Int?
    /// Why the request, or the reading of its body, failed. A body that is dropped unread gives `CancellationError`.
    public fileprivate(set) var error: (any Error)?
    /// The stages of the last hop.
    public fileprivate(set) var timings: TransferTimings?
    /// The time from the call to the end of the body.
    public fileprivate(set) var duration: Duration = .zero
    /// How many requests were started for it: one, and one more for each redirect and each further try.
    public fileprivate(set) var attempts: Int = 0
    /// The bytes of request bodies that were sent.
    public fileprivate(set) var bytesSent: Int64 = 0
    /// The bytes of response bodies that came, before gzip or deflate was undone.
    public fileprivate(set) var bytesReceived: Int64 = 0
}

/// Gathers a request's metrics, and hands them to the app once.
final class RequestMeter: Sendable {
    private let start: ContinuousClock.Instant = .now
    private let handler: @Sendable (RequestMetrics) -> Void
    /// Nil once they have been handed over. The counts are those of the present attempt.
    private let state: Locked<(metrics: RequestMetrics, counts: ByteCounts)?>

    init(_ request: PinnedRequest, handler: @escaping @Sendable (RequestMetrics) -> Void) {
        self.handler = handler
        let host: HostName? = try? RequestTarget(request.url).origin.host
        state = Locked((RequestMetrics(host: host, method: request.method), ByteCounts()))
    }

    /// The last holder may be the engine's thread.
    deinit {
        guard let metrics = take(error: CancellationError()) else { return }
        BlockingQueue(for: .handlers).enqueue { [handler] in handler(metrics) }
    }

    func beginAttempt() {
        state.withLock { state in
            state?.metrics.attempts += 1
            state?.counts = ByteCounts()
        }
    }

    func note(_ counts: ByteCounts) {
        state.withLock { state in
            guard let last = state?.counts else { return }
            state?.metrics.bytesSent += counts.sent - last.sent
            state?.metrics.bytesReceived += counts.received - last.received
            state?.counts = counts
        }
    }

    func note(_ response: StreamedResponse) {
        state.withLock { state in
            state?.metrics.status = response.status
            state?.metrics.timings = response.timings
        }
    }

    func finish(error: (any Error)?) { take(error: error).map(handler) }

    private func take(error: (any Error)?) -> RequestMetrics? {
        var metrics: RequestMetrics? = state.withLock { $0.take()?.metrics }
        metrics?.error = error
        metrics?.duration = .now - start
        return metrics
    }
}
