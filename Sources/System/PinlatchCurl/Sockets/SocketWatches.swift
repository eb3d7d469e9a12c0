import CPinlatchCurl
import PinlatchOpenSSL
import PinlatchSupport

/// What tasks want to hear of one open socket.
struct SocketWatch: Sendable {
    struct Waits {
        /// An entry for each wait, which ends when it is removed.
        var deadlines: [Readiness: ContinuousClock.Instant?] = [:]
        var isInterrupted: Bool = false
    }

    let waits: Awaited<Waits> = .init(Waits())
    let review: Locked<(@Sendable () -> Void)?> = .init(nil)
}

/// The open sockets of one engine, which are not libcurl's.
final class SocketWatches: Sendable {
    /// A verdict ends by the wall clock, which may jump, so it is looked at rather than timed.
    static let reviewInterval: Duration = .seconds(1)

    private let poller: Poller
    private let watches: Locked<[Int32: SocketWatch]> = .init([:])

    init(poller: Poller) {
        self.poller = poller
    }

    func add(_ watch: SocketWatch, for descriptor: Int32) { watches.withLock { $0[descriptor] = watch } }

    func remove(_ descriptor: Int32) {
        poller.forget(descriptor)
        _ = watches.withLock { $0.removeValue(forKey: descriptor) }
    }

    func arm(_ descriptor: Int32, for needs: some Sequence<Readiness>) {
        let interest: Int32 = needs.reduce(0) { $0 | ($1 == .readable ? CURL_POLL_IN : CURL_POLL_OUT) }
        _ = poller.watch(descriptor, for: interest, isNew: false, once: true)
    }

    /// Both directions are woken, and one that finds nothing waits again.
    func noteReady(_ descriptor: Int32) {
        watches.withLock { $0[descriptor] }?.waits.update { $0.deadlines.removeAll(keepingCapacity: true) }
    }

    /// Ends the waits that are overdue, and runs the reviews.
    ///
    /// - Returns: When to call again, or nil if there is no socket.
    func sweep(at now: ContinuousClock.Instant) -> ContinuousClock.Instant? {
        let all: [SocketWatch] = watches.withLock { Array($0.values) }
        var next: ContinuousClock.Instant = now + Self.reviewInterval
        for watch in all {
            watch.review.current?()
            watch.waits.update { waits in
                for case (let need, let deadline?) in waits.deadlines {
                    if deadline <= now { waits.deadlines[need] = nil } else { next = min(next, deadline) }
                }
            }
        }
        // With many sockets, deadlines that lie close together share a sweep.
        return all.isEmpty ? nil : max(next, now + .microseconds(min(all.count, 2000) * 100))
    }
}
