import FoundationEssentials

/// A client's settings apart from its policy. The defaults are safe, and no setting turns a check off.
public struct ClientConfiguration: Sendable {
    /// What is trusted for hosts with no `Anchors`. The default is the machine's roots.
    public var roots: TrustRoots = .system
    /// The app's own rules for each new connection to an origin. They can only refuse.
    public var checks: [CustomCheck] = []
    /// Receives each event, on any thread. The request that raised it waits until it returns. The default
    /// writes those that leave a host less protected to standard error, once each.
    public var onEvent: @Sendable (TrustEvent) -> Void = TrustEvent.warnOnce
    /// The clock that certificates and windows are judged by. It has no effect on time limits.
    public var now: @Sendable () -> Date = { Date() }

    /// Where signed updates are kept, and when they are looked for.
    public var updates: UpdateSettings = .init()

    /// The proxy. The default follows `https_proxy`, `http_proxy`, `all_proxy` and `no_proxy`.
    public var proxy: ProxySetting = .environment
    /// Addresses to use in place of DNS. The URL's host still picks the rules and must be in the certificate.
    public var addressOverrides: [AddressOverride] = []
    /// Whether HTTP/2 is offered on https connections. The default is true.
    public var allowsHTTP2: Bool = true
    /// The most connections to one host and port; further requests wait their turn. The default is 64. Streams
    /// and downloads each have a count of their own, so that they can't hold up the other requests.
    public var maximumConnectionsPerHost: Int = 64

    /// The steps around each hop. The first is the outermost.
    public var middleware: [any PinnedMiddleware] = []
    /// Hears of each request once, when its body has ended or it has failed. It is called on the task that reads the
    /// body, and may be called from several at once. A WebSocket's request ends with its upgrade.
    public var onRequestFinished: (@Sendable (RequestMetrics) -> Void)?
    /// Whether redirects are followed. If not, a redirect is returned as the response. The default is true.
    public var followsRedirects: Bool = true
    /// Whether cookies are kept, in memory, and sent back. The default is false.
    public var keepsCookies: Bool = false

    /// The time limits for requests that have none of their own.
    public var timeouts: TimeLimits = .init()
    /// The most bytes of a response body that are collected in memory, after decompression. The default is 64 MiB.
    public var maximumBodySize: Int = 64 << 20

    package var streamsPreferHTTP1: Bool = true
    package var idleConnectionLifetime: Duration = .seconds(60)
    /// How long the engine waits for a judgement that involves `checks`.
    package var checkPatience: Duration = .milliseconds(100)
    /// The time for one failure report.
    package var reportTimeLimit: Duration = ReportLimits.time

    /// The default settings.
    public init() {}

    func check() throws(RequestError) {
        _ = try timeouts.checked()
        try updates.check()
        guard (1...65_535).contains(maximumConnectionsPerHost) else {
            throw RequestError("maximumConnectionsPerHost must be from 1 to 65535")
        }
        guard maximumBodySize >= 0 else { throw RequestError("maximumBodySize can't be negative") }
    }
}
