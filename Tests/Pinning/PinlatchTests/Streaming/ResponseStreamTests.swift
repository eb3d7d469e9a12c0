import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct ResponseStreamTests {
    @Test func theHeadAndFirstBytesComeBeforeTheRest() async throws {
        let (stage, gate, bytes) = (try Stage(), try ReplyGate(), patterned(2_000_000))
        let server = try stage.server { _ in TestResponse(body: bytes).held(by: gate, afterBytes: 1000) }
        let response = try await stage.client { $0.maximumBodySize = 1 }.stream(PinnedRequest(server.url(host: api)))
        #expect(response.status == 200 && response.timings.total == nil)
        var whole = Data()
        for try await chunk in response.body {
            whole += chunk
            gate.open()
        }
        #expect(whole == bytes)
        #expect(server.requests.first?.header("Accept-Encoding") == "identity")
        await #expect(throws: RequestError.self) { try await response.body.collect(upTo: .max) }
    }

    @Test(.enabled(if: Program.nginx.isUsable), arguments: [false, true])
    func aReaderThatWaitsHoldsTheTransferBackAndIsNotAnIdlePeer(http2: Bool) async throws {
        let (stage, scratch, bytes) = (try Stage(), try ScratchFolder(), patterned(40_000_000))
        try scratch.write("big", bytes)
        try scratch.write("small", "ok")
        let nginx = try await Nginx(identity: stage.identity, http2: http2, root: scratch.url)
        let client = try stage.client { $0.timeouts.idle = .seconds(2) }
        var request = PinnedRequest(try nginx.url(host: api, path: "/big"))
        let received = Locked<Int64>(0)
        request.onProgress = { progress in received.withLock { $0 = progress.received } }
        let response = try await client.stream(request)
        #expect(response.httpVersion == (http2 ? "2" : "1.1"))
        #expect(try await client.get(nginx.url(host: api, path: "/small")).status == 200)
        try await Task.sleep(for: .seconds(3))
        #expect(received.current < 1 << 20)
        #expect(try await response.body.collect(upTo: bytes.count) == bytes)
    }

    @Test(arguments: ["drop", "cancel", "limit"])
    func aBodyThatIsGivenUpClosesItsConnection(way: String) async throws {
        let (stage, gate) = (try Stage(), try ReplyGate())
        let server = try stage.server { _ in TestResponse(body: Data(count: 9000)).held(by: gate, afterBytes: 1000) }
        let client = try stage.client()
        var body: ResponseBody? = try await client.stream(PinnedRequest(server.url(host: api))).body
        switch way {
        case "drop":
            body = nil
        case "cancel":
            body?.cancel()
            await #expect(throws: CancellationError.self) { try await body?.collect(upTo: .max) }
        default:
            try await expectFailure(.bodyTooLarge) { try await body?.collect(upTo: 10) }
        }
        try await server.waitUntilIdle()
        withExtendedLifetime((client, body)) {}
    }

    @Test func aStreamIsJudgedAndRedirectedLikeAnyRequest() async throws {
        let stage = try Stage()
        let target = try stage.server()
        let front = try stage.server { _ in .redirect(to: try target.url(host: api)) }
        let request = PinnedRequest(try front.url(host: other))
        try await expectRefusal(.pinMismatch) { try await stage.client(.pinning(.stranger())).stream(request) }
        #expect(target.receivedByteCount == 0)
        #expect(try await stage.client(.pinning(stage.pin)).stream(request).body.collect(upTo: 2) == Data("ok".utf8))
    }
}
