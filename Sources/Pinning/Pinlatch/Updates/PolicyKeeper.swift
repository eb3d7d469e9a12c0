import FoundationEssentials
import PinlatchSupport

/// The one owner of a client's policy. Each change is decided and published under one lock, so none is lost to another.
///
/// Events are raised after that lock is released, since a handler may replace the policy.
final class PolicyKeeper: Sendable {
    private struct State {
        var bundled: TransportPolicy
        let feed: UpdateFeed?
        /// The bundled policy, or what `update` carries.
        var policy: TransportPolicy
        var update: ServedUpdate?
        /// The last whole reply that had the serial in force.
        var lastReply: ServedUpdate?
        /// Set while a stored update is no good, and nothing has replaced it. The bundled policy may then trust a key
        /// that was revoked, so no request goes out.
        var loss: UpdateRejection?
    }

    /// The keepers of this process that store updates. One that has stored an update tells the others to look.
    private static let storing: Locked<[ObjectIdentifier: PolicyKeeper]> = .init([:])

    private let schedule: UpdateSchedule
    private let configuration: ClientConfiguration
    private let publish: @Sendable (TransportPolicy) -> Void
    private let state: Locked<State>
    /// A copy of the state's, since a request must not wait while an update is verified.
    private let loss: Locked<UpdateRejection?> = .init(nil)

    /// `publish` gets each policy that comes into force, in order, and must not wait. Call `stop` at the end.
    init(
        _ bundled: TransportPolicy, configuration: ClientConfiguration, schedule: UpdateSchedule,
        publish: @escaping @Sendable (TransportPolicy) -> Void
    ) {
        self.configuration = configuration
        self.schedule = schedule
        self.publish = publish
        state = Locked(State(bundled: bundled, feed: nil, policy: bundled))
    }

    func stop() {
        schedule.stop()
        Self.storing.withLock { $0[ObjectIdentifier(self)] = nil }
    }

    /// What a request passes before the policy judges it.
    func admitRequest(deadline: ContinuousClock.Instant?) async throws(UpdateRejection) {
        await schedule.waitForOverdueCheck(deadline: deadline)
        if let lostUpdate { throw lostUpdate }
    }

    /// Whether `admitRequest` would neither wait nor throw.
    var admitsAtOnce: Bool { !awaitsOverdueCheck && loss.withLock { $0 == nil } }

    var awaitsOverdueCheck: Bool { schedule.holdsRequests }

    var lostUpdate: UpdateRejection? { loss.current }

    // MARK: A bundled policy

    /// Puts a bundled policy in force, or the update that has overtaken it. The stored copy is read first, so that no
    /// request goes out under older rules. If this throws, nothing has changed.
    func install(_ bundled: TransportPolicy) throws {
        let feed: UpdateFeed? = try bundled.updates.map { try UpdateFeed($0, configuration: configuration) }
        if feed?.store != nil { Self.storing.withLock { $0[ObjectIdentifier(self)] = self } }
        let now: Date = configuration.now()
        var events: [TrustEvent] = feed?.storageWarnings() ?? []
        try state.withLock { state in
            var next = State(bundled: bundled, feed: feed, policy: bundled)
            if let held = state.update { _ = try? Self.take(held, into: &next, at: now, isStored: true) }
            events += try Self.takeStored(into: &next, at: now) + Self.expiryWarnings(of: next, at: now)
            let isNewSource: Bool = bundled.updates != state.bundled.updates || state.feed == nil
            state = next
            if next.loss != nil { loss.withLock { $0 = next.loss } }
            publish(next.policy)
            loss.withLock { $0 = next.loss }
            guard isNewSource else { return }
            guard let feed else { return schedule.stop() }
            schedule.start(after: next.loss == nil ? feed.store?.lastCheck(covering: next.policy.serial) : nil, at: now)
            { [self] trustingTag in
                _ = try? await refresh(trustingTag: trustingTag)
            }
        }
        raise(events)
    }

