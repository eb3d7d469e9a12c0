import Foundation
import Pinlatch
import PinlatchTesting
import Testing

@Suite struct BrokenReplyTests {
    let stage: Stage

    init() throws { stage = try Stage() }

    /// Asserts the code, and that the client still works.
    @discardableResult
    func expect(
        _ code: NetworkError.Code, from reply: TestResponse, _ style: CallStyle,
        sourceLocation: SourceLocation = #_sourceLocation
    ) async throws -> TestServer {
        let server = try style.server(on: stage) { _ in reply }
        let client = try stage.client()
        try await expectFailure(code, sourceLocation: sourceLocation) { try await style.get(server, with: client) }
        try await style.expectReaches(server, with: client, sourceLocation: sourceLocation)
        return server
    }

    @Test(arguments: CallStyle.all, [BodyFraming.length, .chunks, .close])
    func aWholeBodyArrivesInEveryFraming(style: CallStyle, framing: BodyFraming) async throws {
        let server = try style.server(on: stage) { _ in .generated(byteCount: 300_000).framed(by: framing) }
        #expect(try await style.get(server, with: stage.client()) == TestResponse.generatedBytes(in: 0..<300_000))
    }

    @Test(arguments: CallStyle.all, Interruption.ofTheConnection + Interruption.ofAProcessedStream)
    func aCutBodyIsAnError(style: CallStyle, interruption: Interruption) async throws {
        for (declaresLength, sent) in [(true, 0), (true, 299_999), (false, 0), (false, 300_000)] {
            let reply = TestResponse.generated(byteCount: 300_000, declaresLength: declaresLength)
            try await expect(.connectionLost, from: reply.cut(afterBodyBytes: sent, by: interruption), style)
        }
    }

    @Test(arguments: CallStyle.http2, Interruption.ofAnUnprocessedStream)
    func aRefusalThatComesInsideTheBodyIsACut(style: CallStyle, interruption: Interruption) async throws {
        let reply = TestResponse.generated(byteCount: 1000, declaresLength: false)
        let server = try await expect(.connectionLost, from: reply.cut(afterBodyBytes: 500, by: interruption), style)
        #expect(server.requests.map(\.path) == ["/", "/ok"])
    }

    @Test(
        arguments: CallStyle.all,
        Interruption.ofTheConnection + Interruption.ofAProcessedStream + Interruption.ofAnUnprocessedStream)
    func aServerThatNeverAnswersIsTriedOnlyAFewTimes(style: CallStyle, interruption: Interruption) async throws {
        let server = try await expect(.connectionLost, from: .interrupted(by: interruption), style)
        #expect(server.requests.count <= 10)
    }

    /// RFC 9112 §9.8: anyone on the path can end a TCP connection.
    @Test(arguments: CallStyle.http1, [Interruption.drop, .reset])
    func aBodyThatEndsWithTheConnectionNeedsCloseNotify(style: CallStyle, interruption: Interruption) async throws {
        let reply = TestResponse.generated(byteCount: 1000).framed(by: .close)
        try await expect(.connectionLost, from: reply.cut(afterBodyBytes: 500, by: interruption), style)
    }

    @Test(arguments: CallStyle.all, [nil, 0, 500])
    func aStallRunsIntoTheIdleLimit(style: CallStyle, bodyBytes: Int?) async throws {
        let gate = try ReplyGate()
        let reply = TestResponse.generated(byteCount: 1000)
        let server = try style.server(on: stage) { _ in
            bodyBytes.map { reply.held(by: gate, afterBodyBytes: $0) } ?? reply.held(by: gate)
        }
        let client = try stage.client()
        try await style.expectReaches(server, with: client)
        var request = try PinnedRequest(server.url(host: api))
        request.timeouts = TimeLimits(idle: .milliseconds(300))
        let error = try await expectFailure(.timedOut) { try await style.fetch(request, with: client) }
        #expect(error.reason.contains("idle"))
        gate.open()
        #expect(try await style.get(server, with: client).count == 1000)
    }

    @Test(arguments: CallStyle.all)
    func aServerThatStopsReadingRunsIntoTheIdleLimit(style: CallStyle) async throws {
        let server = try style.server(on: stage, uploads: .discard.held(by: ReplyGate()))
        let request = try PinnedRequest(server.url(host: api), method: .post, body: Data(count: 32 << 20))
        let client = try stage.client { $0.timeouts.idle = .milliseconds(300) }
        #expect(
            try await expectFailure(.timedOut) { try await style.fetch(request, with: client) }.reason.contains("idle"))
        #expect(server.requests.isEmpty)
    }

    @Test(arguments: CallStyle.http2)
    func aGracefulGoAwayFinishesTheReplyAndRetiresTheConnection(style: CallStyle) async throws {
        let server = try style.server(on: stage) { _ in .generated(byteCount: 300_000).afterGoAway() }
        let client = try stage.client()
        #expect(try await style.get(server, with: client).count == 300_000)
        try await style.expectReaches(server, with: client)
        #expect(server.requests.map(\.connection) == [0, 1])
    }

    @Test(arguments: CallStyle.http2)
    func endlessContinuationFramesAreAnError(style: CallStyle) async throws {
        try await expect(.headersTooLarge, from: .endlessHeaders, style)
    }

    @Test func aResetStreamLeavesItsNeighbourAlone() async throws {
        let style = CallStyle(isHTTP2: true, streams: false)
        let gate = try ReplyGate()
        let server = try style.server(on: stage) {
            $0.path == "/held" ? .ok.held(by: gate) : .interrupted(by: .resetStream(.internalError))
        }
        let client = try stage.client()
        async let held = style.get(server, "/held", with: client)
        try await server.waitForRequests(1)
        try await expectFailure(.connectionLost) { try await style.get(server, with: client) }
        gate.open()
        #expect(try await held == Data("ok".utf8))
        #expect(server.requests.map(\.connection) == [0, 0])
    }

    @Test(arguments: CallStyle.http1)
    func endlessHeadersAreAnError(style: CallStyle) async throws {
        try await expect(.headersTooLarge, from: .endlessHeaders, style)
    }

    @Test(arguments: CallStyle.all)
    func aRedirectLoopIsAnError(style: CallStyle) async throws {
        let server = try await expect(.tooManyRedirects, from: .redirect(to: "/again"), style)
        #expect((3...25).contains(server.requests.count))
    }
}
