import Foundation
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite(.enabled(if: hasOutsideClients))
struct ProxyTests {
    let root: TestAuthority
    let server: TestServer
    let resolve: [String: String]

    init() throws {
        root = try TestAuthority()
        server = try TestServer(identity: root.issue(for: "a.test", "127.0.0.1")) {
            TestResponse(text: "re: " + $0.text)
        }
        resolve = ["a.test:\(server.port)": "127.0.0.1", "b.test:\(server.port)": "127.0.0.1"]
    }

    @Test(arguments: ["a.test", "127.0.0.1"])
    func theRogueProxyReadsAClientThatTrustsIt(host: String) async throws {
        let live = Locked<[InterceptionEvent]>([])
        let proxy = try RogueProxy(upstreamRoots: [root.certificate], resolve: resolve) { event in
            live.withLock { $0.append(event) }
        }
        let body = String(repeating: "secret", count: 100_000)
        let outcome: Program.Outcome = try await curl(
            server.url(host: host), trusting: [proxy.authority.certificate], proxy: proxy.url,
            ["-H", "Authorization: Bearer token", "-d", "@-"], input: Data(body.utf8))
        try await proxy.waitUntilIdle()
        #expect(outcome.output == "re: " + body)
        #expect(proxy.capturedRequests.contains("Authorization: Bearer token"))
        #expect(proxy.capturedRequests.hasSuffix(body))
        #expect(proxy.capturedResponses.hasSuffix("re: " + body))
        #expect(proxy.connectRequests.map(\.target) == ["\(host):\(server.port)"])
        #expect(live.current == proxy.events)
    }

    @Test func theRogueProxyGetsNothingFromAClientThatRefusesIt() async throws {
        let proxy = try RogueProxy(upstreamRoots: [root.certificate], resolve: resolve)
        #expect(try await curl(server.url(host: "a.test"), trusting: [root.certificate], proxy: proxy.url).status == 60)
        try await proxy.waitUntilIdle()
        #expect(proxy.events.map(\.kind) == [.refused])
        #expect(server.connectionCount == 0)
    }

    @Test(arguments: [("a.test", false, "unable to get local issuer"), ("b.test", true, "hostname mismatch")])
    func theRogueProxyVerifiesTheRealServer(host: String, knowsRoot: Bool, reason: String) async throws {
        let proxy = try RogueProxy(upstreamRoots: knowsRoot ? [root.certificate] : nil, resolve: resolve)
        let outcome: Program.Outcome = try await curl(
            server.url(host: host), trusting: [proxy.authority.certificate], proxy: proxy.url, ["-i"])
        try await server.waitUntilIdle()
        #expect(outcome.output.contains("HTTP/1.1 502"))
        #expect(proxy.events.first { $0.kind == .upstreamFailed }?.text.contains(reason) == true)
        #expect(server.receivedByteCount == 0)
    }

    @Test(arguments: ["0.0.0.0", "::", "192.0.2.1", "localhost", ""])
    func onlyLoopbackIsListenedOn(address: String) {
        let error: TestKitError? = #expect(throws: TestKitError.self) {
            try RogueProxy(upstreamRoots: [], address: address)
        }
        #expect(error?.description.contains("only a loopback address") == true)
    }

    @Test(arguments: [["a.test": "127.0.0.1"], ["a.test:0": "127.0.0.1"], ["a.test:1": "b.test"], [":1": "127.0.0.1"]])
    func aMalformedResolveMapIsAnError(resolve: [String: String]) {
        let error: TestKitError? = #expect(throws: TestKitError.self) {
            try RogueProxy(upstreamRoots: [], resolve: resolve)
        }
        #expect(error?.description.contains("map HOST:PORT to an IP address") == true)
    }

    @Test func theTunnelShowsTheRealCertificate() async throws {
        let proxy = try TunnelProxy(replyHeaders: ["X-Proxy": "yes"])
        let outcome: Program.Outcome = try await curl(
            server.url(host: "a.test"), trusting: [root.certificate], proxy: proxy.url, ["-i", "-d", "hello"])
        try await proxy.waitUntilIdle()
        #expect(outcome.output.contains("X-Proxy: yes"))
        #expect(outcome.output.hasSuffix("re: hello"))
        #expect(proxy.requests.map { "\($0.method) \($0.target)" } == ["CONNECT a.test:\(server.port)"])
    }

    @Test func aProxyTakesOnlyConnect() async throws {
        let proxy = try TunnelProxy()
        let plain = try TestServer(identity: nil)
        #expect(try await curl(plain.url(), proxy: proxy.url, ["-i"]).output.hasPrefix("HTTP/1.1 405"))
        #expect(try await curl(plain.url(), proxy: proxy.url, ["--proxytunnel"]).output == "ok")
        #expect(proxy.requests.map(\.method) == ["GET", "CONNECT"])
        #expect(plain.requests.count == 1)
    }
}
