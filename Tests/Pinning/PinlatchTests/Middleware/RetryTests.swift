import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTesting
import Testing

struct RetryTests {
    private let stage: Stage
    private let waits: Locked<[Duration]> = .init([])
    private static let busy: TestResponse = .init(status: 503, text: "busy")

    init() throws { stage = try Stage() }

    @Test func waitsDoubleUpToTheCapAndTheLastResponseIsReturned() async throws {
        let server: TestServer = try stage.server { _ in Self.busy }
        let retry = RetryMiddleware(
            maximumAttempts: 7, initialDelay: .seconds(1), maximumDelay: .seconds(8))
        let response: PinnedResponse = try await client(retry).get(server.url(host: api))
        #expect(response.status == 503 && response.body == Data("busy".utf8) && server.requests.count == 7)
        try #require(waits.current.count == 6)
        for (wait, ceiling) in zip(waits.current, [1, 2, 4, 8, 8, 8]) {
            #expect(wait >= .seconds(ceiling) / 2 && wait <= .seconds(ceiling))
        }
        #expect(Set(waits.current.suffix(3)).count > 1)
    }

    @Test(arguments: [busy, .hangUp, TestResponse(status: 429)], [false, true])
    func aPostIsRepeatedOnlyWithLeave(first: TestResponse, hasLeave: Bool) async throws {
        let server: TestServer = try server(first: first)
        var request = try PinnedRequest(server.url(host: api), method: .post, body: Data("pay".utf8))
        if hasLeave { request.isIdempotent = true }
        let response: PinnedResponse? = try? await client().send(request)
        #expect((response?.status == 200) == hasLeave)
        #expect(server.requests.map(\.text) == (hasLeave ? ["pay", "pay"] : ["pay"]))
    }

    @Test func aBodyThatIsReadOnceIsSentOnce() async throws {
        let server: TestServer = try server(first: Self.busy)
        let chunks = AsyncStream<Data> {
            $0.yield(Data("once".utf8))
            $0.finish()
        }
        let request = try PinnedRequest(server.url(host: api), method: .put, body: .stream(chunks))
        #expect(try await client().send(request).status == 503)
        #expect(server.requests.count == 1)
    }

    @Test(arguments: [(404, 404), (500, 500), (502, 200)])
    func aStreamIsRetriedForTheListedStatuses(first: Int, last: Int) async throws {
        let server: TestServer = try server(first: TestResponse(status: first, text: "no"))
        #expect(try await client().stream(PinnedRequest(server.url(host: api))).status == last)
    }

    @Test(
        arguments: [
            ("7", 7), ("30", 30), ("31", nil), ("99999999999999999999999", nil), ("-5", 0), ("soon", 0), ("1.5", 0),
            ("Sun, 06 Nov 2022 08:49:37 GMT", 7), ("Sunday, 06-Nov-22 08:49:37 GMT", 7),
            ("Sun Nov  6 08:49:37 2022", 7),
            ("Sun, 06 Nov 2022 08:00:00 GMT", 0), ("Fri, 31 Dec 9999 23:59:59 GMT", nil),
            ("Sun, 06 Nov 9223372036854775807 08:49:37 GMT", 0),
        ] as [(String, Int?)])
    func retryAfterSetsTheWaitOrEndsTheTries(value: String, seconds: Int?) async throws {
        let server: TestServer = try server(
            first: TestResponse(status: 429, headers: ["Retry-After": value, "Date": "Sun, 06 Nov 2022 08:49:30 GMT"]))
        let status: Int = try await client(RetryMiddleware(initialDelay: .zero)).get(server.url(host: api)).status
        #expect(status == (seconds == nil ? 429 : 200))
        #expect(waits.current == (seconds.map { [.seconds($0)] } ?? []))
    }

    @Test(arguments: [(100, 503), (1000, 200)])
    func noWaitPassesTheDeadline(total: Int, status: Int) async throws {
        let server: TestServer = try server(first: TestResponse(status: 503, headers: ["Retry-After": "200"]))
        var request = try PinnedRequest(server.url(host: api))
        request.timeouts = TimeLimits(total: .seconds(total))
        #expect(try await client(RetryMiddleware(maximumDelay: .seconds(300))).send(request).status == status)
    }

    @Test func anUnfinishedResponseIsDroppedBeforeTheWait() async throws {
        let endless = TestResponse(status: 503, body: Data(count: 4096))
        let server: TestServer = try server(first: endless.held(by: ReplyGate(), afterBytes: 1024))
        var retry = RetryMiddleware()
        retry.sleep = { _ in try await server.waitUntilIdle() }
        let client: PinnedClient = try stage.client { $0.middleware = [retry] }
        #expect(try await client.stream(PinnedRequest(server.url(host: api))).status == 200)
    }

    @Test func refusalsAndMistakesAreFinal() async throws {
        let server: TestServer = try stage.server()
        try await expectRefusal(.pinMismatch) {
            try await client(policy: .pinning(.stranger(), .stranger())).get(server.url(host: api))
        }
        await #expect(throws: RequestError.self) {
            try await client().get(server.url(host: api), headers: ["Host": "a"])
        }
        #expect(waits.current.isEmpty && server.connectionCount == 1)
    }

    @Test func cancellingDuringTheWaitEndsTheTries() async throws {
        let server: TestServer = try server(first: Self.busy)
        var retry = RetryMiddleware()
        retry.sleep = { _ in withUnsafeCurrentTask { $0?.cancel() } }
        let client: PinnedClient = try stage.client { $0.middleware = [retry] }
        let task = Task<PinnedResponse, any Error> { try await client.get(server.url(host: api)) }
        await #expect(throws: CancellationError.self) { try await task.value }
        #expect(server.requests.count == 1)
    }

    @Test(arguments: [
        RetryMiddleware(maximumAttempts: 0), RetryMiddleware(initialDelay: .seconds(-1)),
        RetryMiddleware(maximumDelay: .seconds(Int64.max)),
    ])
    func badSettingsAreAnError(retry: RetryMiddleware) async throws {
        let server: TestServer = try stage.server()
        await #expect(throws: RequestError.self) { try await client(retry).get(server.url(host: api)) }
    }

    private func server(first: TestResponse) throws -> TestServer {
        let replies = Locked<[TestResponse]>([first])
        return try stage.server { _ in replies.withLock { $0.popLast() } ?? .ok }
    }

    private func client(_ retry: RetryMiddleware = RetryMiddleware(), policy: TransportPolicy = TransportPolicy())
        throws
        -> PinnedClient
    {
        var retry: RetryMiddleware = retry
        retry.sleep = { [waits] wait in waits.withLock { $0.append(wait) } }
        return try stage.client(policy) { $0.middleware = [retry] }
    }
}
