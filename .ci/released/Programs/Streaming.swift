// The programs of docs/streaming.md.

import Foundation
import Pinlatch

func program1(url: URL, client: PinnedClient, file: URL, count: inout Int, chunks: AsyncStream<Data>) async throws {
    let response = try await client.stream(PinnedRequest(url))
    for try await chunk in response.body {
        count += chunk.count
    }

    var request = PinnedRequest(url)
    request.onProgress = { progress in print(progress.received, progress.expectedToReceive ?? 0) }
    try await client.download(request, to: file)

    _ = try await client.post(url, body: .file(file, contentType: "video/mp4"))
    _ = try await client.post(url, body: .stream(chunks))
}
