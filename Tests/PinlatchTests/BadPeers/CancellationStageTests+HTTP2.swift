import Foundation
import Pinlatch
import PinlatchTesting
import Testing

extension CancellationStageTests {
    @Test(arguments: CallStyle.http2)
    func whileTheServerHoldsAnUploadUpOnHTTP2(style: CallStyle) async throws {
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

    @Test(arguments: CallStyle.http2)
    func whileAnUploadWaitsForTheAppOnHTTP2(style: CallStyle) async throws {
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

    @Test(arguments: CallStyle.http2, [false, true])
    func whileWaitingForTheHeadOrInTheBodyOnHTTP2(style: CallStyle, isInBody: Bool) async throws {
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
}
