import Foundation
import PinlatchSupport

/// Ends a run that stalls or overruns. It has its own thread, so it works when every task is stuck.
final class Watchdog: Sendable {
    private static let patience: Duration = .seconds(90)

    private let lastProgress: Locked<ContinuousClock.Instant> = .init(.now)

    init(timeLimit: Duration) {
        let deadline: ContinuousClock.Instant = .now + timeLimit
        Thread.detachNewThread { [lastProgress] in
            while .now < deadline {
                Thread.sleep(forTimeInterval: 0.5)
                if lastProgress.current + Self.patience < .now { fail("a call has not ended in \(Self.patience)") }
            }
            fail("the run passed its limit of \(timeLimit); raise it with --seconds")
        }
    }

    func noteProgress() { lastProgress.withLock { $0 = .now } }
}
