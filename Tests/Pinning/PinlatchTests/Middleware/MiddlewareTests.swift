import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTesting
import Testing

private struct Editing: PinnedMiddleware {
    let edit: @Sendable (inout PinnedRequest) -> Void

    func handle(_ request: PinnedRequest, next: Next) async throws -> StreamedResponse {
        var request: PinnedRequest = request
        edit(&request)
        return try await next(request)
    }
}

struct MiddlewareTests {
    @Test func eachHopPassesThroughInOrder() async throws {
        let stage = try Stage()
        let server: TestServer = try stage.server { $0.path == "/" ? .redirect(to: "/next") : .ok }
        let client: PinnedClient = try stage.client {
            $0.middleware = ["a", "b"].map { name in Editing { $0.headers.add("Via", name) } }
        }
        try #require(try await client.get(server.url(host: api)).status == 200)
        #expect(server.requests.map { $0.header("Via") } == ["a, b", "a, b"])
    }

    @Test func anAddedHeaderDoesNotFollowARedirect() async throws {
        let stage = try Stage()
        let server: TestServer = try stage.server { $0.path == "/" ? .redirect(to: "/next") : .ok }
        let client: PinnedClient = try stage.client {
            $0.middleware = [Editing { if $0.url.path != "/next" { $0.headers["X-Key"] = "s3cret" } }]
        }
        _ = try await client.get(server.url(host: api))
        #expect(server.requests.map { $0.header("X-Key") } == ["s3cret", nil])
    }

    @Test func aRewrittenURLIsJudgedByItsOwnRules() async throws {
        let stage = try Stage()
        let server: TestServer = try stage.server()
        let pinned: URL = try server.url(host: api)
        func send(to rewritten: URL, pin: Pin) async throws -> Int {
            try await stage.client(.pinning(pin, .stranger())) { $0.middleware = [Editing { $0.url = rewritten }] }
                .get(server.url(host: other)).status
        }
        try await expectRefusal(.pinMismatch) { try await send(to: pinned, pin: .stranger()) }
        try await expectRefusal(.cleartext) { try await send(to: url("http://\(api):\(server.port)/"), pin: stage.pin) }
        try await server.waitUntilIdle()
        #expect(server.receivedByteCount == 0)
        #expect(try await send(to: pinned, pin: stage.pin) == 200)
    }

    @Test(arguments: [("Host", other), ("X-A", "1\r\nX-B: 2")])
    func addedHeadersAreChecked(name: String, value: String) async throws {
        let stage = try Stage()
        let server: TestServer = try stage.server()
        let client: PinnedClient = try stage.client { $0.middleware = [Editing { $0.headers[name] = value }] }
        await #expect(throws: RequestError.self) { try await client.get(server.url(host: api)) }
        #expect(server.connectionCount == 0)
    }
}
