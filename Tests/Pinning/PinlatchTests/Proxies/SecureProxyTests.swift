import Foundation
import Pinlatch
import PinlatchTesting
import Testing

/// Through an https proxy there are two handshakes, and neither may stand for the other.
@Suite struct SecureProxyTests {
    let stage: Stage

    init() throws { stage = try Stage() }

    func client(
        _ policy: TransportPolicy = TransportPolicy(), through proxy: TunnelProxy, as host: String = "127.0.0.1"
    ) throws -> PinnedClient {
        let address = try url("https://\(host):\(proxy.port)")
        return try stage.client(policy) { $0.proxy = .server(address) }
    }

    @Test(arguments: CallStyle.all)
    func theOriginsPinsJudgeTheOriginOnly(style: CallStyle) async throws {
        let identity = try stage.issuer.issue(for: "127.0.0.1")
        let (server, proxy) = try (style.server(on: stage), TunnelProxy(identity: identity))
        try await client(.pinning(Pin(key: identity.key.hash)), through: proxy).expectRefuses(server, .pinMismatch)
        let pinned = try client(.pinning(stage.pin), through: proxy)
        try await style.expectReaches(server, with: pinned)
        try await style.expectReaches(server, with: pinned)
        #expect(proxy.requests.count == 2)
    }

    @Test(arguments: CallStyle.all)
    func largeBodiesPassBothWays(style: CallStyle) async throws {
        let server = try style.server(on: stage) { TestResponse(body: $0.body) }
        let proxy = try TunnelProxy(identity: stage.identity)
        let body = TestResponse.generatedBytes(in: 0..<3_000_000)
        let request = try PinnedRequest(server.url(host: api), method: .post, body: body)
        #expect(try await style.fetch(request, with: client(through: proxy)) == body)
    }

    @Test(arguments: CallStyle.http1, [Refusal.Code.untrustedChain, .hostMismatch, .expired])
    func aProxyWithABadCertificateIsToldNothing(style: CallStyle, code: Refusal.Code) async throws {
        let identity = try (code == .untrustedChain ? TestAuthority() : stage.issuer).issue(
            for: code == .hostMismatch ? api : "127.0.0.1", validity: code == .expired ? .expired : .current)
        let (server, proxy) = try (stage.server(), TunnelProxy(identity: identity))
        let setting = try ProxySetting.at(proxy.url, userInfo: "ann:s3cret")
        let refusal = try await expectRefusal(code) {
            try await style.get(server, with: stage.client { $0.proxy = setting })
        }
        #expect(refusal.host.description == "127.0.0.1" && !refusal.description.contains("s3cret"))
        try await proxy.waitUntilIdle()
        #expect(proxy.requests.isEmpty && server.connectionCount == 0)
        let trusted = try TunnelProxy(identity: stage.identity)
        try await style.expectReaches(server, with: client(through: trusted))
    }

    @Test func theOriginsAnchorsDoNotVouchForTheProxy() async throws {
        let privateRoot = try TestAuthority()
        let server = try stage.server(privateRoot.issue(for: api))
        let proxy = try TunnelProxy(identity: privateRoot.issue(for: "127.0.0.1", api))
        let policy = try TransportPolicy.anchoring(privateRoot.certificate)
        try await client(policy, through: proxy).expectRefuses(server, .untrustedChain)
        #expect(proxy.requests.isEmpty)
        let trusted = try TunnelProxy(identity: stage.identity)
        try await client(policy, through: trusted).expectReaches(server)
    }

    @Test(arguments: CallStyle.all, ["127.0.0.1", api])
    func aProxyWithTheOriginsCertificateVouchesForNothingBehindIt(style: CallStyle, name: String) async throws {
        let (server, proxy) = try (style.server(on: stage), TunnelProxy(identity: stage.identity))
        let client = try client(.pinning(stage.pin), through: proxy, as: name)
        try server.replaceIdentity(stage.issuer.issue(for: api))
        try await expectRefusal(.pinMismatch) { try await style.get(server, with: client) }
        try await server.waitUntilIdle()
        #expect(server.receivedByteCount == 0 && proxy.requests.count == 1)
        try server.replaceIdentity(stage.identity)
        try await style.expectReaches(server, with: client)
    }

    @Test func aPooledConnectionToTheProxyIsNotOneToTheOriginOfThatName() async throws {
        let (server, proxy) = try (stage.server(), TunnelProxy(identity: stage.issuer.issue(for: api)))
        let client = try client(.pinning(stage.pin), through: proxy, as: api)
        try await client.expectReaches(server)
        try await expectRefusal(.pinMismatch) { try await client.get(url("https://\(api):\(proxy.port)/")) }
        #expect(proxy.requests.map(\.method) == ["CONNECT", "CONNECT"])
    }

    @Test(arguments: CallStyle.all)
    func aPooledTunnelIsJudgedByANewPolicy(style: CallStyle) async throws {
        let (server, proxy) = try (style.server(on: stage), TunnelProxy(identity: stage.identity))
        let client = try client(.pinning(stage.pin), through: proxy)
        try await style.expectReaches(server, with: client)
        try client.replacePolicy(.pinning(.stranger()))
        try await expectRefusal(.pinMismatch) { try await style.get(server, with: client) }
        #expect(server.requests.count == 1)
    }
}
