import Foundation
import Pinlatch
import PinlatchCurl
import PinlatchTesting
import Testing

@Suite struct LimitTests {
    @Test func cancellingEndsAWaitAndLeavesTheClientUsable() async throws {
        let stage = try Stage()
        let gate = try ReplyGate()
        let server = try stage.server { $0.path == "/slow" ? .ok.held(by: gate) : .ok }
        let client = try stage.client()
        let task = Task { try await client.get(server.url(host: api, path: "/slow")) }
        try await server.waitForRequests(1)
        task.cancel()
        await #expect(throws: CancellationError.self) { try await task.value }
        try await server.waitUntilIdle()
        try await client.expectReaches(server)
    }

    @Test func aTaskThatIsAlreadyCancelledConnectsNowhere() async throws {
        let stage = try Stage()
        let server = try stage.server()
        let task = Task {
            withUnsafeCurrentTask { $0?.cancel() }
            return try await stage.client().get(server.url(host: api))
        }
        await #expect(throws: CancellationError.self) { try await task.value }
        #expect(server.connectionCount == 0)
    }

    @Test(arguments: [(TimeLimits(idle: .milliseconds(200)), "idle"), (TimeLimits(total: .milliseconds(200)), "total")])
    func aStallRunsIntoTheLimitThatIsNamed(limits: TimeLimits, word: String) async throws {
        let stage = try Stage()
        let gate = try ReplyGate()
        let server = try stage.server { _ in .ok.held(by: gate, afterBytes: 20) }
        let error = try await expectFailure(.timedOut) {
            try await stage.client { $0.timeouts = limits }.get(server.url(host: api))
        }
        #expect(error.reason.contains(word))
    }

    @Test func theTotalLimitCoversAMiddlewaresOwnWait() async throws {
        struct Sleeper: PinnedMiddleware {
            func handle(_ request: PinnedRequest, next: Next) async throws -> StreamedResponse {
                if request.url.path == "/slow" { try await Task.sleep(for: .seconds(600)) }
                return try await next(request)
            }
        }
        let stage = try Stage()
        let server = try stage.server()
        let client = try stage.client { ($0.middleware, $0.timeouts.total) = ([Sleeper()], .seconds(600)) }
        try await client.expectReaches(server)
        var request = PinnedRequest(try server.url(host: api, path: "/slow"))
        request.timeouts = TimeLimits(total: .milliseconds(100))
        try await expectFailure(.timedOut) { try await client.send(request) }
    }

    @Test func aSilentProxyRunsIntoTheConnectLimit() async throws {
        let stage = try Stage()
        let gate = try ReplyGate()
        let proxy = try TestServer(identity: nil) { _ in .ok.held(by: gate) }
        let address = try proxy.url()
        let client = try stage.client {
            $0.proxy = .server(address)
            $0.timeouts.connect = .milliseconds(200)
        }
        try await expectFailure(.timedOut) { try await client.get(url("https://\(api)/")) }
    }

    @Test func aBodyMayFillItsLimitButNotPassIt() async throws {
        let stage = try Stage()
        let server = try stage.server { TestResponse(body: Data(count: Int($0.path.dropFirst()) ?? 0)) }
        let client = try stage.client { $0.maximumBodySize = 100_000 }
        #expect(try await client.get(server.url(host: api, path: "/100000")).body.count == 100_000)
        try await expectFailure(.bodyTooLarge) { try await client.get(server.url(host: api, path: "/100001")) }
    }

    @Test(arguments: [(300, 1000), (1, 300_000)])
    func headersPastTheLimitAreAnError(lines: Int, length: Int) async throws {
        let stage = try Stage()
        let head =
            "HTTP/1.1 200 OK\r\n" + String(repeating: "X: \(String(repeating: "a", count: length))\r\n", count: lines)
        let server = try stage.server { _ in .raw(Data((head + "\r\n").utf8)) }
        try await expectFailure(.headersTooLarge) { try await stage.client().get(server.url(host: api)) }
    }

    @Test func interimResponsesFoldsAndTrailersAreReadRight() async throws {
        let stage = try Stage()
        let reply =
            "HTTP/1.1 103 Early\r\nX-A: early\r\n\r\nHTTP/1.1 200 OK\r\nX-A: b\r\n c\r\nTransfer-Encoding: chunked\r\n\r\n"
            + "2\r\nok\r\n0\r\nX-A: late\r\n\r\n"
        let server = try stage.server { _ in .raw(Data(reply.utf8)) }
        let response = try await stage.client().get(server.url(host: api))
        #expect(response.status == 200 && response.headers["x-a"] == "b c" && response.body == Data("ok".utf8))
    }

    @Test(arguments: [(17, 10, "limit is 16"), (3, 40_000, "100 KiB"), (5, 40_000, "100 KiB")])
    func anOversizeChainIsRefusedByName(count: Int, padding: Int, words: String) async throws {
        let stage = try Stage()
        let extra = try TestAuthority { $0.extensions["1.2.3.4"] = "DER:" + String(repeating: "00", count: padding) }
        let server = try stage.server(
            stage.identity.sending([stage.issuer.certificate] + Array(repeating: extra.certificate, count: count)))
        #expect(try await stage.client().expectRefuses(server, .untrustedChain).reason.contains(words))
        try server.replaceIdentity(stage.identity.sending([stage.issuer.certificate, extra.certificate]))
        try await stage.client().expectReaches(server)
    }

    @Test func droppingAClientClosesItsConnections() async throws {
        let stage = try Stage()
        let server = try stage.server()
        try await stage.client().expectReaches(server)
        try await server.waitUntilIdle()
        #expect(server.openConnectionCount == 0)
    }

    @Test func aLibcurlOnAnotherTLSLibraryIsTurnedDown() {
        #expect(CurlLibrary.fault(version: 0x08_0500, backend: "OpenSSL/3.0.1 (GnuTLS/3.8)", openSSL: "3.0.1") == nil)
        for backend in ["GnuTLS/3.8", "(OpenSSL/3.0.1) GnuTLS/3.8", "OpenSSL/3.0.19"] {
            #expect(
                CurlLibrary.fault(version: 0x08_0500, backend: backend, openSSL: "3.0.1")?.contains(backend) == true)
        }
        #expect(
            CurlLibrary.fault(version: 0x07_5100, backend: "OpenSSL/3.0.1", openSSL: "3.0.1")?.contains("7.81") == true)
    }
}
