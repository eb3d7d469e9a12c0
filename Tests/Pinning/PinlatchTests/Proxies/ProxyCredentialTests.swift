import Foundation
import Pinlatch
import PinlatchTesting
import Testing

@Suite struct ProxyCredentialTests {
    let stage: Stage

    init() throws { stage = try Stage() }

    func proxy(isSecure: Bool) throws -> TunnelProxy {
        try TunnelProxy(
            identity: isSecure ? stage.issuer.issue(for: "127.0.0.1") : nil, credentials: ("ann@corp", "s3cret:/ %+"))
    }

    @Test(arguments: CallStyle.all, [(false, false), (false, true), (true, false), (true, true)])
    func credentialsGoToTheProxyAlone(style: CallStyle, setUp: (isSecure: Bool, inEnvironment: Bool)) async throws {
        let (server, proxy) = try (style.server(on: stage), proxy(isSecure: setUp.isSecure))
        let setting = try ProxySetting.at(
            proxy.url, userInfo: "ann%40corp:s3cret%3A%2F%20%25+", inEnvironment: setUp.inEnvironment)
        let client = try stage.client(.pinning(stage.pin)) { $0.proxy = setting }
        try await style.fetch(PinnedRequest(server.url(host: api), headers: ["X-Token": "t"]), with: client)
        try await style.expectReaches(server, with: client)
        #expect(server.requests.map { $0.header("Proxy-Authorization") } == [nil, nil])
        #expect(proxy.requests.map { $0.header("X-Token") } == [nil])
    }

    @Test(arguments: [false, true], [nil, "ann%40corp:s3cret"])
    func missingOrWrongCredentialsAreAProxyError(isSecure: Bool, userInfo: String?) async throws {
        let (server, proxy) = try (stage.server(), proxy(isSecure: isSecure))
        let setting = try ProxySetting.at(proxy.url, userInfo: userInfo)
        for style in CallStyle.http1 {
            let error = try await expectFailure(.proxy) {
                try await style.get(server, with: stage.client { $0.proxy = setting })
            }
            #expect(error.reason.contains("407") && !error.description.contains("s3cret"))
        }
        #expect(proxy.requests.count == 2 && server.connectionCount == 0)
    }

    @Test func aRedirectToABypassedHostTakesNoCredentialsAlong() async throws {
        let (landing, proxy) = try (stage.server(), TunnelProxy(credentials: ("ann", "pw")))
        let target = try landing.url(host: other)
        let server = try stage.server { _ in .redirect(to: target) }
        let setting = ProxySetting(environment: [
            "https_proxy": "http://ann:pw@127.0.0.1:\(proxy.port)", "no_proxy": other,
        ])
        #expect(try await stage.client { $0.proxy = setting }.get(server.url(host: api)).url == target)
        #expect(proxy.requests.map(\.target) == ["\(api):\(server.port)"])
        #expect(landing.requests.map { $0.header("Proxy-Authorization") } == [nil])
    }
}
