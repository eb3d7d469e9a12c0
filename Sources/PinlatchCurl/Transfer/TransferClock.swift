/// Keeps a transfer's idle and total time limits. libcurl's own idle limit is an average over whole seconds.
struct TransferClock {
    private let idleTimeout: Duration
    private let deadline: ContinuousClock.Instant?
    private var started: ContinuousClock.Instant?
    /// Nil while the wait is not the peer's doing: before the request goes out, and while the app keeps it waiting.
    private var lastProgress: ContinuousClock.Instant?
    /// The time from the start to the response's head.
    private(set) var head: Duration = .zero

    init(idleTimeout: Duration, deadline: ContinuousClock.Instant?) {
        self.idleTimeout = idleTimeout
        self.deadline = deadline
    }

    /// The time from the start to the last byte that moved.
    var elapsed: Duration {
        guard let started, let lastProgress else { return .zero }
        return lastProgress - started
    }

    mutating func start() { started = .now }
    mutating func noteProgress() { lastProgress = .now }
    mutating func waitForApp() { lastProgress = nil }

    mutating func noteHead() {
        noteProgress()
        head = elapsed
    }

    /// The earliest moment at which a limit could be passed.
    func nextDeadline(after now: ContinuousClock.Instant) -> ContinuousClock.Instant {
        let idle: ContinuousClock.Instant = (lastProgress ?? now) + idleTimeout
        return min(idle, deadline ?? idle)
    }

    func timeout(at now: ContinuousClock.Instant) -> TransferFailure? {
        if let deadline, deadline <= now {
            return TransferFailure(.timedOut, "the request passed its total time limit")
        }
        guard let lastProgress, lastProgress + idleTimeout <= now else { return nil }
        return TransferFailure(.timedOut, "nothing moved within the idle time limit of \(idleTimeout)")
    }
}
