// The programs of docs/keychain.md.

import Foundation
import PinlatchKeychain

func program1(storeURL: URL, passphrase: SecretBytes) async throws {
    let keychain = try await Keychain(at: storeURL, passphrase: passphrase)
    try await keychain.add(.password("s3cret"), named: "api-token")
    let token = try await keychain.secret(named: "api-token")
}

func program2(storeURL: URL, credentialURL: URL, chain: [X509Certificate], keyPEM: SecretBytes) async throws {
    let configuration = KeychainConfiguration(accessGroup: "billing", keyFile: credentialURL)
    let keychain = try await Keychain(at: storeURL, configuration: configuration)

    try await keychain.add(.password("old"), named: "db", attributes: ["service": "postgres"])
    for item in try await keychain.items(matching: KeychainQuery(attributes: ["service": "postgres"])) {
        try await keychain.update(named: item.name, value: .password("new"))
    }

    try await keychain.add(.identity(certificates: chain, privateKeyPEM: keyPEM), named: "device")
    let identity = try await keychain.identity(named: "device")
    let policy = try TransportPolicy().adding(clientIdentities: ["api.example.com": DomainIdentity(identity)])
}
