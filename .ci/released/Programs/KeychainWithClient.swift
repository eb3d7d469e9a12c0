// An identity from the keychain, given to a client, with the one import that docs/keychain.md needed.

import PinlatchKeychain

func program(keychain: Keychain) async throws -> PinnedClient {
    let identity = try await keychain.identity(named: "device")
    let policy = try TransportPolicy().adding(clientIdentities: ["api.example.com": DomainIdentity(identity)])
    return try PinnedClient(policy: policy)
}
