/// Keeps a transfer's idle and total time limits. libcurl's own idle limit is an average over whole seconds.
struct TransferClock {
    private let idleTimeout: Duration
    private let deadline: ContinuousClock.Instant?
    private let uploads: Bool
    private var started: ContinuousClock.Instant = .now
    private(set) var lastProgress: ContinuousClock.Instant
    /// False before the request goes out, and while the app keeps the transfer waiting.
    private var waitsForPeer: Bool = false
    /// The time from the start to the response's head.
    private(set) var head: Duration = .zero

    init(idleTimeout: Duration, deadline: ContinuousClock.Instant?, uploads: Bool) {
        self.uploads = uploads
        self.idleTimeout = idleTimeout
        self.deadline = deadline
        lastProgress = started
    }

    /// The time from the start to the last byte that moved.
    var elapsed: Duration { lastProgress - started }

    mutating func start(at now: ContinuousClock.Instant) { started = now }
    mutating func noteProgress() {
        lastProgress = .now
        waitsForPeer = true
    }
    mutating func noteDraining(at now: ContinuousClock.Instant) { lastProgress = now }
    mutating func waitForApp() { waitsForPeer = false }

    mutating func noteHead() {
        noteProgress()
        head = elapsed
    }

    /// Whether the peer has been silent for so long that a cancellation is likely to be the app's own time limit.
    func hasWaitedLong(at now: ContinuousClock.Instant) -> Bool {
        waitsForPeer && (lastProgress + .seconds(2) <= now || deadline.map { $0 <= now } == true)
    }

    /// The earliest moment at which a limit could be passed. An upload's socket is looked at a few times before that.
    func nextLook(after now: ContinuousClock.Instant) -> ContinuousClock.Instant {
        let idle: ContinuousClock.Instant = (waitsForPeer ? lastProgress : now) + idleTimeout
        let look: ContinuousClock.Instant = uploads ? min(idle, now + idleTimeout / 4) : idle
        return min(look, deadline ?? look)
    }

    /// `queueMovedAt` is for a transfer that waits its turn: when one of those before it last showed life.
    func timeout(at now: ContinuousClock.Instant, queueMovedAt: ContinuousClock.Instant? = nil) -> TransferFailure? {
        if let deadline, deadline <= now {
            return TransferFailure(.timedOut, "the request passed its total time limit")
        }
        guard waitsForPeer || queueMovedAt != nil, max(lastProgress, queueMovedAt ?? lastProgress) + idleTimeout <= now
        else { return nil }
        let cause: String = waitsForPeer ? "" : ", on any of the connections that maximumConnectionsPerHost allows"
        return TransferFailure(.timedOut, "nothing moved within the idle time limit of \(idleTimeout)\(cause)")
    }
}
