import Foundation
import PinlatchAttest
import PinlatchTesting
import Testing

/// The code in docs/attestation-reference.md.
struct SignedRequestExamples {
    @Test func aClientSignsItsRequests() async throws {
        let stage = try await SigningStage()
        let server: TestServer = try stage.server()
        let (key, api): (DeviceKey, URL) = (stage.key, try server.api())

        var configuration = ClientConfiguration()
        configuration.middleware = [
            RetryMiddleware(),
            try RequestSigningMiddleware(key: key, origins: [api], covering: ["Idempotency-Key"]),
        ]

        _ = try await stage.client(configuration.middleware).get(api, headers: ["Idempotency-Key": "7"])
        #expect(try stage.verified(at: server).map { $0.baseText.contains("\"idempotency-key\": 7") } == [true])
    }
}
