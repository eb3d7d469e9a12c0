import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTesting
import Testing

struct LoggingTests {
    private let lines: Locked<[String]> = .init([])
    private var logging: LoggingMiddleware { LoggingMiddleware { [lines] line in lines.withLock { $0.append(line) } } }

    @Test func eachHopIsLoggedWithoutItsSecrets() async throws {
        let stage = try Stage()
        let server: TestServer = try stage.server {
            $0.path == "/next"
                ? TestResponse(text: "s3cret")
                : TestResponse(
                    status: 303, headers: ["Location": "/next?code=s3cret#s3cret", "Set-Cookie": "a=s3cret"])
        }
        var logging: LoggingMiddleware = logging
        logging.shownHeaders.formUnion(["Authorization", "set-cookie", "x-trace"])
        _ = try await stage.client { $0.middleware = [logging] }.post(
            server.url(host: api).appendingQuery(["key": "s3cret"]),
            headers: ["Authorization": "s3cret", "X-Key": "s3cret", "X-Trace": "7"], body: Data("s3cret".utf8))
        let origin: String = "https://\(api):\(server.port)"
        let fields: String = "[Authorization: <hidden>] [X-Key: <hidden>] [X-Trace: 7]"
        #expect(
            lines.current.map { $0.replacing(#/\d+ ms/#, with: "N ms") } == [
                "> POST \(origin)/?key=<hidden> \(fields)",
                "< POST \(origin)/?key=<hidden> 303 in N ms [Location: \(origin)/next?code=<hidden>] "
                    + "[Set-Cookie: <hidden>] [Content-Length: 0]",
                "> GET \(origin)/next?code=<hidden> \(fields)",
                "< GET \(origin)/next?code=<hidden> 200 in N ms [Content-Length: 6]",
            ])
    }

    @Test(arguments: [
        ("https://example.com/a?s3cret&czNjcmV0==&b=s3cret=1", "https://example.com/a?<hidden>&<hidden>&b=<hidden>"),
        ("https://example.com/a;session=s3cret#s3cret", "https://example.com/a;<hidden>"),
        ("https://me:s3cret@example.com/", "<hidden>"), ("app:s3cret", "<hidden>"),
    ])
    func urlsLoseTheirSecrets(text: String, shown: String) async throws {
        try await log(PinnedRequest(url(text), headers: ["Location": text]), with: logging)
        #expect(lines.current.first == "> GET \(shown) [Location: \(shown)]")
    }

    @Test func pathsCanBeHiddenAndNothingForgesALine() async throws {
        var logging: LoggingMiddleware = logging
        logging.showsPaths = false
        let headers: HeaderFields = ["Accept": "a\r\n\u{1B}", "Authorization: s3cret": ""]
        try await log(PinnedRequest(url("https://example.com/s3cret"), headers: headers), with: logging)
        #expect(lines.current.first == #"> GET https://example.com/<hidden> [Accept: a\u{d}\u{a}\u{1b}] [<hidden>]"#)
        #expect(lines.current.count == 2 && lines.current.last?.contains("failed (Talkative)") == true)
        #expect(!lines.current.joined().contains("s3cret"))
    }

    @Test func aRefusalIsLoggedByItsCode() async throws {
        let stage = try Stage()
        try await stage.client(.pinning(.stranger(), .stranger())) { $0.middleware = [logging] }
            .expectRefuses(stage.server(), .pinMismatch)
        #expect(lines.current.last?.contains("refused (pin-mismatch)") == true)
    }

    private struct Talkative: Error {
        let text: String = "s3cret"
    }

    /// Nothing is sent: the next step only throws.
    private func log(_ request: PinnedRequest, with logging: LoggingMiddleware) async throws {
        await #expect(throws: Talkative.self) { try await logging.handle(request) { _ in throw Talkative() } }
    }
}
