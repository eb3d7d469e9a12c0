import Foundation
import PinlatchSupport

/// The updates of one bundled policy: which is in force, and how the next is fetched, checked and kept.
final class UpdateFeed: Sendable {
    private struct State {
        var policy: TransportPolicy
        /// Nil while the bundled policy is in force.
        var update: ServedUpdate?
        var isStored: Bool = true
        /// The last whole reply that had the serial in force.
        var lastReply: ServedUpdate?
    }

    /// An interceptor can pair an old update with the ETag of a newer one, and the server would then answer 304 to it.
    private static let tagLifetime: TimeInterval = 3 * 86_400

    private let bundled: TransportPolicy
    private let url: URL
    private let host: HostName
    private let store: UpdateStore?
    private let configuration: ClientConfiguration
    private let onChange: @Sendable () -> Void
    private let state: Locked<State>

    /// Nil if the policy names no updates. The stored copy is read now, so that no request goes out under older rules.
    init?(_ bundled: TransportPolicy, configuration: ClientConfiguration, onChange: @escaping @Sendable () -> Void)
        throws
    {
        guard let url = bundled.updates?.url else { return nil }
        self.bundled = bundled
        self.url = url
        self.configuration = configuration
        self.onChange = onChange
        host = try RequestTarget(url).origin.host
        store = try configuration.updates.stateFolder.map { try UpdateStore(in: $0, for: url) }
        state = Locked(State(policy: bundled))
    }

    var policy: TransportPolicy { state.withLock { $0.policy } }

    /// Takes the stored update, or one that an earlier feed had taken, if it is good for this bundled policy.
    func restore(after earlier: UpdateFeed?) {
        adoptStored()
        if let held = earlier?.state.current, let update = held.update {
            try? take(update, isStored: true, needsSaving: !held.isStored)
        }
        noteExpiry()
    }

    func refresh(trustingTag: Bool) async throws -> UpdateOutcome {
        let before: Int = policy.serial
        if store != nil { try await BlockingQueue().run { self.adoptStored() } }
        var failure: (any Error)?
        do { try await fetch(trustingTag: trustingTag) } catch let error as CancellationError { throw error } catch {
            raise(.updateRejected, "no update was taken: \((error as? Refusal)?.reason ?? "\(error)")")
            failure = error
        }
        await save()
        noteExpiry()
        if let failure { throw failure }
        let serial: Int = policy.serial
        return UpdateOutcome(serial: serial, isNew: serial != before)
    }

    private func fetch(trustingTag: Bool) async throws {
        var request: PinnedRequest = PinnedRequest(url, headers: ["Cache-Control": "no-cache"])
        let now: Date = configuration.now()
        if trustingTag, let last = state.current.lastReply,
            abs(now.timeIntervalSince(last.fetchedAt)) < Self.tagLifetime
        {
            request.headers["If-None-Match"] = last.entityTag
        }
        request.followsRedirects = false
        request.maximumBodySize = Data.fileLimit
        request.timeouts = TimeLimits(idle: .seconds(30), total: .seconds(300))
        let response: PinnedResponse = try await send(request)
        if response.status == 304, request.headers["If-None-Match"] != nil { return }
        guard response.status == 200 else {
            throw UnexpectedResponse(status: response, expected: 200..<201, serverText: response.body)
        }
        let served: ServedUpdate = ServedUpdate(
            envelope: response.body, entityTag: response.headers["ETag"], fetchedAt: now)
        do {
            try await BlockingQueue().run { try self.take(served, isStored: false, needsSaving: true) }
        } catch let rejection as UpdateRejection {
            // The update that is in force, served again, is the usual answer and no fault.
            try state.withLock { state in
                guard rejection.serial == state.policy.serial,
                    rejection.code == .notNewer || rejection.code == .expired,
                    state.update?.envelope ?? served.envelope == served.envelope
                else { throw rejection }
                state.lastReply = served
                if state.update != nil { (state.update, state.isStored) = (served, false) }
            }
        }
    }

    /// A mistake in an update's anchors or blocked keys must not shut out the update that mends it.
    private func send(_ request: PinnedRequest) async throws -> PinnedResponse {
        let channel: ServiceChannel = ServiceChannel(configuration: configuration)
        do { return try await channel.send(request, under: policy) } catch is Refusal
            where policy.serial != bundled.serial
        {
            return try await channel.send(request, under: bundled)
        }
    }

    private func take(_ update: ServedUpdate, isStored: Bool, needsSaving: Bool) throws(UpdateRejection) {
        while true {
            let serial: Int = policy.serial
            let next: TransportPolicy = try bundled.applying(
                update: update.envelope, over: serial, at: configuration.now(), isStored: isStored)
            let isTaken: Bool = state.withLock { state in
                // Another check may have taken one meanwhile.
                guard state.policy.serial == serial else { return false }
                state = State(policy: next, update: update, isStored: !needsSaving, lastReply: update)
                return true
            }
            guard isTaken else { continue }
            onChange()
            return raise(.updateTaken, "the \(isStored ? "stored " : "")update with serial \(next.serial) is in force")
        }
    }

    private func adoptStored() {
        do {
            let stored: ServedUpdate? = try store?.read()
            state.withLock { if stored?.envelope != $0.update?.envelope { $0.isStored = false } }
            guard let stored else { return }
            if stored.envelope != state.current.update?.envelope {
                try take(stored, isStored: true, needsSaving: false)
            }
        } catch let rejection as UpdateRejection where rejection.code == .notNewer {
            // A release has overtaken it.
        } catch {
            state.withLock { $0.isStored = false }
            raise(.updateRejected, "the stored update was not taken: \(error)")
        }
    }

    private func save() async {
        let held: State = state.current
        guard let store, let update = held.update, !held.isStored else { return }
        do {
            try await store.save(update) { [bundled, configuration] stored in
                (try? bundled.applying(
                    update: stored.envelope, over: held.policy.serial, at: configuration.now(), isStored: true)) != nil
            }
            state.withLock { if $0.policy.serial == held.policy.serial { $0.isStored = true } }
        } catch {
            raise(
                .updateNotStored, "the update with serial \(held.policy.serial) is in force, but not stored: \(error)")
        }
    }

    private func noteExpiry() {
        let held: State = state.current
        guard held.update != nil, let end = held.policy.expires, end <= configuration.now() else { return }
        raise(
            .updateExpired,
            "the update with serial \(held.policy.serial) expired at \(end.timestamp), and stays in force")
    }

    private func raise(_ kind: TrustEvent.Kind, _ message: String) {
        configuration.onEvent(TrustEvent(kind, host: host, message: message))
    }
}
