import PinlatchCurl

/// All that is the same for every connection to one origin under one policy.
package final class Destination: Sendable {
    package let origin: Origin
    let proxyServer: ProxyServer?
    let rules: HostRules
    package let transferRoute: TransferRoute

    init(_ origin: Origin, rules: HostRules, by configuration: ClientConfiguration) throws(RequestError) {
        let server: ProxyServer? = try configuration.proxy.server(for: origin)
        self.origin = origin
        self.rules = rules
        proxyServer = server
        let addresses: [String] = [origin, server?.origin].compactMap { origin in
            origin.flatMap { origin in configuration.addressOverrides.lazy.compactMap { $0.entry(for: origin) }.last }
        }
        transferRoute = TransferRoute(
            origin: origin.description, proxy: server?.text, addresses: addresses,
            allowsHTTP2: configuration.allowsHTTP2)
    }

    var proxy: Origin? { proxyServer?.origin }

    /// The origin's port, or the proxy's.
    func port(of host: HostName) -> Int { host == origin.host ? origin.port : proxy?.port ?? origin.port }
}

/// How one request came to need a connection, and what its earlier attempts have found.
struct Route: Sendable {
    /// The origins whose redirects led here.
    let redirectors: [Origin]
    private var unstapled: [HostName] = []

    init(redirectedBy redirectors: [Origin] = []) {
        self.redirectors = redirectors
    }

    func asksForStaple(from host: HostName) -> Bool { !unstapled.contains(host) }

    /// True, once for each host, if a staple that it doesn't need broke the handshake. It is then asked for none.
    mutating func dropStaple(after refusal: Refusal) -> Bool {
        guard refusal.mayPassWithoutStaple, asksForStaple(from: refusal.host) else { return false }
        unstapled.append(refusal.host)
        return true
    }
}