    func replace(_ identity: ClientIdentity, for host: String) throws(PolicyError) {
        try state.withLock { (state) throws(PolicyError) in
            state.bundled = try state.bundled.replacing(clientIdentity: identity, for: host)
            state.policy = try state.policy.replacing(clientIdentity: identity, for: host)
            publish(state.policy)
        }
    }

    // MARK: Updates

    func install(update envelope: Data) async throws -> UpdateOutcome {
        let before: Int = state.current.policy.serial
        try await BlockingQueue().runToEnd { [self] in
            followStore()
            try change { state, now in
                guard envelope != state.update?.envelope else { return [] }
                let update = ServedUpdate(envelope: envelope, entityTag: nil, fetchedAt: now)
                return try Self.take(update, into: &state, at: now, isStored: false)
            }
        }
        return await outcome(since: before, isStored: Task { await save() }.value)
    }

    private func outcome(since before: Int, isStored: Bool) -> UpdateOutcome {
        let serial: Int = state.current.policy.serial
        return UpdateOutcome(serial: serial, isNew: serial != before, isStored: isStored)
    }

    func refresh(trustingTag: Bool = true) async throws -> UpdateOutcome {
        let before: Int = state.current.policy.serial
        while true {
            guard let feed = state.current.feed else {
                throw RequestError("the policy names no updates; add the key Pinlatch > Updates")
            }
            var failure: (any Error)?
            do {
                guard try await check(feed, trustingTag: trustingTag) else { continue }
            } catch {
                raise(error is CancellationError ? [] : [feed.rejection("no update was taken", error)])
                failure = error
            }
            // A task of its own, so that cancelling can't leave an update in force and not stored.
            let isStored: Bool = await Task { [failure] in await conclude(after: failure) }.value
            if let failure { throw failure }
            return outcome(since: before, isStored: isStored)
        }
    }

    /// False if `replacePolicy` named another URL meanwhile, which leaves the reply without a use.
    private func check(_ feed: UpdateFeed, trustingTag: Bool) async throws -> Bool {
        let queue = BlockingQueue()
        try await queue.runToEnd { self.followStore() }
        let asked: State = state.current
        let served: ServedUpdate = try await feed.fetch(
            known: trustingTag ? asked.lastReply : nil, under: asked.policy, or: asked.bundled)
        return try await queue.runToEnd {
            try self.change { state, now in
                state.feed?.url == feed.url ? try Self.takeServed(served, into: &state, at: now) : nil
            }
        }
    }

    /// Takes what another client or process has stored. The policy in force never depends on this read.
    private func followStore() {
        do { try change { state, now in try Self.takeStored(into: &state, at: now) } } catch {
            raise(state.current.feed.map { [$0.rejection("the stored update was not taken", error)] } ?? [])
        }
    }

    /// Returns what `save` does.
    private func conclude(after failure: (any Error)?) async -> Bool {
        let isStored: Bool = await save()
        if let refusal = failure as? Refusal, let event = TrustEvent(clockBehind: refusal) {
            raise([event])
            schedule.waitForTheClock(after: refusal)
        }
        let held: State = state.current
        let now: Date = configuration.now()
        raise(Self.expiryWarnings(of: held, at: now))
        guard !(failure is CancellationError) else { return isStored }
        // A server that still has an older update has answered, and asking again soon would change nothing.
        let wasAnswered: Bool = failure == nil || (failure as? UpdateRejection)?.code == .notNewer
        if wasAnswered, configuration.updates.interval != nil {
            await held.feed?.store?.recordCheck(at: now, serial: held.policy.serial)
        }
        schedule.noteCheck(wasAnswered: wasAnswered)
        return isStored
    }

    /// Whether the state folder has the update in force, or a later one.
    private func save() async -> Bool {
        let held: State = state.current
        guard let feed = held.feed, let store = feed.store, let update = held.update else { return false }
        let now: Date = configuration.now()
        do {
            let wasWritten: Bool = try await store.save(update) { stored in
                (try? held.bundled.applying(update: stored.envelope, over: held.policy.serial, at: now, isStored: true))
                    != nil
            }
            guard wasWritten else { return true }
            try await BlockingQueue().runToEnd {
                for other in Self.storing.current.values
                where other !== self && other.state.current.feed?.url == feed.url {
                    other.followStore()
                }
            }
            return true
        } catch {
            let fault = "the update with serial \(held.policy.serial) is in force, but not stored: \(error)"
            raise([TrustEvent(.updateNotStored, host: feed.host, message: fault)])
            return false
        }
    }

