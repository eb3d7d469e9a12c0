import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// Bytes that differ from place to place, so that a chunk out of order shows.
func patterned(_ count: Int) -> Data {
    let block = Data((0..<65_521).map { UInt8(truncatingIfNeeded: $0 ^ $0 >> 8) })
    var data = Data()
    while data.count < count { data.append(block) }
    return data.prefix(count)
}

/// The chunks, each made only when it is asked for.
func chunked(_ chunks: [Data], thenThrowing error: (any Error)? = nil, taken: Locked<Int> = Locked(0))
    -> AsyncThrowingStream<Data, any Error>
{
    AsyncThrowingStream {
        let index: Int = taken.withLock { taken in
            defer { taken += 1 }
            return taken
        }
        if index >= chunks.count, let error { throw error }
        return chunks.dropFirst(index).first
    }
}

@Suite struct UploadTests {
    private struct Broken: Error {}

    @Test(arguments: ["file", "stream", "sized stream"])
    func aBodyArrivesWholeWithItsProgress(kind: String) async throws {
        let (stage, scratch, bytes) = (try Stage(), try ScratchFolder(), patterned(3_000_001))
        let server = try stage.server { _ in TestResponse(body: Data(count: 70_000)) }
        let chunks = [bytes.prefix(1), Data(), bytes.dropFirst().prefix(900_000), bytes.dropFirst(900_001)]
        let length: Int64? = kind == "stream" ? nil : Int64(bytes.count)
        var body: RequestBody =
            kind == "file" ? .file(try scratch.write("f", bytes)) : .stream(chunked(chunks), length: length)
        body.contentType = "a/b"
        var request = PinnedRequest(try server.url(host: api), method: .put, body: body)
        let seen = Locked<[TransferProgress]>([])
        request.onProgress = { progress in seen.withLock { $0.append(progress) } }
        _ = try await stage.client().send(request)

        let received = try #require(server.requests.first)
        #expect(received.body == bytes)
        #expect(
            [received.header("Content-Length"), received.header("Content-Type")] == [length.map(String.init), "a/b"])
        let last = try #require(seen.current.last)
        #expect(
            [last.sent, last.expectedToSend, last.received, last.expectedToReceive] == [
                3_000_001, length, 70_000, 70_000,
            ])
        #expect(seen.current.count > 10 && seen.current.map(\.sent) == seen.current.map(\.sent).sorted())
    }

    @Test func aStreamIsNotTouchedForARefusedServerAndIsSentOnlyOnce() async throws {
        let stage = try Stage()
        let server = try stage.server()
        let taken = Locked(0)
        let body = RequestBody.stream(chunked([Data([1])], taken: taken))
        try await expectRefusal(.pinMismatch) {
            try await stage.client(.pinning(.stranger())).post(server.url(host: api), body: body)
        }
        #expect(taken.current == 0)
        _ = try await stage.client().post(server.url(host: api), body: body)
        await #expect(throws: RequestError.self) { try await stage.client().post(server.url(host: api), body: body) }
        #expect(server.requests.map(\.body) == [Data([1])])
    }

    @Test(arguments: [(Int64?.none, true), (4, true), (3, false), (2, false), (5, false)])
    func aStreamThatFailsOrMisstatesItsLengthNeverLooksWhole(length: Int64?, fails: Bool) async throws {
        let stage = try Stage()
        let server = try stage.server()
        let body = RequestBody.stream(
            chunked([Data([1, 2]), Data([3, 4])], thenThrowing: fails ? Broken() : nil), length: length)
        let error = await #expect(throws: (any Error).self) {
            try await stage.client().post(server.url(host: api), body: body)
        }
        #expect(fails ? error is Broken : (error as? RequestError)?.description.contains("stated") == true)
        try await server.waitUntilIdle()
        #expect(server.requests.isEmpty)
    }

    @Test func aSlowProducerIsNotAnIdlePeer() async throws {
        let stage = try Stage()
        let server = try stage.server()
        let slow = chunked([Data([1])]).map { chunk in
            try await Task.sleep(for: .seconds(3))
            return chunk
        }
        _ = try await stage.client { $0.timeouts.idle = .seconds(2) }.post(server.url(host: api), body: .stream(slow))
        #expect(server.requests.map(\.body) == [Data([1])])
    }

    @Test func aFileFollowsA307AndAStreamCannot() async throws {
        let (stage, scratch) = (try Stage(), try ScratchFolder())
        let server = try stage.server { $0.path == "/" ? .redirect(to: "/next", status: 307) : .ok }
        _ = try await stage.client().post(server.url(host: api), body: .file(scratch.write("f", "text")))
        #expect(server.requests.map(\.text) == ["text", "text"])
        try await expectFailure(.badRedirect) {
            try await stage.client().post(server.url(host: api), body: .stream(chunked([Data([1])])))
        }
    }

    @Test(arguments: ["/nonexistent", "/dev/zero", "/proc/self/status", "/"])
    func aFileWithNoLengthIsAnErrorBeforeAnyConnection(path: String) async throws {
        let stage = try Stage()
        let server = try stage.server()
        let error = try await #require(throws: RequestError.self) {
            try await stage.client().post(server.url(host: api), body: .file(URL(filePath: path)))
        }
        #expect(error.description.contains(path) && server.connectionCount == 0)
    }

    @Test func aFileThatShrinksIsAnError() async throws {
        let (stage, scratch) = (try Stage(), try ScratchFolder())
        let server = try stage.server()
        let file = try scratch.write("f", patterned(1_000_000))
        var request = PinnedRequest(try server.url(host: api), method: .put, body: .file(file))
        request.onProgress = { _ in truncate(file.path, 0) }
        let error = try await #require(throws: RequestError.self) { try await stage.client().send(request) }
        #expect(error.description.contains("shorter") && server.requests.isEmpty)
    }
}
