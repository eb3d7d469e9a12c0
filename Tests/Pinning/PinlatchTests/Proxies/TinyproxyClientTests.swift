import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite(.enabled(if: Program.tinyproxy.isUsable)) struct TinyproxyClientTests {
    let stage: Stage

    init() throws { stage = try Stage() }

    func client(pinning pin: Pin, _ setting: ProxySetting) throws -> PinnedClient {
        try stage.client(TransportPolicy(domains: ["127.0.0.1": DomainPolicy(pins: [pin])])) { $0.proxy = setting }
    }

    @Test(arguments: CallStyle.all)
    func theOriginIsJudgedThroughItsTunnel(style: CallStyle) async throws {
        let server = try style.server(on: stage) { TestResponse(body: $0.body) }
        let proxy = try await Tinyproxy(credentials: ("ann", "s3cret"))
        let setting = try ProxySetting.at(proxy.url, userInfo: "ann:s3cret")
        try await client(pinning: .stranger(), setting).expectRefuses(server, as: "127.0.0.1", .pinMismatch)
        let body = TestResponse.generatedBytes(in: 0..<1_000_000)
        let request = try PinnedRequest(server.url(), method: .post, body: body)
        #expect(try await style.fetch(request, with: client(pinning: stage.pin, setting)) == body)
        #expect(server.requests.map { [$0.version, $0.header("Proxy-Authorization")] } == [[style.version, nil]])
        #expect(proxy.requests == Array(repeating: "CONNECT 127.0.0.1:\(server.port) HTTP/1.1", count: 2))
    }

    /// The first request's handle keeps the small buffer that opened the tunnel. The address sanitizer sees an overflow.
    @Test func anUploadDoesNotInheritTheBufferOfTheRequestThatOpenedTheTunnel() async throws {
        let gates: [String: ReplyGate] = try ["/first": ReplyGate(), "/second": ReplyGate()]
        let server = try TestServer(identity: stage.identity, allowsHTTP2: true) { request in
            gates[request.target].map { TestResponse.ok.held(by: $0) } ?? TestResponse(body: request.body)
        }
        let proxy = try await Tinyproxy()
        let client = try client(pinning: stage.pin, .at(proxy.url, userInfo: nil))
        async let first = client.get(server.url(path: "/first"))
        _ = try await server.waitForRequests(1)
        async let second = client.get(server.url(path: "/second"))
        _ = try await server.waitForRequests(2)
        gates["/first"]?.open()
        #expect(try await first.status == 200)
        let body = TestResponse.generatedBytes(in: 0..<100_000)
        #expect(try await client.send(PinnedRequest(server.url(), method: .post, body: body)).body == body)
        gates["/second"]?.open()
        #expect(try await second.status == 200 && server.connectionCount == 1)
    }

    /// Some releases answer a wrong password with 401.
    @Test(arguments: [nil, "ann:s3cret-not"])
    func missingOrWrongCredentialsAreAProxyError(userInfo: String?) async throws {
        let (server, proxy) = try await (stage.server(), Tinyproxy(credentials: ("ann", "s3cret")))
        let client = try client(pinning: stage.pin, .at(proxy.url, userInfo: userInfo))
        let error = try await expectFailure(.proxy) { try await client.get(server.url()) }
        #expect(error.reason.contains(#/status 40[17]/#) && !error.description.contains("s3cret"))
        #expect(proxy.requests.count == 1 && server.connectionCount == 0)
    }

    @Test(arguments: [("127.0.0.1", 0), ("a.test,127.0.0.0/8", 0), ("*", 0), ("127.0.0.10", 1), ("", 1)])
    func aListBypassesIt(list: String, tunnels: Int) async throws {
        let (server, proxy) = try await (stage.server(), Tinyproxy())
        let setting = ProxySetting.server(proxy.url, bypassing: [list])
        try await client(pinning: stage.pin, setting).expectReaches(server, as: "127.0.0.1")
        #expect(proxy.requests.count == tunnels)
    }

    @Test func cleartextGoesThroughItOnlyWhereThePolicyAllows() async throws {
        let (server, proxy) = try await (TestServer(identity: nil), Tinyproxy(credentials: ("ann", "s3cret")))
        let setting = try ProxySetting.at(proxy.url, userInfo: "ann:s3cret")
        try await stage.client { $0.proxy = setting }.expectRefuses(server, as: "127.0.0.1", .cleartext)
        let policy = try TransportPolicy.excepting(DomainException(allowsInsecureHTTPLoads: true), for: "127.0.0.1")
        try await stage.client(policy) { $0.proxy = setting }.expectReaches(server, as: "127.0.0.1")
        #expect(proxy.requests == ["GET http://127.0.0.1:\(server.port)/ HTTP/1.1"])
    }
}
