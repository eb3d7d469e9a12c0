import FoundationEssentials
import PinlatchSupport

/// An HTTP client that sends a request only where its policy allows.
///
/// Make one and share it: it pools connections. It needs no shutdown; dropping it ends its thread and closes its
/// sockets.
///
/// A request throws `Refusal` when the policy forbids it, `RequestError` for the app's own mistake, `NetworkError` when
/// the exchange fails, `UnexpectedResponse` when a reply is not what the call expects, `UpdateRejection` while a stored
/// update is damaged, and `CancellationError`. An error from the app's own body or middleware comes back as it is.
public final class PinnedClient: Sendable {
    let transport: Transport
    private let middleware: [any PinnedMiddleware]
    let keeper: PolicyKeeper
    private let reporter: Reporter

    /// Makes a client. With no policy, the default rules apply and nothing is pinned.
    ///
    /// - Throws: `UpdateRejection` with the code `unreadable` if a signed update is stored and can't be read.
    public init(policy: TransportPolicy = TransportPolicy(), configuration: ClientConfiguration = ClientConfiguration())
        throws
    {
        try configuration.check()
        let schedule = UpdateSchedule(configuration: configuration)
        let reporter = Reporter(configuration: configuration)
        let transport = try Transport(policy: policy, configuration: configuration) {
            refusal, port, isEnforced, policy in
            reporter.report(refusal, port: port, isEnforced: isEnforced, under: policy)
            if isEnforced { schedule.note(refusal) }
        }
        middleware = configuration.middleware
        self.reporter = reporter
        self.transport = transport
        keeper = PolicyKeeper(policy, configuration: configuration, schedule: schedule) { [weak transport] in
            transport?.replacePolicy($0)
        }
        if policy.updates != nil { try keeper.install(policy) }
    }

    deinit { keeper.stop() }

    package var configuration: ClientConfiguration { transport.configuration }

    /// For a connection that the client doesn't make itself. It must wait while `awaitsOverdueCheck`, and fail with a
    /// `lostUpdate`.
    package func admission(to start: String, redirectedBy redirectors: [Origin]) throws(RequestError) -> Admission {
        try transport.admission(to: start, redirectedBy: redirectors)
    }

    package var awaitsOverdueCheck: Bool { keeper.awaitsOverdueCheck }

    package var lostUpdate: UpdateRejection? { keeper.lostUpdate }

    /// The policy that is in force, which may be a signed update.
    public var policy: TransportPolicy { transport.policy }

    /// The client's own thread, for `withTaskExecutorPreference`. A task that makes one request after another there
    /// saves two hand-overs between threads for each. No request moves while such a task computes or blocks, so never
    /// block there on a request.
    ///
    /// It gives no isolation: once the client is dropped, its tasks run side by side on Dispatch's threads. It holds two
    /// descriptors until it is dropped too.
    public var taskExecutor: any TaskExecutor { transport.executor }

    /// Puts another policy in force. Each request that has not begun to go out is judged by it, on a new connection.
    /// One that has begun goes on if the new policy accepts its connection, and otherwise ends with a `Refusal`.
    ///
    /// It becomes the bundled policy: a signed update for it that has a higher serial still wins.
    public func replacePolicy(_ policy: TransportPolicy) throws {
        try keeper.install(policy)
    }

    /// Looks for a signed update now. One that is accepted is in force, and stored, when this returns.
    ///
    /// - Throws: `UpdateRejection` for an update that is no good, and what a request throws if none can be fetched.
    ///   Either way nothing that was fetched is in force, and an event is raised.
    @discardableResult
    public func refreshPolicy() async throws -> UpdateOutcome { try await keeper.refresh() }

    /// Takes a signed update that came by other means, with the checks of one that is fetched, and stores it.
    ///
    /// - Throws: `UpdateRejection` for an update that is no good. Giving the one in force again is no error.
    @discardableResult
    public func install(update: Data) async throws -> UpdateOutcome { try await keeper.install(update: update) }

    /// Renews the certificate of an entry of `ClientIdentities`, and leaves the rest of the policy, and any update, as it
    /// is. No later request uses a connection of the old identity.
    ///
    /// - Throws: `PolicyError` if the policy has no entry with this name.
    public func replaceClientIdentity(_ identity: ClientIdentity, for host: String) throws {
        try keeper.replace(identity, for: host)
    }

