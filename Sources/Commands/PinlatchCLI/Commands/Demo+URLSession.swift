import PinlatchOpenSSL
import PinlatchTestOpenSSL
import PinlatchTesting
import PinlatchURLSession

extension Demo {
    /// The same URLSession code, before and after `enforce`.
    func interception() async throws {
        let identity: TestIdentity = try stage.authority.issue(for: Self.api)
        let server = try TestServer(identity: identity)
        let proxy = try RogueProxy(
            authority: TestAuthority(name: "Rogue Proxy CA"), upstreamRoots: [stage.authority.certificate],
            resolve: ["\(Self.api):\(server.port)": server.address])
        // This process alone becomes such a machine: with no policy for URLSession, and for the policy's own roots.
        setenv("https_proxy", proxy.url.absoluteString, 1)
        for name in ["no_proxy", "NO_PROXY"] { unsetenv(name) }
        try ProcessTrust.add(ParsedCertificate(der: proxy.authority.certificate.der))
        var machine = ClientConfiguration()
        machine.roots = TrustRoots([stage.authority.certificate, proxy.authority.certificate])

        let url: URL = try server.url(host: Self.api, path: "/account")
        var request = URLRequest(url: url, cachePolicy: .reloadIgnoringLocalCacheData)
        request.setValue("Bearer \(stage.token)", forHTTPHeaderField: "Authorization")
        let session = URLSession(configuration: .ephemeral)
        func fetchAccount() async -> (any Error)? {
            stage.say("try await session.data(for: request)  // GET \(url.absoluteString)")
            do { _ = try await session.data(for: request) } catch { return error }
            return nil
        }

        stage.heading("1. Plain URLSession, on a machine that trusts a rogue proxy's CA")
        try await stage.observe("it succeeds", holds: fetchAccount() == nil)
        let stolen: String = proxy.capturedRequests
        try stage.observe("the proxy read the token:", holds: stolen.contains(stage.token), style: .warning)
        stage.quote(stolen)

        stage.heading("2. The same code and the same session, after one more line")
        let pins: [Pin] = [Pin(key: identity.key.hash), Pin(key: try TestKey().hash)]
        let policy = try TransportPolicy(domains: [Self.api: DomainPolicy(pins: pins)])
        stage.say("try URLSession.enforce(policy)  // it pins the server's key")
        try URLSession.enforce(policy, configuration: machine, printsRefusals: false)
        let refusal: Refusal? = await fetchAccount().flatMap(Refusal.init)
        try stage.observe("it fails, and Refusal(error) says why:", holds: refusal?.code == .pinMismatch)
        stage.quote(refusal?.description ?? "")
        let captured: Int = proxy.capturedRequests.utf8.count - stolen.utf8.count
        try stage.observe("the proxy captured \(captured) bytes", holds: captured == 0, style: .good)
        proxy.stop()
        try await server.waitUntilIdle()
        stage.say("From here on the requests are PinnedClient's. Under that policy, with the proxy out of the way:")
        try await stage.request(Self.api, on: server, under: policy, expecting: nil)
    }
}
