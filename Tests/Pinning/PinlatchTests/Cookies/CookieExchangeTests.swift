import Foundation
import Pinlatch
import PinlatchTesting
import Testing

@Suite struct CookieExchangeTests {
    let stage: Stage

    init() throws { stage = try Stage() }

    @Test(arguments: CallStyle.all)
    func manyCookiesAllComeBackBesideTheCallersOwn(style: CallStyle) async throws {
        let pairs = (0..<170).map { "k\($0)=" + String(repeating: "v", count: 60) }
        let server = try style.server(on: stage) { _ in
            var response = TestResponse.ok
            response.headers += pairs.map { ("Set-Cookie", $0) }
            return response
        }
        let client = try stage.client { $0.keepsCookies = true }
        try await style.get(server, with: client)
        try await style.fetch(
            PinnedRequest(server.url(host: api, path: "/ok"), headers: ["Cookie": "own=1"]), with: client)
        #expect(server.requests.map { $0.header("Cookie") } == [nil, (pairs + ["own=1"]).joined(separator: "; ")])
    }

    @Test(arguments: CallStyle.all)
    func aRedirectsCookieGoesOnlyToItsOwnHost(style: CallStyle) async throws {
        let landing = try stage.server()
        let server = try style.server(on: stage) { request in
            request.path == "/"
                ? TestResponse(status: 302, headers: ["Location": "/next", "Set-Cookie": "id=1"])
                : .redirect(to: try landing.url(host: other))
        }
        try await style.get(server, with: stage.client { $0.keepsCookies = true })
        #expect((server.requests + landing.requests).map { $0.header("Cookie") } == [nil, "id=1", nil])
    }

    @Test func aCookieEndsByTheClientsClock() async throws {
        let server = try stage.server {
            $0.path == "/" ? TestResponse(headers: ["Set-Cookie": "a=1; Max-Age=60"]) : .ok
        }
        let client = try stage.client { $0.keepsCookies = true }
        _ = try await client.get(server.url(host: api))
        _ = try await client.get(server.url(host: api, path: "/soon"))
        stage.advanceClock(by: 61)
        _ = try await client.get(server.url(host: api, path: "/late"))
        #expect(server.requests.map { $0.header("Cookie") } == [nil, "a=1", nil])
    }
}
