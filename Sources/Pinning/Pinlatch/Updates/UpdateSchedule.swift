import FoundationEssentials
import PinlatchSupport

/// Decides when a client looks for an update.
final class UpdateSchedule: Sendable {
    typealias Check = @Sendable (_ trustingTag: Bool) async -> Void

    private struct State {
        /// Nil while the policy names no updates.
        var check: Check?
        var timer: Task<Void, Never>?
        var failures: Int = 0
        var recovery: Task<Void, Never>?
        var lastRecovery: Date?
        var clockWatch: Task<Void, Never>?
        /// Until when requests wait for a check that was overdue at the start.
        var holdsRequestsUntil: ContinuousClock.Instant?
    }

    private static let recoverySpacing: TimeInterval = 300

    private let configuration: ClientConfiguration
    private let state: Locked<State> = .init(State())
    private let heldRequests: Waiters = .init()

    init(configuration: ClientConfiguration) {
        self.configuration = configuration
    }

    /// Plans the first check of a source: at once, unless one is on record that is not overdue.
    func start(after lastCheck: Date?, at now: Date, check: @escaping Check) {
        stop()
        let settings: UpdateSettings = configuration.updates
        state.withLock { state in
            state.check = check
            guard let wait = settings.delay(afterFailures: 0) else { return }
            // A record from the future means that the clock was wrong, then or now.
            let left: Duration =
                lastCheck.flatMap { $0 <= now ? wait - .seconds(now.timeIntervalSince($0)) : nil } ?? .zero
            let isOverdue: Bool = left <= .zero
            if isOverdue { state.holdsRequestsUntil = .now + settings.startupWait }
            Self.plan(&state, after: max(left, .zero))
        }
    }

    /// Plans the next check, whoever asked for this one.
    func noteCheck(wasAnswered: Bool) {
        state.withLock { state in
            state.failures = wasAnswered ? 0 : state.failures + 1
            state.holdsRequestsUntil = nil
            if let wait = configuration.updates.delay(afterFailures: state.failures) { Self.plan(&state, after: wait) }
        }
        heldRequests.wakeAll()
    }

    /// Starts a check in the background, if an update could mend the refusal. The engine's thread may call it.
    func note(_ refusal: Refusal) {
        waitForTheClock(after: refusal)
        guard configuration.updates.refreshesAfterRefusal,
            refusal.isOfPinsOrAnchors || refusal.code == .transparency || refusal.code == .revoked
        else { return }
        let now: Date = configuration.now()
        state.withLock { state in
            let isDue: Bool = state.lastRecovery.map { abs(now.timeIntervalSince($0)) >= Self.recoverySpacing } ?? true
            guard isDue, let check = state.check else { return }
            state.recovery?.cancel()
            state.lastRecovery = now
            state.recovery = Task.detached { await check(false) }
        }
    }

    /// Checks as soon as the clock has been set, if it is why a server was refused. Timers don't notice that.
    func waitForTheClock(after refusal: Refusal) {
        let settings: UpdateSettings = configuration.updates
        guard let time = refusal.clockIsBefore, settings.interval != nil || settings.refreshesAfterRefusal else {
            return
        }
        state.withLock { state in
            guard let check = state.check else { return }
            state.clockWatch?.cancel()
            state.clockWatch = Task.detached { [now = configuration.now] in
                while (try? await Task.sleep(for: .seconds(1))) != nil {
                    if now() >= time { return await check(false) }
                }
            }
        }
    }

    var holdsRequests: Bool { state.withLock { $0.holdsRequestsUntil }.map { .now < $0 } ?? false }

    /// Without this wait, a program that makes one request would exit before its check had ended, every time.
    func waitForOverdueCheck(deadline: ContinuousClock.Instant?) async {
        guard let end = state.withLock({ $0.holdsRequestsUntil }) else { return }
        // Half of a total time limit is left to the request itself.
        let limit: Duration = min(end - .now, deadline.map { ($0 - .now) / 2 } ?? end - .now)
        guard limit > .zero else { return }
        _ = await heldRequests.wait(timeLimit: limit) { state.withLock { $0.holdsRequestsUntil == nil } }
    }

    func stop() {
        state.withLock { state in
            state.timer?.cancel()
            state.recovery?.cancel()
            state.clockWatch?.cancel()
            state = State()
        }
        heldRequests.wakeAll()
    }

    private static func plan(_ state: inout State, after wait: Duration) {
        guard let check = state.check else { return }
        state.timer?.cancel()
        state.timer = Task.detached {
            if (try? await Task.sleep(for: wait)) != nil { await check(true) }
        }
    }
}
