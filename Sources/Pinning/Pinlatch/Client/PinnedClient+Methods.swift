import FoundationEssentials

/// A call for each method, and its twin that checks and decodes the reply as `send(_:expecting:)` does.
extension PinnedClient {
    /// Sends a GET.
    public func get(_ url: URL, headers: HeaderFields = [:]) async throws -> PinnedResponse {
        try await send(PinnedRequest(url, headers: headers))
    }

    /// Sends a GET, and decodes the reply.
    public func get<Value>(_ url: URL, headers: HeaderFields = [:], expecting expectation: ResponseExpectation<Value>)
        async throws -> ReceivedResponse<Value>
    {
        try await send(PinnedRequest(url, headers: headers), expecting: expectation)
    }

    /// Sends a POST of bytes.
    public func post(_ url: URL, headers: HeaderFields = [:], body: Data) async throws -> PinnedResponse {
        try await send(PinnedRequest(url, method: .post, headers: headers, body: body))
    }

    /// Sends a POST of bytes, and decodes the reply.
    public func post<Value>(
        _ url: URL, headers: HeaderFields = [:], body: Data, expecting expectation: ResponseExpectation<Value>
    ) async throws -> ReceivedResponse<Value> {
        try await send(PinnedRequest(url, method: .post, headers: headers, body: body), expecting: expectation)
    }

    /// Sends a POST.
    public func post(_ url: URL, headers: HeaderFields = [:], body: RequestBody) async throws -> PinnedResponse {
        try await send(PinnedRequest(url, method: .post, headers: headers, body: body))
    }

    /// Sends a POST, and decodes the reply.
    public func post<Value>(
        _ url: URL, headers: HeaderFields = [:], body: RequestBody, expecting expectation: ResponseExpectation<Value>
    ) async throws -> ReceivedResponse<Value> {
        try await send(PinnedRequest(url, method: .post, headers: headers, body: body), expecting: expectation)
    }

    /// Sends a PUT.
    public func put(_ url: URL, headers: HeaderFields = [:], body: RequestBody) async throws -> PinnedResponse {
        try await send(PinnedRequest(url, method: .put, headers: headers, body: body))
    }

    /// Sends a PUT, and decodes the reply.
    public func put<Value>(
        _ url: URL, headers: HeaderFields = [:], body: RequestBody, expecting expectation: ResponseExpectation<Value>
    ) async throws -> ReceivedResponse<Value> {
        try await send(PinnedRequest(url, method: .put, headers: headers, body: body), expecting: expectation)
    }

    /// Sends a PATCH.
    public func patch(_ url: URL, headers: HeaderFields = [:], body: RequestBody) async throws -> PinnedResponse {
        try await send(PinnedRequest(url, method: .patch, headers: headers, body: body))
    }

    /// Sends a PATCH, and decodes the reply.
    public func patch<Value>(
        _ url: URL, headers: HeaderFields = [:], body: RequestBody, expecting expectation: ResponseExpectation<Value>
    ) async throws -> ReceivedResponse<Value> {
        try await send(PinnedRequest(url, method: .patch, headers: headers, body: body), expecting: expectation)
    }

    /// Sends a DELETE.
    public func delete(_ url: URL, headers: HeaderFields = [:]) async throws -> PinnedResponse {
        try await send(PinnedRequest(url, method: .delete, headers: headers))
    }

    /// Sends a DELETE, and decodes the reply.
    public func delete<Value>(
        _ url: URL, headers: HeaderFields = [:], expecting expectation: ResponseExpectation<Value>
    ) async throws -> ReceivedResponse<Value> {
        try await send(PinnedRequest(url, method: .delete, headers: headers), expecting: expectation)
    }
}
