#if SQLite
    import Foundation
    import PinlatchKeychain
    import PinlatchTestSupport
    import Testing

    /// The first release wrote these files, and every later one must read them. They are never written again.
    struct Format1Tests {
        private let keyBytes: Data = Data(0..<32)
        private let testCerts: URL = Locations.package.appending(path: "TestCerts")

        @Test func theStoreOpensWhole() async throws {
            var store: Store = try Store()
            try store.put(fixture("keychain.db"))
            let other: Keychain = try await store.open("second") { $0.accessGroup = "second" }
            #expect(try await other.text("password") == "theirs")
            store.configuration.keyFile = try store.put(keyBytes, as: "key")
            #expect(try await store.open(nil).secret(named: "key").data == keyBytes)
            try await check(store.open("format 1"))
            #expect(try store.bytes == fixture("keychain.db"))
        }

        @Test func theExportOpensWhole() async throws {
            var store: Store = try Store()
            store.configuration.keyFile = try store.keyFile()
            try await store.open().importItems(from: fixture("keychain.export"), passphrase: SecretBytes("export 1"))
            try await check(store.open())
        }

        private func check(_ keychain: Keychain) async throws {
            let items: [KeychainItem] = try await keychain.items()
            #expect(items.map(\.name) == ["certificate", "device key", "guarded", "identity", "key", "password"])
            #expect(items.map(\.kind) == [.certificate, .deviceKey, .password, .identity, .key, .password])
            let classes: [KeychainProtection] = items.map(\.protection)
            #expect(
                classes == [.afterFirstUnlock, .whenUnlocked, .whenUnlocked, .whenUnlocked, .always, .whenUnlocked])
            #expect(
                try await keychain.names(KeychainQuery(attributes: ["service": "api", "account": "ann"])) == [
                    "password"
                ])
            #expect(
                try await [keychain.text("password"), keychain.text("guarded", own: "own")] == ["pässword", "guarded"])
            #expect(try await keychain.secret(named: "key").data == keyBytes)
            #expect(try await keychain.deviceKey(named: "device key").storage == .software)
            #expect(
                try await keychain.identity(named: "identity").certificate == keychain.certificate(named: "certificate")
            )
        }

        private func fixture(_ name: String) throws -> Data {
            try Data(contentsOf: Locations.package.appending(path: "Tests/Fixtures/Format1/\(name)"))
        }
    }
#endif
