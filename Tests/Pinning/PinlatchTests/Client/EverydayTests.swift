import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct EverydayTests {
    @Test(arguments: bothVersions)
    func aResponseDescribesItsConnection(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let server = try stage.server()
        let client = try stage.client()
        let (first, second) = (try await client.get(server.url(host: api)), try await client.get(server.url(host: api)))
        for response in [first, second] {
            #expect(response.httpVersion == "1.1" && response.tls?.version == version)
            #expect(response.tls?.cipherSuite.hasPrefix(version == .tls12 ? "TLS_ECDHE_ECDSA_" : "TLS_AES_") == true)
            #expect(response.tls?.chain.certificates == stage.identity.chain + [stage.root.certificate])
        }
        let times = first.timings
        #expect(.zero < times.connect && times.connect < times.handshake && times.handshake < times.responseHead)
        #expect(try #require(times.total) >= times.responseHead)
        #expect(times.isNewConnection && !second.timings.isNewConnection && second.timings.handshake == .zero)
    }

    @Test(.enabled(if: Program.named("gzip").isUsable))
    func aCollectedBodyIsDecompressedAndAStreamedOneIsNot() async throws {
        let (stage, text) = (try Stage(), patterned(200_000))
        let packed = try await Program.named("gzip").output([], input: text)
        let server = try stage.server { _ in TestResponse(headers: ["Content-Encoding": "gzip"], body: packed) }
        let (client, address) = (try stage.client(), try server.url(host: api))
        #expect(try await client.get(address).body == text)
        #expect(try await client.stream(PinnedRequest(address)).body.collect(upTo: .max) == packed)
        #expect(try await client.get(address, headers: ["Range": "bytes=0-"]).body == packed)
        #expect(server.requests.map { $0.header("Accept-Encoding") } == ["gzip, deflate", "identity", "identity"])
    }

    @Test func redirectsCanBeTurnedOff() async throws {
        let stage = try Stage()
        let server = try stage.server { $0.path == "/" ? .redirect(to: "/next") : .ok }
        let client = try stage.client { $0.followsRedirects = false }
        var request = PinnedRequest(try server.url(host: api))
        #expect(try await client.send(request).headers["Location"] == "/next")
        request.followsRedirects = true
        #expect(try await client.send(request).url.path == "/next")
    }

    @Test func cookiesAreOptInStayWithTheirHostAndCanBeCleared() async throws {
        let stage = try Stage()
        let server = try stage.server {
            $0.path == "/set" ? TestResponse(headers: ["Set-Cookie": "id=1; Secure"]) : .ok
        }
        let (address, setter) = (try server.url(host: api), try server.url(host: api, path: "/set"))
        func cookie(_ client: PinnedClient, _ address: URL, _ headers: HeaderFields = [:]) async throws -> String? {
            _ = try await client.stream(PinnedRequest(address, headers: headers))
            return server.requests.last?.header("Cookie")
        }
        let (plain, keeping) = (try stage.client(), try stage.client { $0.keepsCookies = true })
        for client in [plain, keeping] { _ = try await client.get(setter) }
        try keeping.replacePolicy(.pinning(stage.pin))
        #expect(try await cookie(plain, address) == nil)
        #expect(try await cookie(keeping, address) == "id=1")
        #expect(try await cookie(keeping, address, ["Cookie": "own=2"]) == "id=1; own=2")
        #expect(try await cookie(keeping, server.url(host: other)) == nil)
        #expect(try await cookie(stage.client { $0.keepsCookies = true }, address) == nil)
        keeping.clearCookies()
        #expect(try await cookie(keeping, address) == nil)
    }

    @Test func requestsPastTheCapWaitForAConnection() async throws {
        let (stage, gate) = (try Stage(), try ReplyGate())
        let server = try stage.server { _ in .ok.held(by: gate) }
        let client = try stage.client { $0.maximumConnectionsPerHost = 3 }
        try await withThrowingDiscardingTaskGroup { group in
            for _ in 1...30 { group.addTask { _ = try await client.get(server.url(host: api)) } }
            try await server.waitForRequests(3)
            gate.open()
        }
        #expect(server.requests.count == 30 && server.connectionCount == 3)
    }
}
