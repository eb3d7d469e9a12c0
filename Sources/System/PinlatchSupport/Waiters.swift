import FoundationEssentials

/// Tasks that wait, each for a limited time, until another party has news.
package final class Waiters: Sendable {
    private let signals: Locked<[UUID: AsyncStream<Void>.Continuation]> = .init([:])

    package init() {}

    /// Returns true once `wakeAll` is called, and false at the limit or on cancellation.
    ///
    /// `isDone` is asked after the task is enrolled, so news that comes in between is not missed.
    package func wait(timeLimit: Duration, unless isDone: () -> Bool) async -> Bool {
        let id = UUID()
        let (news, signal) = AsyncStream<Void>.makeStream()
        signals.withLock { $0[id] = signal }
        defer { signals.withLock { $0[id] = nil } }
        if isDone() { return true }

        let timer = Task {
            // A limit such as `.seconds(Int.max)` would overflow the clock.
            try? await Task.sleep(for: min(max(timeLimit, .zero), .seconds(365 * 86_400)))
            signal.finish()
        }
        defer { timer.cancel() }
        for await _ in news { return true }
        return false
    }

    package func wakeAll() {
        for signal in signals.current.values { signal.yield() }
    }
}
