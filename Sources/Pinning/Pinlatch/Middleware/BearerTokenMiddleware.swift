import FoundationEssentials

/// Adds `Authorization: Bearer` (RFC 6750 §2.1) to each hop that goes to one origin, and to no other.
///
/// Once a redirect has come from another origin, no later hop gets the token: that origin would choose what is done with
/// it. A request that has its own `Authorization` header keeps it. Put this after any middleware that changes URLs.
public struct BearerTokenMiddleware: PinnedMiddleware, CustomStringConvertible {
    /// The origins whose token this task is fetching. Its own requests get none, or each would ask for one in turn.
    @TaskLocal private static var fetching: [Origin] = []

    private let origin: Origin
    /// Even a fixed token is kept in a closure, where reflection can't print it.
    private let token: @Sendable () async throws -> String

    /// Binds a changing token to an origin.
    ///
    /// - Parameters:
    ///   - origin: A scheme, a host and perhaps a port, such as `https://api.example.com`. All three must match, so the
    ///     token goes over http only if this says `http`.
    ///   - token: Called for each hop to that origin, perhaps by several at once. Its error fails the request.
    ///     It may use the same client, and its own requests then get no token.
    public init(origin: URL, token: @escaping @Sendable () async throws -> String) throws(RequestError) {
        let target = try RequestTarget(origin)
        guard target.resource == "/" else {
            throw RequestError("a token is bound to a whole origin; remove the path and query from its URL")
        }
        self.origin = target.origin
        self.token = token
    }

    /// Binds a fixed token to an origin.
    public init(origin: URL, token: String) throws(RequestError) {
        try self.init(origin: origin) { token }
    }

    /// The origin, and never the token.
    public var description: String { "bearer token for \(origin)" }

    /// Passes the request on, with the token if it is for the origin.
    public func handle(_ request: PinnedRequest, next: Next) async throws -> StreamedResponse {
        guard (try? RequestTarget(request.url).origin) == origin, request.headers["Authorization"] == nil,
            request.redirectors.allSatisfy({ $0 == origin }), !Self.fetching.contains(origin)
        else {
            return try await next(request)
        }
        let token: String = try await Self.$fetching.withValue(Self.fetching + [origin]) { try await self.token() }
        guard !token.isEmpty, token.utf8.allSatisfy({ $0 > 0x20 && $0 < 0x7F }) else {
            throw RequestError(
                "the \(self) is empty or holds a space, a line break or Unicode; give the token alone, trimmed")
        }
        var request: PinnedRequest = request
        request.headers["Authorization"] = "Bearer \(token)"
        return try await next(request)
    }
}
