import FoundationEssentials
import PinlatchKeys

/// What the two clients share: authorization, retries and limits.
struct AppleService: Sendable {
    /// The most bytes of a reply, a device token or a receipt. Real ones have a few thousand.
    static let sizeLimit: Int = 64 << 10

    /// A user may be waiting, so the waits are short.
    static let retry: RetryMiddleware = {
        var retry = RetryMiddleware(maximumDelay: .seconds(5))
        retry.statuses = [429, 500, 502, 503, 504]
        return retry
    }()

    let baseURL: URL
    private let credentials: DeviceCheckCredentials
    private let client: PinnedClient
    /// What comes before the JWT in `Authorization`.
    private let scheme: String

    init(host: String, baseURL: URL?, scheme: String, credentials: DeviceCheckCredentials, client: PinnedClient?)
        throws
    {
        guard let url = baseURL ?? URL(string: "https://\(host)"), let target = try? RequestTarget(url),
            target.origin.isSecure, url.query == nil, url.fragment == nil
        else { throw AttestationSetupError("the base URL must be https, with no user, query or fragment") }
        self.baseURL = url
        self.scheme = scheme
        self.credentials = credentials
        self.client = try client ?? PinnedClient()
    }

    /// Returns the last reply, whatever its status. `body` is made anew for each try.
    func post(
        _ path: String, type: String, retry: RetryMiddleware, body: @escaping @Sendable (_ now: Date) throws -> Data
    ) async throws -> PinnedResponse {
        let token: String = try await credentials.token(at: client.configuration.now())
        var request = PinnedRequest(
            baseURL.appending(path: path), method: .post,
            headers: ["Authorization": scheme + token, "Content-Type": type])
        let reply: PinnedResponse = try await send(request, retry: retry, body: body)
        guard reply.status == 401 else { return reply }
        let renewed: String = try await credentials.token(at: client.configuration.now(), after: token)
        guard renewed != token else { return reply }
        request.headers["Authorization"] = scheme + renewed
        return try await send(request, retry: retry, body: body)
    }

    private func send(
        _ request: PinnedRequest, retry: RetryMiddleware, body: @escaping @Sendable (Date) throws -> Data
    ) async throws -> PinnedResponse {
        // Each call reads, or sets to stated values, so making it twice does no more than making it once.
        var repeatable: PinnedRequest = request
        repeatable.isIdempotent = true
        let reply: StreamedResponse = try await retry.handle(repeatable) { _ in
            try await sendOnce(request, body: body(client.configuration.now())).map { ResponseBody($0) }
        }
        let whole: Data = try await reply.body.collect(upTo: Self.sizeLimit)
        return reply.map { _ in whole }
    }

    /// The request is not marked idempotent here, so the client's own retries don't multiply these.
    private func sendOnce(_ template: PinnedRequest, body: Data) async throws -> PinnedResponse {
        var limits: TimeLimits = client.configuration.timeouts
        limits.total = limits.total ?? .seconds(15)
        var request: PinnedRequest = template
        request.body = .data(body)
        request.timeouts = limits
        request.followsRedirects = false
        request.maximumBodySize = Self.sizeLimit
        do { return try await client.send(request) } catch let error as NetworkError where error.code == .bodyTooLarge {
            throw DeviceCheckError(.badReply, "the reply passes 64 KiB; check the base URL")
        }
    }
}
