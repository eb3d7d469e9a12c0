// The programs of docs/device-keys.md.

import Foundation
import PinlatchKeys

func program1(challenge: Data, file: URL) async throws {
    let made = try await DeviceKey.generate()
    try made.write(to: file)

    // In a later run:
    let key = try await DeviceKey(contentsOf: file)
    let signature = try await key.signature(for: challenge)
}

func program2(token: SecretBytes, pinFile: URL) async throws {
    let key = try await DeviceKey.generate(in: .software, pin: SecretBytes(passphraseFile: pinFile))

    let request = try await key.certificateRequest(
        subject: "CN=till-7,O=Example", uris: ["spiffe://example.com/till/7"])
    let pem = request.pemRepresentation

    let sealed = try await key.seal(token, context: Data("refresh token".utf8))
    let again = try await key.unseal(sealed, context: Data("refresh token".utf8))
}