    /// Applies a step, publishes the policy if it changed, and raises the step's events. False if the step declined.
    @discardableResult
    private func change(by step: (inout State, _ now: Date) throws -> [TrustEvent]?) throws -> Bool {
        let now: Date = configuration.now()
        let events: [TrustEvent]? = try state.withLock { state in
            let serial: Int = state.policy.serial
            defer {
                if state.policy.serial != serial { publish(state.policy) }
                loss.withLock { [held = state.loss] in $0 = held }
            }
            return try step(&state, now)
        }
        raise(events ?? [])
        return events != nil
    }

    private func raise(_ events: [TrustEvent]) {
        for event in events { configuration.onEvent(event) }
    }

    // MARK: Steps

    private static func take(_ update: ServedUpdate, into state: inout State, at now: Date, isStored: Bool)
        throws(UpdateRejection) -> [TrustEvent]
    {
        state.policy = try state.bundled.applying(
            update: update.envelope, over: state.policy.serial, at: now, isStored: isStored)
        state.update = update
        state.lastReply = update
        state.loss = nil
        let news = "the \(isStored ? "stored " : "")update with serial \(state.policy.serial) is in force"
        return state.feed.map { [TrustEvent(.updateTaken, host: $0.host, message: news)] } ?? []
    }

    /// The serial in force, served again, is the usual answer and no fault.
    private static func takeServed(_ served: ServedUpdate, into state: inout State, at now: Date)
        throws(UpdateRejection) -> [TrustEvent]
    {
        if served.envelope == state.update?.envelope {
            state.update = served
        } else {
            do { return try take(served, into: &state, at: now, isStored: false) } catch {
                // The server has nothing newer than the bundled policy, so nothing newer was lost.
                if error.code == .notNewer { state.loss = nil }
                guard state.update == nil, error.code == .notNewer, error.serial == state.policy.serial else {
                    throw error
                }
            }
        }
        state.lastReply = served
        return []
    }

    /// Throws if a copy is there and can't be read. One that is read and is no good stops only the app's requests, since
    /// the client is needed to fetch the update that replaces it.
    private static func takeStored(into state: inout State, at now: Date) throws(UpdateRejection) -> [TrustEvent] {
        guard let feed = state.feed else { return [] }
        if state.update == nil, feed.store?.holdsOnlyAnothersUpdate == true {
            let fault = UpdateRejection(
                .badSignature,
                "it was signed by none of the bundled policy's SigningKeys"
                    + (state.bundled.updates?.threshold ?? 1 > 1 ? ", or by fewer than its Threshold" : ""))
            return [feed.rejection("the stored update was not taken", fault)]
        }
        do throws(UpdateRejection) {
            guard let stored = try feed.store?.read(), stored.envelope != state.update?.envelope else { return [] }
            return try take(stored, into: &state, at: now, isStored: true)
        } catch {
            if error.code == .unreadable { throw error }
            guard error.code != .notNewer else { return [] }
            if state.update == nil, state.lastReply == nil {
                state.loss = UpdateRejection(
                    .unreadable,
                    "the stored update may have revoked what the bundled policy trusts, and can't be used: \(error); "
                        + "requests fail until a check for updates succeeds; to go on without it, delete that file and start again"
                )
            }
            return [feed.rejection("the stored update was not taken", error)]
        }
    }

    private static func expiryWarnings(of state: State, at now: Date) -> [TrustEvent] {
        guard let feed = state.feed, state.update != nil, let end = state.policy.expires, end <= now else { return [] }
        let fault = "the update with serial \(state.policy.serial) expired at \(end.timestamp), and stays in force"
        return [TrustEvent(.updateExpired, host: feed.host, message: fault)]
    }
}
