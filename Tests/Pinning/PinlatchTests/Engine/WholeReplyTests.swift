import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// A cut reply is never taken for whole, and a whole one is never lost.
@Suite(.enabled(if: Program.named("gzip").isUsable)) struct WholeReplyTests {
    let stage: Stage
    let plain = TestResponse.generatedBytes(in: 0..<50_000)
    let packed: Data

    init() async throws {
        stage = try Stage()
        packed = try await Program.named("gzip").output(["-cn"], input: plain)
    }

    func fetch(_ body: Data, coded coding: String) async throws -> Data {
        let server = try stage.server { _ in TestResponse(headers: ["Content-Encoding": coding], body: body) }
        return try await stage.client().get(server.url(host: api)).body
    }

    /// Within gzip's frame lies a bare deflate stream, which some servers send as `deflate`.
    @Test(arguments: ["gzip", "deflate"], [1, 8, 100])
    func aCutCodingIsAnError(coding: String, missing: Int) async throws {
        let whole = coding == "gzip" ? packed : Data(packed.dropFirst(10).dropLast(8))
        #expect(try await fetch(whole, coded: coding) == plain)
        let error = try await #require(throws: NetworkError.self) {
            try await fetch(whole.dropLast(missing), coded: coding)
        }
        #expect(error.reason.contains("cut"), "\(error)")
    }

    @Test func everyMemberOfAGzipIsRead() async throws {
        #expect(try await fetch(packed + packed, coded: "gzip") == plain + plain)
    }

    @Test func anUnknownCodingIsLeftAsItCame() async throws {
        #expect(try await fetch(plain, coded: "UTF-8") == plain)
    }

    @Test(arguments: ["Content-Length : 2", "Content-Length: +2", "Content-Length: 2x", "Content-Length:"])
    func aMalformedLengthIsAnError(field: String) async throws {
        let server = try stage.server {
            .raw(Data("HTTP/1.1 200 OK\r\n\($0.path == "/ok" ? "Content-Length: 2" : field)\r\n\r\nok".utf8))
        }
        try await expectFailure(.badResponse) { try await stage.client().get(server.url(host: api)) }
        #expect(try await stage.client().get(server.url(host: api, path: "/ok")).body == Data("ok".utf8))
    }

    @Test(arguments: [true, false])
    func longHeadsPassBothWays(allowsHTTP2: Bool) async throws {
        let long = String(repeating: "~", count: 40_000)
        let server = try TestServer(identity: stage.identity, allowsHTTP2: allowsHTTP2) {
            TestResponse(headers: ["X-Long": $0.header("X-Long") ?? ""], text: "ok")
        }
        let response = try await stage.client().get(server.url(host: api), headers: ["X-Long": long])
        #expect(response.headers["X-Long"] == long)
    }

    @Test func aCookieIsKeptThoughTheBodyIsCut() async throws {
        let server = try stage.server {
            $0.path == "/b" ? .ok : TestResponse(headers: ["Set-Cookie": "a=1"], text: "long").cut(afterBodyBytes: 2)
        }
        let client = try stage.client { $0.keepsCookies = true }
        try await expectFailure(.connectionLost) { try await client.get(server.url(host: api)) }
        _ = try await client.get(server.url(host: api, path: "/b"))
        #expect(server.requests.map { $0.header("Cookie") } == [nil, "a=1"])
    }

    @Test func aRedirectIsFollowedThoughItsBodyIsBroken() async throws {
        let server = try stage.server {
            $0.path == "/b"
                ? .ok : TestResponse(status: 302, headers: ["Location": "/b"], text: "moved").cut(afterBodyBytes: 2)
        }
        #expect(try await stage.client().get(server.url(host: api)).body == Data("ok".utf8))
        try await expectFailure(.connectionLost) {
            try await stage.client { $0.followsRedirects = false }.get(server.url(host: api))
        }
    }

    @Test(.enabled(if: Program.nginx.isUsable), arguments: [true, false])
    func anEarly413IsTheResponse(http2: Bool) async throws {
        let nginx = try await Nginx(identity: stage.identity, http2: http2, configuration: "client_max_body_size 1k;")
        #expect(try await stage.client().post(nginx.url(host: api), body: Data(count: 20 << 20)).status == 413)
    }
}
