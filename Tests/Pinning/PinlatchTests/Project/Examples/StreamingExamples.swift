import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// docs/client.md.
@Test func theStreamingPagesExamplesRun() async throws {
    let (stage, scratch) = (try Stage(), try ScratchFolder())
    let server = try stage.server()
    let (client, url, file) = (try stage.client(), try server.url(host: api), scratch.url.appending(path: "file"))
    let chunks = chunked([Data("a".utf8), Data("b".utf8)])
    var count = 0

    let response = try await client.stream(PinnedRequest(url))
    for try await chunk in response.body {
        count += chunk.count
    }

    var request = PinnedRequest(url)
    request.onProgress = { progress in print(progress.received, progress.expectedToReceive ?? 0) }
    try await client.download(request, to: file)

    _ = try await client.post(url, body: .file(file, contentType: "video/mp4"))
    _ = try await client.post(url, body: .stream(chunks))

    #expect(count == 2 && server.requests.map(\.text) == ["", "", "ok", "ab"])
}
