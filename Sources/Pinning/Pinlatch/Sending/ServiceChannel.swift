/// Carries updates and reports. Broken pins must not block their own repair, so it uses none; an interceptor may
/// therefore be listening, so it carries nothing of the app's.
struct ServiceChannel: Sendable {
    private let configuration: ClientConfiguration

    /// Takes only what it needs to find and trust a server, so that a setting added later stays out by default.
    init(configuration app: ClientConfiguration) {
        var bare = ClientConfiguration()
        bare.roots = app.roots
        bare.now = app.now
        bare.proxy = app.proxy
        bare.addressOverrides = app.addressOverrides
        bare.allowsHTTP2 = app.allowsHTTP2
        bare.onEvent = { _ in }
        configuration = bare
    }

    /// Each request gets a client of its own, whose policy has no update source and no report URL.
    func send(_ request: PinnedRequest, under policy: TransportPolicy) async throws -> PinnedResponse {
        let host: HostName = try RequestTarget(request.url).origin.host
        return try await PinnedClient(policy: policy.service(for: host), configuration: configuration).send(request)
    }
}
