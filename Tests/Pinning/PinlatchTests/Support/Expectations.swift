import Foundation
import Pinlatch
import PinlatchTesting
import Testing

@discardableResult
func expectRefusal(
    _ code: Refusal.Code, sourceLocation: SourceLocation = #_sourceLocation, of request: () async throws -> some Any
) async throws -> Refusal {
    let refusal: Refusal = try await #require(throws: Refusal.self, sourceLocation: sourceLocation) {
        try await request()
    }
    #expect(refusal.code == code, "\(refusal)", sourceLocation: sourceLocation)
    return refusal
}

@discardableResult
func expectFailure(
    _ code: NetworkError.Code, sourceLocation: SourceLocation = #_sourceLocation,
    of request: () async throws -> some Any
) async throws -> NetworkError {
    let error: NetworkError = try await #require(throws: NetworkError.self, sourceLocation: sourceLocation) {
        try await request()
    }
    #expect(error.code == code, "\(error)", sourceLocation: sourceLocation)
    return error
}

extension PinnedClient {
    func expectReaches(_ server: TestServer, as host: String = api, sourceLocation: SourceLocation = #_sourceLocation)
        async throws
    {
        let before: Int = server.requests.count
        #expect(try await get(server.url(host: host)).status == 200, sourceLocation: sourceLocation)
        #expect(server.requests.count == before + 1, sourceLocation: sourceLocation)
    }

    /// Asserts the code, and that the server received no byte of the request.
    @discardableResult
    func expectRefuses(
        _ server: TestServer, as host: String = api, _ code: Refusal.Code,
        sourceLocation: SourceLocation = #_sourceLocation
    ) async throws -> Refusal {
        let before: Int = server.receivedByteCount
        let refusal: Refusal = try await expectRefusal(code, sourceLocation: sourceLocation) {
            try await post(
                server.url(host: host), headers: ["Authorization": "Bearer s3cret"], body: Data("s3cret".utf8))
        }
        if before == 0 { try await server.waitUntilIdle() }
        #expect(server.receivedByteCount == before, sourceLocation: sourceLocation)
        #expect(!refusal.description.contains("s3cret"), sourceLocation: sourceLocation)
        return refusal
    }
}

func url(_ text: String) throws -> URL { try #require(URL(string: text)) }