    /// Waits until the failure reports so far have been sent or given up, as an app may before it exits.
    ///
    /// - Returns: False if the time ran out, or the task was cancelled, first.
    @discardableResult
    public func waitForReports(timeLimit: Duration = .seconds(5)) async -> Bool {
        await reporter.drain(timeLimit: timeLimit)
    }

    /// Sends a request and collects the response, decompressed. Each redirect is judged by its own host's rules.
    public func send(_ request: PinnedRequest) async throws -> PinnedResponse {
        let exchange = try Exchange(request, in: .collected, by: transport)
        let response: StreamedResponse = try await follow(request, in: exchange)
        if let whole = response.body.whole { return response.map { _ in whole } }
        let collected: Data = try await response.body.collect(upTo: exchange.bodyLimit ?? 0)
        return response.map { _ in collected }
    }

    /// Sends a request, and returns once the response's head has come. The body has no size limit, and comes as the
    /// server sent it: no compression is asked for or undone.
    public func stream(_ request: PinnedRequest) async throws -> StreamedResponse {
        try await stream(request, in: .streams)
    }

    func stream(_ request: PinnedRequest, in lane: Lane) async throws -> StreamedResponse {
        try await follow(request, in: Exchange(request, in: lane, by: transport))
    }

    /// Forgets every cookie, as an app does when its user signs out. A response that is on its way adds none.
    public func clearCookies() { transport.clearCookies() }

    func follow(_ request: PinnedRequest, in exchange: Exchange) async throws -> StreamedResponse {
        guard let meter = exchange.meter else { return try await takeHops(of: request, in: exchange) }
        var response: StreamedResponse
        do { response = try await takeHops(of: request, in: exchange) } catch {
            meter.finish(error: error)
            throw error
        }
        meter.note(response)
        response.body.report(to: meter)
        return response
    }

    private func takeHops(of request: PinnedRequest, in exchange: Exchange) async throws -> StreamedResponse {
        var hop: PinnedRequest = request
        hop.deadline = exchange.deadline
        var exchange: Exchange = exchange
        if !keeper.admitsAtOnce { try await keeper.admitRequest(deadline: exchange.deadline) }
        for _ in 0...Redirect.limit {
            let response: StreamedResponse =
                if middleware.isEmpty { try await transport.send(hop, in: exchange) } else {
                    try await run(hop, in: exchange)
                }
            guard exchange.followsRedirects, response.status >= 300,
                let next = try Redirect.next(after: hop, response: response)
            else { return response }
            response.body.cancel()
            hop = next
            exchange.redirectors = next.redirectors
        }
        throw NetworkError(
            .tooManyRedirects, host: try RequestTarget(request.url).origin.host,
            "the request passed the limit of \(Redirect.limit) redirects")
    }

    /// The engine keeps the deadline for a transfer, but not for a middleware's own wait. That runs in a task of its
    /// own, which is cancelled and left behind, since it may not heed the cancellation.
    private func run(_ hop: PinnedRequest, in exchange: Exchange) async throws -> StreamedResponse {
        guard let deadline = exchange.deadline else {
            return try await run(hop, through: middleware[...], in: exchange)
        }
        let outcome = Locked<Result<StreamedResponse, any Error>?>(nil)
        let waiters = Waiters()
        let work = Task {
            let result: Result<StreamedResponse, any Error>
            do { result = .success(try await run(hop, through: middleware[...], in: exchange)) } catch {
                result = .failure(error)
            }
            outcome.withLock { $0 = result }
            waiters.wakeAll()
        }
        _ = await waiters.wait(timeLimit: deadline - .now) { outcome.current != nil }
        if let result = outcome.withLock({ $0.take() }) { return try result.get() }
        work.cancel()
        try Task.checkCancellation()
        throw NetworkError(
            .timedOut, host: try? RequestTarget(hop.url).origin.host, "the request passed its total time limit")
    }

    private func run(
        _ hop: PinnedRequest, through middleware: ArraySlice<any PinnedMiddleware>, in exchange: Exchange
    ) async throws -> StreamedResponse {
        guard let first = middleware.first else { return try await transport.send(hop, in: exchange) }
        return try await first.handle(hop) { try await run($0, through: middleware.dropFirst(), in: exchange) }
    }
}
