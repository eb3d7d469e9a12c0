import FoundationEssentials

extension PinnedClient {
    /// Sends a request, checks the reply and decodes it. A reply that fails throws `UnexpectedResponse`.
    ///
    /// The transfer stops as soon as the body passes the size limit. A request with no `Accept` header is given one
    /// that names the expected media types.
    public func send<Value>(_ request: PinnedRequest, expecting expectation: ResponseExpectation<Value>) async throws
        -> ReceivedResponse<Value>
    {
        // Accept has no way to write a pattern such as `*+json`.
        let accepted: [MediaType] = try expectation.checkedPatterns().filter { !$0.subtype.hasPrefix("*+") }
        var request: PinnedRequest = request
        if request.headers["Accept"] == nil, !accepted.isEmpty {
            request.headers["Accept"] = accepted.map(\.description).joined(separator: ", ")
        }
        request.maximumBodySize = [request.maximumBodySize, expectation.maximumSize].compactMap(\.self).min()
        do {
            return try await send(request).decoded(as: expectation)
        } catch let error as NetworkError where error.code == .bodyTooLarge {
            throw UnexpectedResponse(.size, host: error.host, status: nil, error.reason)
        }
    }
}

extension ReceivedResponse where Body == Data {
    /// Checks and decodes a response that has already come, for when the status decides what to expect.
    public func decoded<Value>(as expectation: ResponseExpectation<Value>) throws -> ReceivedResponse<Value> {
        try map { _ in try expectation.value(of: self) }
    }
}
