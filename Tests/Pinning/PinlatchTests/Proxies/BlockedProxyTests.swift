import Pinlatch
import PinlatchTesting
import Testing

@Test func aBlockedKeyIsRefusedOnAnHTTPSProxyToo() async throws {
    let stage = try Stage()
    let identity = try stage.issuer.issue(for: "127.0.0.1")
    let (server, proxy) = (try stage.server(), try TunnelProxy(identity: identity))
    try await stage.client(TransportPolicy(blockedKeys: [identity.key.hash])) { $0.proxy = .server(proxy.url) }
        .expectRefuses(server, .revoked)
    #expect(proxy.requests.isEmpty)
    try await stage.client { $0.proxy = .server(proxy.url) }.expectReaches(server)
}
