import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTesting
import Testing

@Suite struct APIClientTests {
    let stage: Stage

    init() throws { stage = try Stage() }

    @Test func defaultHeadersStayWithTheirOrigin() async throws {
        let elsewhere = try stage.server()
        let away = try elsewhere.url(host: other)
        let server = try stage.server { $0.path == "/away" ? .redirect(to: away) : .ok }
        let fields = ["X-Key": "s3cret", "Accept-Language": "en", "Content-Type": "application/json"]
        let defaults = try DefaultHeadersMiddleware(origin: server.url(host: api), headers: HeaderFields(fields))
        let client = try stage.client { $0.middleware = [defaults] }
        _ = try await client.post(
            server.url(host: api, path: "/away"), headers: ["accept-language": "de"], body: .form([:]))
        #expect(
            ["X-Key", "Accept-Language", "Content-Type"].map { server.requests[0].header($0) }
                == ["s3cret", "de", "application/x-www-form-urlencoded"])
        #expect(elsewhere.requests.map { $0.header("X-Key") } == [nil])
        #expect(throws: RequestError.self) {
            try DefaultHeadersMiddleware(origin: server.url(), headers: ["A": "b\nc"])
        }
    }

    @Test func everyMethodTakesAnExpectation() async throws {
        let server = try stage.server {
            TestResponse(headers: ["Content-Type": "text/plain", "X-Why": "no"], text: $0.method)
        }
        let (client, url, body) = (try stage.client(), try server.url(host: api), try RequestBody.json([1]))
        let replies = try await [
            client.get(url, expecting: .text()), client.post(url, body: body, expecting: .text()),
            client.post(url, body: Data(), expecting: .text()), client.put(url, body: body, expecting: .text()),
            client.patch(url, body: body, expecting: .text()), client.delete(url, expecting: .text()),
        ]
        #expect(replies.map(\.body) == ["GET", "POST", "POST", "PUT", "PATCH", "DELETE"])
        for expectation in [ResponseExpectation.data(status: 201..<202), .data(mediaTypes: ["image/png"])] {
            let error = await #expect(throws: UnexpectedResponse.self) {
                try await client.delete(url, expecting: expectation)
            }
            #expect(error?.headers["x-why"] == "no")
        }
    }

    @Test func eachRequestIsMeasuredOnceAtItsEnd() async throws {
        let server = try stage.server { request in
            switch request.path {
            case "/old": .redirect(to: "/", status: 307)
            case "/cut": .generated(byteCount: 1000).cut(afterBodyBytes: 10)
            default: .generated(byteCount: 2_000_000)
            }
        }
        let heard = Awaited<[RequestMetrics]>([])
        let client = try stage.client(.pinning(stage.pin)) {
            $0.onRequestFinished = { metrics in heard.update { $0.append(metrics) } }
        }
        func request(_ path: String) throws -> PinnedRequest { try PinnedRequest(server.url(host: api, path: path)) }

        _ = try await client.post(server.url(host: api, path: "/old"), body: Data(count: 7))
        let posted = try #require(heard.current.last)
        #expect(
            posted.status == 200 && posted.attempts == 2 && posted.bytesSent == 14 && posted.bytesReceived == 2_000_000)
        #expect(
            posted.error == nil && posted.method == .post && posted.duration >= posted.timings?.total ?? .seconds(9999))

        let stream = try await client.stream(request("/"))
        #expect(heard.current.count == 1)
        _ = try await stream.body.collect(upTo: .max)
        #expect(
            heard.current.count == 2 && heard.current.last?.bytesReceived == 2_000_000
                && heard.current.last?.error == nil)

        try await expectFailure(.connectionLost) { try await client.stream(request("/cut")).body.collect(upTo: .max) }
        try await client.expectRefuses(stage.server(stage.issuer.issue(for: api)), .pinMismatch)
        _ = try await client.stream(request("/"))
        await heard.wait(timeLimit: .seconds(30)) { $0.count == 5 }
        let errors = heard.current.dropFirst(2).map(\.error)
        try #require(errors.count == 3)
        #expect(errors[0] is NetworkError && errors[1] is Refusal && errors[2] is CancellationError)
    }

    @Test func aMockCanFakeEachOutcome() async throws {
        struct Mock: PinnedMiddleware {
            func handle(_ request: PinnedRequest, next: Next) async throws -> StreamedResponse {
                if request.url.path == "/refused" { throw Refusal(.pinMismatch, host: try HostName(api), "made up") }
                let chunks = AsyncThrowingStream<Data, any Error> { sink in
                    for text in ["data: ", "", "a\n\n"] { sink.yield(Data(text.utf8)) }
                    sink.finish(throwing: request.url.path == "/cut" ? NetworkError(.connectionLost, "made up") : nil)
                }
                return StreamedResponse(
                    url: request.url, status: 200, headers: ["Content-Type": "text/event-stream"],
                    body: ResponseBody(chunks))
            }
        }
        let client = try stage.client { $0.middleware = [Mock()] }
        #expect(try await client.get(url("https://\(api)/")).body == Data("data: a\n\n".utf8))
        #expect(try await client.events(url("https://\(api)/")).first { _ in true }?.data == "a")
        try await expectRefusal(.pinMismatch) { try await client.get(url("https://\(api)/refused")) }
        var chunks = try await client.stream(PinnedRequest(url("https://\(api)/cut"))).body.makeAsyncIterator()
        #expect(try await [chunks.next()?.count, chunks.next()?.count] == [6, 3])
        for _ in 1...2 { try await expectFailure(.connectionLost) { try await chunks.next() } }
    }

    @Test func aCertificateIsRenewedWithoutThePolicy() async throws {
        let mutual = try MutualStage(.tls13)
        let (server, client) = (try mutual.server(), try mutual.client(.pinning(mutual.stage.pin)))
        let renewed = try mutual.clientRoot.issueClient()
        try await client.expectReaches(server)
        try client.replaceClientIdentity(ClientIdentity(reading: renewed), for: api.uppercased())
        try await client.expectReaches(server)
        #expect(
            server.requests.map(\.handshake?.clientChain.first) == [mutual.device.certificate, renewed.certificate])
        #expect(try client.policy.rules(for: HostName(api)).isPinned)
        #expect(throws: PolicyError.self) {
            try client.replaceClientIdentity(ClientIdentity(reading: renewed), for: other)
        }
    }
}
