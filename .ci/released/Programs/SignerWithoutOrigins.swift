// The end of a program of docs/attestation.md.

import Foundation
import PinlatchAttest

func program1(key: DeviceKey) throws {
    var configuration = ClientConfiguration()
    configuration.middleware = [try RequestSigningMiddleware(key: key)]
}
