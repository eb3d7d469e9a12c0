import Foundation
import FoundationNetworking
import Pinlatch

/// URLSession's async methods. Each response is an `HTTPURLResponse`, whatever its status.
///
/// Network failures and cancellation are thrown as `URLError`. A `Refusal` stays a `Refusal`, so that code which retries
/// or goes offline on a `URLError` doesn't hide an attack.
extension PinnedClient {
    /// Sends a request and collects the body, up to the client's `maximumBodySize`.
    public func data(for request: URLRequest) async throws -> (Data, URLResponse) {
        try await collect(request, body: nil)
    }

    /// Sends a GET and collects the body.
    public func data(from url: URL) async throws -> (Data, URLResponse) {
        try await data(for: URLRequest(url: url))
    }

    /// Sends data in place of the request's own body.
    public func upload(for request: URLRequest, from bodyData: Data) async throws -> (Data, URLResponse) {
        try await collect(request, body: .data(bodyData))
    }

    /// Streams a file in place of the request's own body.
    public func upload(for request: URLRequest, fromFile fileURL: URL) async throws -> (Data, URLResponse) {
        if let error = URLError(uploading: fileURL) { throw error }
        return try await collect(request, body: .file(fileURL))
    }

    /// Streams the body to a new temporary file that only this user can read. The caller moves or deletes it.
    public func download(for request: URLRequest) async throws -> (URL, URLResponse) {
        let file: URL = FileManager.default.temporaryDirectory.appending(path: "Pinlatch-\(UUID().uuidString).tmp")
        return try await perform(request) { try await download($0, to: file, mode: 0o600) { _ in } }
    }

    /// Sends a GET and streams the body to a new temporary file. The caller moves or deletes it.
    public func download(from url: URL) async throws -> (URL, URLResponse) {
        try await download(for: URLRequest(url: url))
    }

    /// Returns once the headers have come. The body arrives as fast as it is read.
    public func bytes(for request: URLRequest) async throws -> (ResponseBytes, URLResponse) {
        try await perform(request) { try await stream($0).map(ResponseBytes.init) }
    }

    /// Sends a GET and returns once the headers have come.
    public func bytes(from url: URL) async throws -> (ResponseBytes, URLResponse) {
        try await bytes(for: URLRequest(url: url))
    }

    private func collect(_ request: URLRequest, body: RequestBody?) async throws -> (Data, URLResponse) {
        try await perform(request, body: body) { try await send($0) }
    }

    private func perform<Body>(
        _ request: URLRequest, body: RequestBody? = nil, by send: (PinnedRequest) async throws -> ReceivedResponse<Body>
    ) async throws -> (Body, URLResponse) {
        do {
            let response: ReceivedResponse<Body> = try await send(
                PinnedRequest(request, body: body, configuration: configuration))
            return (response.body, try response.urlResponse())
        } catch {
            throw URLError.translating(error)
        }
    }
}

extension ReceivedResponse {
    fileprivate func urlResponse() throws -> HTTPURLResponse {
        // Foundation has one value for a name, so repeats are joined, however they were spelled.
        var fields: [String: (name: String, value: String)] = [:]
        for (name, value) in headers {
            if fields[name.lowercased()]?.value.append(", " + value) == nil {
                fields[name.lowercased()] = (name, value)
            }
        }
        let response = HTTPURLResponse(
            url: url, statusCode: status, httpVersion: "HTTP/\(httpVersion)",
            headerFields: Dictionary(fields.values.map { ($0.name, $0.value) }) { first, _ in first })
        guard let response else { throw URLError(.cannotParseResponse, "Foundation can't represent the response") }
        return response
    }
}
