import Foundation

/// An HTTP client that sends a request only where its policy allows.
///
/// Make one and share it: it pools connections. It needs no shutdown; dropping it ends its thread and closes its
/// sockets.
///
/// A request throws `Refusal` when the policy forbids it, `RequestError` when it is malformed, `CancellationError`
/// when its task is cancelled, and `NetworkError` otherwise.
public final class PinnedClient: Sendable {
    private let transport: Transport

    /// Makes a client. With no policy, the default rules apply and nothing is pinned.
    public init(policy: TransportPolicy = TransportPolicy(), configuration: ClientConfiguration = ClientConfiguration())
        throws
    {
        try configuration.check()
        transport = try Transport(policy: policy, configuration: configuration)
    }

    /// The policy that is in force.
    public var policy: TransportPolicy { transport.policy }

    /// Puts another policy in force. Each request that has not begun to go out is judged by it, on a new connection;
    /// those that have begun may finish.
    public func replacePolicy(_ policy: TransportPolicy) throws {
        transport.replacePolicy(policy)
    }

    /// Sends a GET.
    public func get(_ url: URL, headers: HeaderFields = [:]) async throws -> PinnedResponse {
        try await send(PinnedRequest(url, headers: headers))
    }

    /// Sends a POST.
    public func post(_ url: URL, headers: HeaderFields = [:], body: Data) async throws -> PinnedResponse {
        try await send(PinnedRequest(url, method: .post, headers: headers, body: body))
    }

    /// Sends a request and follows its redirects, judging each hop by its own host's rules.
    public func send(_ request: PinnedRequest) async throws -> PinnedResponse {
        let limits: TimeLimits = try (request.timeouts ?? transport.configuration.timeouts).checked()
        let deadline: ContinuousClock.Instant? = limits.total.map { .now + $0 }
        var hop: PinnedRequest = request
        for _ in 0...Redirect.limit {
            let response: PinnedResponse = try await transport.send(hop, limits: limits, deadline: deadline)
            guard let next = try Redirect.next(after: hop, status: response.status, headers: response.headers) else {
                return response
            }
            hop = next
        }
        throw NetworkError(
            .tooManyRedirects, host: try RequestTarget(request.url).origin.host,
            "the request passed the limit of \(Redirect.limit) redirects")
    }
}
