import Foundation
import Pinlatch
import PinlatchTesting
import Testing

/// Each test keeps its client alive to the end, since dropping it would close a leaked connection too.
@Suite(.timeLimit(.minutes(5))) struct CancellationStageTests {
    let stage: Stage

    init() throws { stage = try Stage() }

    /// A busy machine can delay any one try, so the best of several counts.
    func expectPrompt(sourceLocation: SourceLocation = #_sourceLocation, _ attempt: () async throws -> Duration)
        async throws
    {
        var times: [Duration] = []
        while times.count < 20 {
            let time = try await attempt()
            if time < .milliseconds(100) { return }
            times.append(time)
        }
        Issue.record("cancelling took \(times)", sourceLocation: sourceLocation)
    }

    /// Cancels once `isReached` returns, and gives the time that the call then took to end.
    func cancel(
        _ request: PinnedRequest, _ style: CallStyle, with client: PinnedClient, when isReached: () async throws -> Void
    ) async throws -> Duration {
        let task = Task {
            await #expect(throws: CancellationError.self) { try await style.fetch(request, with: client) }
            return ContinuousClock.now
        }
        defer { task.cancel() }
        try await isReached()
        let start = ContinuousClock.now
        task.cancel()
        return await task.value - start
    }

    /// The server must see the connection end, or on HTTP/2 the stream.
    func expectReleased(_ server: TestServer, _ style: CallStyle, by client: PinnedClient) async throws {
        try await withThrowingTaskGroup(of: Void.self) { group in
            group.addTask { try await server.waitUntilIdle() }
            if style.isHTTP2 { group.addTask { try await server.waitForStreamResets(1) } }
            try await group.next()
            group.cancelAll()
        }
        try await style.expectReaches(server, with: client)
    }

    @Test(arguments: CallStyle.http1)
    func whileQueued(style: CallStyle) async throws {
        try await expectPrompt {
            let gate = try ReplyGate()
            let server = try style.server(on: stage) { _ in .ok.held(by: gate) }
            let (entries, entered) = AsyncStream<Void>.makeStream()
            let client = try stage.client {
                $0.maximumConnectionsPerHost = 1
                $0.middleware = [Announcer(path: "/queued", entered: entered)]
            }
            async let first = style.get(server, "/first", with: client)
            try await server.waitForRequests(1)
            let time = try await cancel(PinnedRequest(server.url(host: api, path: "/queued")), style, with: client) {
                for await _ in entries { break }
                // A whole exchange with another server gives the request time to reach the queue.
                try await style.expectReaches(style.server(on: stage), with: client)
            }
            gate.open()
            _ = try await first
            try await style.expectReaches(server, with: client)
            #expect(server.requests.map(\.path) == ["/first", "/ok"])
            return time
        }
    }

    @Test(arguments: CallStyle.http1)
    func whileConnecting(style: CallStyle) async throws {
        try await expectPrompt {
            let listener = try FullListener()
            let client = try stage.client { $0.timeouts.connect = .seconds(60) }
            defer { withExtendedLifetime((client, listener)) {} }
            let time = try await cancel(PinnedRequest(url("https://\(api):\(listener.port)/")), style, with: client) {
                try await listener.waitUntil(isCalled: true)
            }
            try await listener.waitUntil(isCalled: false)
            return time
        }
    }

    /// The silent peer is the origin, an http proxy that owes its reply to CONNECT, or an https proxy.
    @Test(arguments: CallStyle.http1, [nil, "http", "https"])
    func inAHandshakeOrAConnect(style: CallStyle, proxyScheme: String?) async throws {
        try await expectPrompt {
            let peer = try SilentServer()
            let proxy: ProxySetting = try proxyScheme.map { .server(try peer.url(scheme: $0)) } ?? .direct
            let client = try stage.client {
                $0.proxy = proxy
                $0.timeouts.connect = .seconds(60)
            }
            defer { withExtendedLifetime(client) {} }
            let time = try await cancel(PinnedRequest(peer.url(host: api)), style, with: client) {
                try await peer.waitForBytes()
            }
            try await peer.waitUntilIdle()
            #expect(peer.connectionCount == 1)
            return time
        }
    }

    @Test(arguments: CallStyle.all)
    func whileTheServerHoldsAnUploadUp(style: CallStyle) async throws {
        try await expectPrompt {
            let gate = try ReplyGate()
            let server = try style.server(on: stage, uploads: .discard.held(by: gate, afterBytes: 100_000))
            let client = try stage.client()
            let request = try PinnedRequest(server.url(host: api), method: .post, body: Data(count: 32 << 20))
            let time = try await cancel(request, style, with: client) { try await server.waitForReceivedBytes(100_000) }
            gate.open()
            try await expectReleased(server, style, by: client)
            #expect(server.requests.map(\.path) == ["/ok"])
            return time
        }
    }

    @Test(arguments: CallStyle.all)
    func whileAnUploadWaitsForTheApp(style: CallStyle) async throws {
        try await expectPrompt {
            let server = try style.server(on: stage)
            let client = try stage.client()
            let (parts, producer) = AsyncStream<Data>.makeStream()
            let (endings, ended) = AsyncStream<Void>.makeStream()
            producer.onTermination = { _ in ended.yield() }
            producer.yield(Data(count: 10_000))
            let request = try PinnedRequest(server.url(host: api), method: .post, body: .stream(parts))
            let time = try await cancel(request, style, with: client) { try await server.waitForReceivedBytes(10_000) }
            for await _ in endings { break }
            try await expectReleased(server, style, by: client)
            #expect(server.requests.map(\.path) == ["/ok"], "half an upload passed for a whole one")
            return time
        }
    }

    @Test(arguments: CallStyle.all, [false, true])
    func whileWaitingForTheHeadOrInTheBody(style: CallStyle, isInBody: Bool) async throws {
        try await expectPrompt {
            let gate = try ReplyGate()
            let reply = TestResponse.generated(byteCount: 1000)
            let server = try style.server(on: stage) { _ in
                isInBody ? reply.held(by: gate, afterBodyBytes: 500) : reply.held(by: gate)
            }
            let client = try stage.client()
            let (arrivals, arrived) = AsyncStream<Void>.makeStream()
            var request = try PinnedRequest(server.url(host: api))
            request.onProgress = { if $0.received > 0 { arrived.yield() } }
            let time = try await cancel(request, style, with: client) {
                try await server.waitForRequests(1)
                if isInBody { for await _ in arrivals { break } }
            }
            try await expectReleased(server, style, by: client)
            return time
        }
    }

    private struct Announcer: PinnedMiddleware {
        let path: String
        let entered: AsyncStream<Void>.Continuation

        func handle(_ request: PinnedRequest, next: Next) async throws -> StreamedResponse {
            if request.url.path == path { entered.yield() }
            return try await next(request)
        }
    }
}
