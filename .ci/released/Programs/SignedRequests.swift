// The programs of docs/signed-requests.md.

import Foundation
import PinlatchKeys

func program1(configuration: inout ClientConfiguration, api: URL, key: DeviceKey) async throws {
    var configuration: ClientConfiguration = ClientConfiguration()
    configuration.middleware = [
        RetryMiddleware(),
        try RequestSigningMiddleware(key: key, origins: [api], covering: ["Idempotency-Key"]),
    ]
}
