import FoundationEssentials

/// A CONNECT proxy on loopback that intercepts TLS, as an attacker with a trusted CA would. It stops when it is dropped.
///
/// It forges a certificate for each host, reads what the client sends, and relays it to the real server. A client that
/// trusts `authority` gives its secrets away; a pinned one must leave `capturedRequests` empty.
public final class RogueProxy: Sendable {
    private let service: LoopbackService
    private let interceptor: Interceptor

    /// The authority that signs the forged certificates.
    public let authority: TestAuthority
    /// The URL to give a client as its proxy.
    public let url: URL

    /// Starts a proxy.
    ///
    /// - Parameters:
    ///   - authority: Signs the forgeries. By default, a new one.
    ///   - upstreamRoots: What real servers are verified against. By default, the system's roots.
    ///   - resolve: The IP address for each `HOST:PORT`. Other hosts are looked up as usual.
    ///   - address: A loopback address. Any other is an error.
    ///   - port: The port, or 0 for a free one.
    ///   - onEvent: Sees each event as it happens, one at a time, on the proxy's threads.
    /// - Throws: If `resolve` is malformed, or the address can't be listened on.
    public init(
        authority: TestAuthority? = nil, upstreamRoots: [X509Certificate]? = nil, resolve: [String: String] = [:],
        address: String = "127.0.0.1", port: Int = 0,
        onEvent: @escaping @Sendable (InterceptionEvent) -> Void = { _ in }
    ) throws(TestKitError) {
        let signer: TestAuthority = try TestKitError.wrapping {
            try authority ?? TestAuthority(name: "Pinlatch rogue proxy CA \(UUID().uuidString.prefix(8))")
        }
        let interceptor: Interceptor = try TestKitError.wrapping {
            try Interceptor(authority: signer, upstreamRoots: upstreamRoots, resolve: resolve, observer: onEvent)
        }
        self.authority = signer
        self.interceptor = interceptor
        service = try LoopbackService(address: address, port: port) { interceptor.serve($0) }
        url = try service.url(scheme: "http", host: nil, path: "")
    }

    deinit { service.stop() }

    /// The port that it listens on.
    public var port: Int { service.address.port }

    /// The requests made to the proxy itself, in order. Those other than CONNECT were answered with 405.
    public var connectRequests: [ReceivedRequest] { interceptor.record.current.requests }

    /// What it has seen, in order. Call `waitUntilIdle()` first to be sure that nothing is still on its way.
    public var events: [InterceptionEvent] { interceptor.record.current.events }

    /// How many events and requests were not kept, because the first 64 MiB had been. `onEvent` still sees all events.
    public var omittedCount: Int { interceptor.record.current.omittedCount }

    /// All the plaintext that clients sent, as UTF-8 text, one connection after another.
    public var capturedRequests: String { plaintext(.request) }

    /// All the plaintext that servers sent, in the same form.
    public var capturedResponses: String { plaintext(.response) }

    /// Waits until no connection is open, after which the records are complete. Throws when the time is up.
    public func waitUntilIdle(timeLimit: Duration = .seconds(30)) async throws {
        try await service.waitUntilIdle(timeLimit: timeLimit)
    }

    /// Closes the open tunnels, and goes on listening.
    public func closeConnections() { service.closeConnections() }

    /// Stops listening and closes the open tunnels. The records can still be read.
    public func stop() { service.stop() }

    private func plaintext(_ kind: InterceptionEvent.Kind) -> String {
        let parts: [InterceptionEvent] = events.filter { $0.kind == kind }.sorted { $0.connection < $1.connection }
        return String(decoding: parts.reduce(into: Data()) { $0 += $1.data }, as: UTF8.self)
    }
}
