import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct RequestTests {
    @Test(arguments: [RequestMethod.get, .post, .put, .patch, .delete, .options, "PROPFIND"], [nil, 0, 3, 2_000_000])
    func anyMethodCarriesAnyBody(method: RequestMethod, size: Int?) async throws {
        let stage = try Stage()
        let server = try stage.server { TestResponse(status: 418, headers: ["X-A": "1", "x-a": "2"], body: $0.body) }
        let body = size.map { Data(repeating: 0, count: $0) + Data($0 > 0 ? [0xFF] : []) }
        let response = try await stage.client().send(
            PinnedRequest(
                server.url(host: api, path: "/a/../b?c=%26"), method: method, headers: ["X-Empty": ""], body: body))
        #expect(response.status == 418 && response.body == body ?? Data())
        #expect(response.headers.values(for: "X-a") == ["1", "2"])
        let seen = try #require(server.requests.first)
        #expect([seen.method, seen.target, seen.header("X-Empty")] == [method.rawValue, "/a/../b?c=%26", ""])
        #expect(seen.header("Content-Type") == nil && seen.header("Expect") == nil)
    }

    @Test func aHeadRequestDoesNotWaitForABody() async throws {
        let stage = try Stage()
        let server = try stage.server()
        let response = try await stage.client().send(PinnedRequest(server.url(host: api), method: .head))
        #expect(response.body.isEmpty && response.headers["Content-Length"] == "2")
    }

    @Test(arguments: ["\r", "\n", "\0", "\r\nX-Evil: 1"])
    func controlCharactersAreErrorsBeforeAnyConnection(poison: String) async throws {
        let stage = try Stage()
        let server = try stage.server()
        let address = try server.url(host: api)
        let client = try stage.client()
        for request in [
            PinnedRequest(address, headers: ["X-Key": "s3cret" + poison]),
            PinnedRequest(address, headers: ["s3cret" + poison: "a"]),
            PinnedRequest(address, method: RequestMethod(rawValue: "GET" + poison)),
        ] {
            let error = try await #require(throws: RequestError.self) { try await client.send(request) }
            #expect(!error.description.contains("s3cret"))
        }
        #expect(throws: RequestError.self) { try RequestTarget(address.absoluteString + poison) }
        #expect(server.connectionCount == 0)
        try await client.expectReaches(server)
    }

    @Test(arguments: [
        ("host", other), ("Content-Length", "5"), ("Transfer-Encoding", "chunked"), (":authority", other),
    ])
    func headersThatWouldRerouteOrReframeAreErrors(name: String, value: String) async throws {
        let stage = try Stage()
        let server = try stage.server()
        await #expect(throws: RequestError.self) {
            try await stage.client().get(server.url(host: api), headers: [name: value])
        }
        #expect(server.connectionCount == 0)
    }

    @Test func aPostIsNotSentAgainWhenItsPooledConnectionDies() async throws {
        let stage = try Stage()
        let server = try stage.server { $0.method == "POST" ? .hangUp : .ok }
        let client = try stage.client()
        try await client.expectReaches(server)
        try await expectFailure(.connectionLost) { try await client.post(server.url(host: api), body: Data([1])) }
        try await server.waitUntilIdle()
        #expect(server.requests.map(\.method) == ["GET", "POST"])
    }

    @Test func aPostThatWentOutIsNeitherRepeatedNorCalledUnsentAfterAPolicyChange() async throws {
        let stage = try Stage()
        let client = try stage.client()
        let server = try stage.server { request in
            guard request.method == "POST" else { return .ok }
            try client.replacePolicy(.pinning(stage.pin))
            return .hangUp
        }
        try await client.expectReaches(server)
        try await expectFailure(.connectionLost) { try await client.post(server.url(host: api), body: Data([1])) }
        #expect(server.requests.map(\.method) == ["GET", "POST"])
        #expect(server.connectionCount == 1)
    }

    @Test(arguments: bothVersions, [RequestMethod.get, .post])
    func connectionsThatTheServerClosedWhileIdleArePassedOver(version: TLSProtocolVersion, method: RequestMethod)
        async throws
    {
        let stage = try Stage(version)
        let gate = try ReplyGate()
        let server = try stage.server { _ in .ok.held(by: gate) }
        let client = try stage.client { $0.allowsHTTP2 = false }
        try await withThrowingDiscardingTaskGroup { group in
            for _ in 1...12 { group.addTask { _ = try await client.get(server.url(host: api)) } }
            try await server.waitForRequests(12)
            gate.open()
        }
        try await server.move(to: stage.identity)
        #expect(try await client.send(PinnedRequest(server.url(host: api), method: method)).status == 200)
        #expect(server.requests.count == 13)
    }

    @Test(.enabled(if: Program.nginx.isUsable))
    func concurrentRequestsShareOneHTTP2Connection() async throws {
        let stage = try Stage()
        let nginx = try await Nginx(identity: stage.identity)
        let client = try stage.client(.pinning(stage.pin))
        try await withThrowingDiscardingTaskGroup { group in
            for _ in 1...300 {
                group.addTask { () async throws in
                    #expect(try await client.get(nginx.url(host: api)).body == Data("ok".utf8))
                }
            }
        }
        #expect(Set(try await nginx.waitForRequests(300).map(\.connection)).count == 1)
    }

    @Test func aRelayedRequestNamesItsHostWhateverWentBeforeIt() async throws {
        let proxy = try TestServer(identity: nil) { _ in .ok }
        let address = try proxy.url()
        let lax = try TransportPolicy(appTransportSecurity: AppTransportSecurity(allowsArbitraryLoads: true))
        let client = try Stage().client(lax) { $0.proxy = .server(address) }
        let hosts = ["\(api):81", "[::1]:82", "127.0.0.1", "[::1]"]
        for host in hosts { _ = try await client.get(url("http://\(host)/a")) }
        #expect(proxy.requests.map { $0.header("Host") } == hosts)
        #expect(proxy.requests.map(\.target) == hosts.map { "http://\($0)/a" })
    }

    @Test func aCustomCheckRefusesBeforeAnythingIsSent() async throws {
        let stage = try Stage()
        let server = try stage.server()
        let check = CustomCheck("only api") { if $0.host.description != api { throw CancellationError() } }
        let client = try stage.client { $0.checks = [check] }
        #expect(try await client.expectRefuses(server, as: other, .customCheck).reason.contains("only api"))
        try await client.expectReaches(server)
    }
}
