/// Where a connection goes, and how the request came to need it.
struct Route: Sendable {
    let origin: Origin
    let proxy: Origin?
    /// The origins whose redirects led here.
    let redirectors: [Origin]
    private var unstapled: Set<HostName> = []

    init(to origin: Origin, through proxy: Origin?, redirectedBy redirectors: [Origin] = []) {
        self.origin = origin
        self.proxy = proxy
        self.redirectors = redirectors
    }

    /// The origin's port, or the proxy's.
    func port(of host: HostName) -> Int { host == origin.host ? origin.port : proxy?.port ?? origin.port }

    func asksForStaple(from host: HostName) -> Bool { !unstapled.contains(host) }

    /// True, once for each host, if a staple that it doesn't need broke the handshake. It is then asked for none.
    mutating func dropStaple(after refusal: Refusal) -> Bool {
        refusal.mayPassWithoutStaple && unstapled.insert(refusal.host).inserted
    }
}
