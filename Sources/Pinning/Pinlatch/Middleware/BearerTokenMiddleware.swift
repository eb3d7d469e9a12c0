import FoundationEssentials

/// Adds `Authorization: Bearer` (RFC 6750 §2.1) to each hop that goes to one origin, and to no other.
///
/// Once a redirect has come from another origin, no later hop gets the token: that origin would choose what is done with
/// it. A request that has its own `Authorization` header keeps it. Put this after any middleware that changes URLs.
public struct BearerTokenMiddleware: PinnedMiddleware, CustomStringConvertible, CustomReflectable {
    private enum Source {
        case provider(@Sendable () async throws -> String)
        case keeper(TokenKeeper)
    }

    /// The origins whose token this task is fetching. Its own requests get none, or each would ask for one in turn.
    @TaskLocal private static var fetching: [Origin] = []

    private let origin: Origin
    private let source: Source

    /// Binds a changing token to an origin.
    ///
    /// - Parameters:
    ///   - origin: A scheme, a host and perhaps a port, such as `https://api.example.com`. All three must match, so the
    ///     token goes over http only if this says `http`.
    ///   - token: Called for each hop to that origin, perhaps by several at once. Its error fails the request.
    ///     It may use the same client, and its own requests then get no token.
    public init(origin: URL, token: @escaping @Sendable () async throws -> String) throws(RequestError) {
        self.origin = try Origin(whole: origin)
        source = .provider(token)
    }

    /// Binds a fixed token to an origin.
    public init(origin: URL, token: String) throws(RequestError) {
        try self.init(origin: origin) { token }
    }

    /// Keeps a token for an origin, and gets another when the server answers 401.
    ///
    /// All the requests that were turned away share one call of `refresh`. Each is then sent again once, if its body
    /// allows, or throws what `refresh` threw. A second 401 is the response.
    ///
    /// - Parameters:
    ///   - origin: As above.
    ///   - token: The token to start with. With nil, the first request calls `refresh`.
    ///   - refreshTimeLimit: How long requests wait for `refresh`.
    ///   - refresh: Returns a new token. It may use the same client, and its own requests then get no token.
    public init(
        origin: URL, token: String?, refreshTimeLimit: Duration = .seconds(60),
        refresh: @escaping @Sendable () async throws -> String
    ) throws(RequestError) {
        let origin = try Origin(whole: origin)
        self.origin = origin
        source = .keeper(
            TokenKeeper(token, for: origin.host, timeLimit: refreshTimeLimit.heldToACentury) {
                try Self.checked(await Self.fetch(for: origin, by: refresh), for: origin)
            })
    }

    /// The origin, and never the token.
    public var description: String { "bearer token for \(origin)" }

    /// Shows the origin alone.
    public var customMirror: Mirror { Mirror(self, children: ["origin": origin.description]) }

    /// Replaces the token of a middleware that was made with `refresh`, as when another user signs in. With nil, the next
    /// request calls `refresh`. The result of a refresh that is under way is dropped.
    public func replaceToken(_ token: String?) throws(RequestError) {
        guard case .keeper(let keeper) = source else {
            throw RequestError("this middleware keeps no token; make it with refresh:")
        }
        keeper.replace(token)
    }

    /// Passes the request on, with the token if it is for the origin.
    public func handle(_ request: PinnedRequest, next: Next) async throws -> StreamedResponse {
        guard request.stays(within: origin), request.headers["Authorization"] == nil, !Self.fetching.contains(origin)
        else { return try await next(request) }
        func send(_ token: String) async throws -> StreamedResponse {
            var request: PinnedRequest = request
            request.headers["Authorization"] = "Bearer \(try Self.checked(token, for: origin))"
            return try await next(request)
        }
        switch source {
        case .provider(let provider):
            return try await send(Self.fetch(for: origin, by: provider))
        case .keeper(let keeper):
            let held: TokenKeeper.Held = try await keeper.current()
            let response: StreamedResponse = try await send(held.token)
            guard response.status == 401 else { return response }
            guard let renewed = try await keeper.successor(of: held), request.body?.isRepeatable != false else {
                return response
            }
            response.body.cancel()
            return try await send(renewed)
        }
    }

    private static func fetch(for origin: Origin, by provider: () async throws -> String) async throws -> String {
        try await $fetching.withValue(fetching + [origin], operation: provider)
    }

    private static func checked(_ token: String, for origin: Origin) throws(RequestError) -> String {
        guard !token.isEmpty, token.utf8.allSatisfy({ $0 > 0x20 && $0 < 0x7F }) else {
            throw RequestError(
                "the bearer token for \(origin) is empty or holds a space, a line break or Unicode; give the token "
                    + "alone, trimmed")
        }
        return token
    }
}
