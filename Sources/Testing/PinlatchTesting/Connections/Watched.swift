import FoundationEssentials
import PinlatchSupport

/// A value that threads change and tasks wait on.
final class Watched<Value: Sendable>: Sendable {
    private let value: Locked<Value>
    private let watchers: Locked<[UUID: AsyncStream<Void>.Continuation]> = .init([:])

    init(_ value: Value) {
        self.value = Locked(value)
    }

    var current: Value { value.current }

    @discardableResult
    func update<Result>(_ change: (inout Value) -> Result) -> Result {
        defer { for watcher in watchers.current.values { watcher.yield() } }
        return value.withLock { change(&$0) }
    }

    /// Throws `TestKitError` when the time is up, and `CancellationError` if the task is cancelled.
    func wait(for what: String, timeLimit: Duration, until condition: (Value) -> Bool) async throws {
        let (changes, watcher) = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
        let id = UUID()
        watchers.withLock { $0[id] = watcher }
        let timer = Task<Void, Never> {
            // Far longer durations overflow the clock.
            try? await Task.sleep(for: min(max(timeLimit, .zero), .seconds(Int32.max)))
            watcher.finish()
        }
        defer {
            timer.cancel()
            watchers.withLock { $0[id] = nil }
        }
        watcher.yield()
        for await _ in changes where condition(current) { return }
        try Task.checkCancellation()
        guard condition(current) else { throw TestKitError("waited \(timeLimit) for \(what), in vain") }
    }
}
