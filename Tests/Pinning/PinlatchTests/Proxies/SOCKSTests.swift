import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite(.enabled(if: Microsocks.program.isUsable)) struct SOCKSTests {
    let stage: Stage

    init() throws { stage = try Stage() }

    @Test(arguments: CallStyle.all, [false, true])
    func theOriginIsJudgedThroughIt(style: CallStyle, inEnvironment: Bool) async throws {
        let server = try style.server(on: stage) { TestResponse(body: $0.body) }
        let rogue = try TestServer(identity: stage.issuer.issue(for: api), allowsHTTP2: style.isHTTP2)
        let proxy = try await Microsocks(credentials: ("ann@corp", "s3cret:/"))
        let setting = try ProxySetting.at(
            url("socks5://127.0.0.1:\(proxy.port)"), userInfo: "ann%40corp:s3cret%3A%2F", inEnvironment: inEnvironment)
        let client = try stage.client(.pinning(stage.pin)) { $0.proxy = setting }
        try await client.expectRefuses(rogue, .pinMismatch)
        let body = TestResponse.generatedBytes(in: 0..<300_000)
        let request = try PinnedRequest(server.url(host: api), method: .post, body: body)
        #expect(try await style.fetch(request, with: client) == body)
        #expect(server.requests.map { [$0.version, $0.header("Proxy-Authorization")] } == [[style.version, nil]])
        #expect(proxy.targets == ["127.0.0.1:\(rogue.port)", "127.0.0.1:\(server.port)"])
    }

    @Test func socks5hLeavesTheNameToTheProxy() async throws {
        let identity = try stage.issuer.issue(for: "localhost")
        let server = try stage.server(identity)
        let rogue = try stage.server(stage.issuer.issue(for: "localhost"))
        let proxy = try await Microsocks()
        let address = try url("socks5h://127.0.0.1:\(proxy.port)")
        let policy = try TransportPolicy(domains: ["localhost": DomainPolicy(pins: [Pin(key: identity.key.hash)])])
        let client = try stage.client(policy) { $0.proxy = .server(address) }
        try await client.expectRefuses(rogue, as: "localhost", .pinMismatch)
        try await client.expectReaches(server, as: "localhost")
        #expect(proxy.targets == ["localhost:\(rogue.port)", "localhost:\(server.port)"])
    }

    @Test(arguments: [nil, "ann:s3cret-not"])
    func missingOrWrongCredentialsAreAProxyError(userInfo: String?) async throws {
        let server = try stage.server()
        let proxy = try await Microsocks(credentials: ("ann", "s3cret"))
        func client(_ userInfo: String?) throws -> PinnedClient {
            let setting = try ProxySetting.at(url("socks5://127.0.0.1:\(proxy.port)"), userInfo: userInfo)
            return try stage.client { $0.proxy = setting }
        }
        let error = try await expectFailure(.proxy) { try await client(userInfo).get(server.url(host: api)) }
        #expect(!error.description.contains("s3cret") && server.connectionCount == 0)
        try await client("ann:s3cret").expectReaches(server)
    }

    @Test func cleartextGoesThroughItOnlyWhereThePolicyAllows() async throws {
        let server = try TestServer(identity: nil)
        let proxy = try await Microsocks()
        let setting = ProxySetting(environment: ["all_proxy": "socks5://127.0.0.1:\(proxy.port)"])
        try await stage.client { $0.proxy = setting }.expectRefuses(server, .cleartext)
        try await stage.client(.excepting(DomainException(allowsInsecureHTTPLoads: true))) { $0.proxy = setting }
            .expectReaches(server)
        #expect(proxy.targets == ["127.0.0.1:\(server.port)"])
    }
}
