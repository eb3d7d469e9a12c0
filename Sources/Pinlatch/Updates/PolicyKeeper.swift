import Foundation
import PinlatchSupport

/// Keeps a transport on the newest policy, and decides when to look for one.
final class PolicyKeeper: Sendable {
    private struct State {
        weak var transport: Transport?
        var feed: UpdateFeed?
        var timer: Task<Void, Never>?
        var recovery: Task<Void, Never>?
        var lastRecovery: Date?
    }

    private static let recoverySpacing: TimeInterval = 300

    private let configuration: ClientConfiguration
    private let state: Locked<State> = Locked(State())

    init(configuration: ClientConfiguration) {
        self.configuration = configuration
    }

    /// Puts a bundled policy in force, or the update that has overtaken it.
    func install(_ bundled: TransportPolicy, in transport: Transport) throws {
        let feed: UpdateFeed? = try UpdateFeed(bundled, configuration: configuration) { [weak self] in self?.follow() }
        feed?.restore(after: state.withLock { $0.feed })
        state.withLock { state in
            state.timer?.cancel()
            (state.transport, state.feed, state.timer) = (transport, feed, feed.flatMap(startTimer))
            transport.replacePolicy(feed?.policy ?? bundled)
        }
    }

    func refresh() async throws -> UpdateOutcome {
        guard let feed = state.withLock({ $0.feed }) else {
            throw RequestError("the policy names no updates; add the key Pinlatch > Updates")
        }
        return try await feed.refresh(trustingTag: true)
    }

    /// Starts a check in the background, if an update could mend the refusal.
    func note(_ refusal: Refusal) {
        let codes: [Refusal.Code] = [.pinMismatch, .pinsExpired, .transparency, .revoked]
        guard configuration.updates.refreshesAfterRefusal,
            codes.contains(refusal.code) || (refusal.code == .untrustedChain && refusal.rule != nil)
        else { return }
        let now: Date = configuration.now()
        state.withLock { state in
            let isDue: Bool = state.lastRecovery.map { abs(now.timeIntervalSince($0)) >= Self.recoverySpacing } ?? true
            guard isDue, let feed = state.feed else { return }
            state.recovery?.cancel()
            (state.lastRecovery, state.recovery) = (now, Task { _ = try? await feed.refresh(trustingTag: false) })
        }
    }

    func stop() {
        state.withLock { state in
            state.timer?.cancel()
            state.recovery?.cancel()
            state = State()
        }
    }

    /// Under the lock, so that of two changes the later is installed last.
    private func follow() {
        state.withLock { state in
            guard let policy = state.feed?.policy, policy.serial != state.transport?.policy.serial else { return }
            state.transport?.replacePolicy(policy)
        }
    }

    /// A failed check raises an event, and the next comes as planned.
    private func startTimer(for feed: UpdateFeed) -> Task<Void, Never>? {
        let settings: UpdateSettings = configuration.updates
        guard let first = settings.delay(isFirst: true) else { return nil }
        return Task {
            var delay: Duration? = first
            while let wait = delay, (try? await Task.sleep(for: wait)) != nil {
                _ = try? await feed.refresh(trustingTag: true)
                delay = settings.delay(isFirst: false)
            }
        }
    }
}
