import Foundation
import Pinlatch
import PinlatchTesting
import Testing

/// An HTTP version, and whether a response is collected by `send` or read from `stream`.
struct CallStyle: Sendable, CustomTestStringConvertible {
    let isHTTP2: Bool
    let streams: Bool

    static let http1: [Self] = [false, true].map { Self(isHTTP2: false, streams: $0) }
    static let http2: [Self] = [false, true].map { Self(isHTTP2: true, streams: $0) }
    static let all: [Self] = http1 + http2

    var version: String { isHTTP2 ? "HTTP/2" : "HTTP/1.1" }
    var testDescription: String { "\(version) \(streams ? "stream" : "send")" }

    /// Answers `/ok` with `ok`, and leaves the other paths to `handler`.
    func server(on stage: Stage, uploads: UploadHandling = .keep, handler: @escaping TestServer.Handler = { _ in .ok })
        throws -> TestServer
    {
        try TestServer(identity: stage.identity, allowsHTTP2: isHTTP2, uploads: uploads) {
            $0.path == "/ok" ? .ok : try handler($0)
        }
    }

    @discardableResult
    func fetch(_ request: PinnedRequest, with client: PinnedClient) async throws -> Data {
        try await streams ? client.stream(request).body.collect(upTo: 64 << 20) : client.send(request).body
    }

    @discardableResult
    func get(_ server: TestServer, _ path: String = "/", with client: PinnedClient) async throws -> Data {
        try await fetch(PinnedRequest(server.url(host: api, path: path)), with: client)
    }

    /// The control: the server can be reached, and in this version.
    func expectReaches(
        _ server: TestServer, with client: PinnedClient, sourceLocation: SourceLocation = #_sourceLocation
    ) async throws {
        #expect(try await get(server, "/ok", with: client) == Data("ok".utf8), sourceLocation: sourceLocation)
        #expect(server.requests.last?.version == version, sourceLocation: sourceLocation)
    }
}

extension Interruption {
    static let ofTheConnection: [Self] = [.close, .drop, .reset]
    /// Those of HTTP/2 after which the server may have acted on the request.
    static let ofAProcessedStream: [Self] = [
        .resetStream(.internalError), .resetStream(.cancel), .goAway(isProcessed: true),
        .goAway(isProcessed: true, code: .internalError),
    ]
    static let ofAnUnprocessedStream: [Self] = [.resetStream(.refusedStream), .goAway(isProcessed: false)]
}
