import Foundation
import Pinlatch
import PinlatchTesting
import Testing

@Suite struct ProxyScenarios {
    @Test(arguments: bothVersions, ["setting", "https_proxy", "HTTPS_PROXY", "all_proxy"])
    func theOriginsPinsJudgeTheOriginThroughATunnel(version: TLSProtocolVersion, source: String) async throws {
        let stage = try Stage(version)
        let server = try stage.server()
        let proxy = try TunnelProxy(replyHeaders: ["X-From": "proxy"])
        let setting =
            source == "setting" ? .server(proxy.url) : ProxySetting(environment: [source: "127.0.0.1:\(proxy.port)"])
        try await stage.client(.pinning(.stranger())) { $0.proxy = setting }.expectRefuses(server, .pinMismatch)
        let response = try await stage.client(.pinning(stage.pin)) { $0.proxy = setting }
            .get(server.url(host: api), headers: ["Authorization": "Bearer s"])
        #expect(response.status == 200)
        #expect(response.headers["X-From"] == nil)
        #expect(proxy.requests.map(\.target) == Array(repeating: "\(api):\(server.port)", count: 2))
        #expect(proxy.requests.allSatisfy { $0.header("Authorization") == nil })
    }

    @Test(arguments: [
        ("example.com", 0), ("a.test, .example.com", 0), ("*", 0), ("*.example.com", 0), ("ample.com", 1),
    ])
    func noProxyBypassesTheProxy(list: String, tunnels: Int) async throws {
        let stage = try Stage()
        let proxy = try TunnelProxy()
        let setting = ProxySetting(environment: ["https_proxy": proxy.url.absoluteString, "no_proxy": list])
        try await stage.client { $0.proxy = setting }.expectReaches(stage.server())
        #expect(proxy.requests.count == tunnels)
    }

    @Test(arguments: [
        "socks4://u:s3cret@127.0.0.1:1", "u:s3cret%0a@127.0.0.1:1", "u%00:s3cret@127.0.0.1:1",
        "http://u:s3cret@127.0.0.1:0", "http://u:s3cret\r\n@127.0.0.1",
    ])
    func anUnusableProxyIsAnErrorAndNeverBypassed(text: String) async throws {
        let stage = try Stage()
        let server = try stage.server()
        let client = try stage.client { $0.proxy = ProxySetting(environment: ["https_proxy": text]) }
        let error = try await #require(throws: RequestError.self) { try await client.get(server.url(host: api)) }
        #expect(error.description.contains("https_proxy") && !error.description.contains("s3cret"))
        #expect(server.connectionCount == 0)
    }

    @Test(arguments: [false, true])
    func loopbackStaysAwayFromTheEnvironmentsProxy(isSecure: Bool) async throws {
        let stage = try Stage()
        let server = try isSecure ? stage.server() : TestServer(identity: nil)
        let proxy = try TestServer(identity: nil) { _ in TestResponse(status: 403) }
        let setting = ProxySetting(environment: ["all_proxy": try proxy.url().absoluteString])
        let policy = try TransportPolicy(appTransportSecurity: AppTransportSecurity(allowsArbitraryLoads: true))
        let client = try stage.client(policy) { $0.proxy = setting }
        try await client.expectReaches(server, as: "127.0.0.1")
        #expect(proxy.connectionCount == 0)
        #expect(try await client.get(url("http://\(api):\(server.port)/")).status == 403)
    }

    @Test func aProxyCannotAnswerForTheOrigin() async throws {
        let stage = try Stage()
        let proxy = try TestServer(identity: nil) { _ in .redirect(to: "https://\(other)/") }
        let address = try proxy.url()
        let error = try await expectFailure(.proxy) {
            try await stage.client { $0.proxy = .server(address) }.get(url("https://\(api)/"))
        }
        #expect(error.reason.contains("302"))
    }
}
