/// The end of a key's time. Whoever uses the key asks `hasPassed`; the alarm wipes a key that nobody is using.
final class Expiry: Sendable {
    private let deadline: ContinuousClock.Instant
    private let now: @Sendable () -> ContinuousClock.Instant
    private let alarm: Task<Void, any Error>

    /// Nil with no timeout. Dropping it cancels the alarm.
    init?(
        after timeout: Duration?, now: @escaping @Sendable () -> ContinuousClock.Instant,
        then wipe: @escaping @Sendable () -> Void
    ) {
        guard let timeout else { return nil }
        self.now = now
        deadline = now() + timeout
        alarm = Task.detached {
            try await Task.sleep(for: timeout)
            wipe()
        }
    }

    deinit { alarm.cancel() }

    var hasPassed: Bool { now() >= deadline }
}
