/// How long a request may take. Passing a limit throws a `NetworkError` with the code `timedOut`.
public struct TimeLimits: Hashable, Sendable {
    /// The time to look up the host, connect, and finish the handshake. The default is 10 seconds.
    public var connect: Duration
    /// The longest time with nothing sent or received. The default is 60 seconds.
    public var idle: Duration
    /// The time for the whole request, redirects included. By default there is no such limit.
    public var total: Duration?

    /// Makes a set of limits. Each must be above zero.
    public init(connect: Duration = .seconds(10), idle: Duration = .seconds(60), total: Duration? = nil) {
        self.connect = connect
        self.idle = idle
        self.total = total
    }

    /// The same limits, held to what can be added to a clock without overflow.
    func checked() throws(RequestError) -> TimeLimits {
        guard connect > .zero, idle > .zero, total ?? idle > .zero else {
            throw RequestError("each time limit must be above zero")
        }
        return TimeLimits(connect: connect.heldToACentury, idle: idle.heldToACentury, total: total?.heldToACentury)
    }
}

extension Duration {
    /// What can be added to a clock without overflow.
    var heldToACentury: Duration { max(.zero, min(self, .seconds(100 * 365 * 86_400))) }
}

/// What holds for a request over all its hops, whatever a middleware makes of them.
struct Exchange: Sendable {
    let lane: Lane
    let followsRedirects: Bool
    let limits: TimeLimits
    let deadline: ContinuousClock.Instant?
    /// Nil if the body is streamed.
    let bodyLimit: Int?
    let meter: RequestMeter?
    /// The origins whose redirects led to the present hop.
    var redirectors: [Origin] = []
    /// Sends each hop in libcurl's place.
    var upgrade: WebSocketUpgrade?

    init(_ request: PinnedRequest, in lane: Lane, by transport: Transport) throws(RequestError) {
        limits = try (request.timeouts ?? transport.configuration.timeouts).checked()
        deadline = limits.total.map { .now + $0 }
        self.lane = lane
        followsRedirects = request.followsRedirects ?? transport.configuration.followsRedirects
        bodyLimit = lane != .collected ? nil : request.maximumBodySize ?? transport.configuration.maximumBodySize
        guard bodyLimit ?? 0 >= 0 else { throw RequestError("maximumBodySize can't be negative") }
        meter = transport.configuration.onRequestFinished.map { RequestMeter(request, handler: $0) }
    }
}
