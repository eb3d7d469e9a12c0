import Foundation
import Pinlatch

private func everyday(
    client: PinnedClient, url: URL, file: URL, expectedHash: String, apiURL: URL, savedToken: String?,
    logIn: @escaping @Sendable () async throws -> String
) async throws {
    try await client.download(url, to: file, resuming: true, sha256: expectedHash)

    var configuration = ClientConfiguration()
    configuration.middleware = [
        try DefaultHeadersMiddleware(origin: apiURL, headers: ["X-API-Version": "2"]),
        try BearerTokenMiddleware(origin: apiURL, token: savedToken) { try await logIn() },
    ]
    configuration.onRequestFinished = { print($0.status ?? 0, $0.duration, $0.bytesSent, $0.bytesReceived) }
}

struct CutShort: PinnedMiddleware {
    func handle(_ request: PinnedRequest, next: Next) async throws -> StreamedResponse {
        let chunks = AsyncThrowingStream<Data, any Error> { body in
            body.yield(Data("half".utf8))
            body.finish(throwing: NetworkError(.connectionLost, "made up"))
        }
        return StreamedResponse(url: request.url, status: 200, body: ResponseBody(chunks))
    }
}
