import FoundationEssentials

/// Sends a request again after a failure that may pass.
///
/// Only a request that `isIdempotent`, and whose body can be read again, is repeated. A `Refusal`, a `RequestError`
/// and cancellation are always final. When no more tries are allowed, the caller gets the last response or error.
public struct RetryMiddleware: PinnedMiddleware {
    /// The most tries of one hop, the first included. The default is 3.
    public var maximumAttempts: Int
    /// The longest first wait. It doubles with each try, and the wait is drawn from its upper half. The default is half
    /// a second.
    public var initialDelay: Duration
    /// The longest wait. A server whose `Retry-After` asks for more is not tried again. The default is 30 seconds.
    public var maximumDelay: Duration
    /// The statuses that are tried again. The default is 408, 429, 502, 503 and 504.
    public var statuses: Set<Int> = [408, 429, 502, 503, 504]
    /// The failures that are tried again. The default is `hostNotFound`, `cannotConnect`, `connectionLost`, `timedOut`.
    public var failures: Set<NetworkError.Code> = [.hostNotFound, .cannotConnect, .connectionLost, .timedOut]
    /// Waits between tries. Tests can replace it.
    public var sleep: @Sendable (Duration) async throws -> Void = { try await Task.sleep(for: $0) }

    /// Makes the middleware. Its settings are checked at each request.
    public init(
        maximumAttempts: Int = 3, initialDelay: Duration = .milliseconds(500), maximumDelay: Duration = .seconds(30)
    ) {
        self.maximumAttempts = maximumAttempts
        self.initialDelay = initialDelay
        self.maximumDelay = maximumDelay
    }

    /// Passes the request on, more than once if need be.
    public func handle(_ request: PinnedRequest, next: Next) async throws -> StreamedResponse {
        try checkSettings()
        guard request.isIdempotent, request.body?.isRepeatable ?? true else { return try await next(request) }
        var ceiling: Duration = min(initialDelay, maximumDelay)
        for _ in 1..<maximumAttempts {
            var delay: Duration = ceiling * Double.random(in: 0.5...1)
            // The response is dropped before the wait, which ends its transfer.
            do {
                let response: StreamedResponse = try await next(request)
                guard statuses.contains(response.status) else { return response }
                let asked: Duration = response.headers.retryDelay(now: Date()) ?? .zero
                delay = max(delay, asked)
                guard asked <= maximumDelay, request.hasTime(toWait: delay) else { return response }
            } catch let error as NetworkError where failures.contains(error.code) {
                guard request.hasTime(toWait: delay) else { throw error }
            }
            try await sleep(delay)
            try Task.checkCancellation()
            ceiling = min(ceiling * 2, maximumDelay)
        }
        return try await next(request)
    }

    private func checkSettings() throws(RequestError) {
        guard maximumAttempts >= 1 else {
            throw RequestError("the retry middleware's maximumAttempts must be 1 or more")
        }
        guard initialDelay >= .zero, maximumDelay >= .zero, maximumDelay <= .seconds(86_400) else {
            throw RequestError("the retry middleware's delays can't be negative, nor its maximumDelay above a day")
        }
    }
}

extension PinnedRequest {
    fileprivate func hasTime(toWait delay: Duration) -> Bool { deadline.map { .now + delay < $0 } ?? true }
}
