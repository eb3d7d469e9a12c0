#if SQLite
    import Foundation
    import PinlatchKeychain
    import PinlatchTestSupport
    import PinlatchTesting
    import Testing

    /// The code in docs/keychain.md.
    struct KeychainExamples {
        @Test func theCommonCase() async throws {
            let store = try Store()
            let (storeURL, passphrase): (URL, SecretBytes) = (store.file, SecretBytes("sesame"))
            _ = try await store.open()

            let keychain = try await Keychain(at: storeURL, passphrase: passphrase)
            try await keychain.add(.password("s3cret"), named: "api-token")
            let token = try await keychain.secret(named: "api-token")

            try keychain.forgetUnlock()
            #expect(token == SecretBytes("s3cret"))
            withExtendedLifetime(store) {}
        }

        @Test func aService() async throws {
            let store = try Store()
            let (storeURL, credentialURL): (URL, URL) = (store.file, try store.keyFile())
            let device: TestIdentity = try TestAuthority().issueClient()
            let (chain, keyPEM): ([X509Certificate], SecretBytes) = (device.chain, SecretBytes(device.key.pem))

            let configuration = KeychainConfiguration(accessGroup: "billing", keyFile: credentialURL)
            let keychain = try await Keychain(at: storeURL, configuration: configuration)

            try await keychain.add(.password("old"), named: "db", attributes: ["service": "postgres"])
            for item in try await keychain.items(matching: KeychainQuery(attributes: ["service": "postgres"])) {
                try await keychain.update(named: item.name, value: .password("new"))
            }

            try await keychain.add(.identity(certificates: chain, privateKeyPEM: keyPEM), named: "device")
            let identity = try await keychain.identity(named: "device")
            let policy = try TransportPolicy().adding(clientIdentities: ["api.example.com": DomainIdentity(identity)])

            #expect(try await keychain.text("db") == "new")
            #expect(identity.chain == chain)
            withExtendedLifetime((store, policy)) {}
        }
    }
#endif
