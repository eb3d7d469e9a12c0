#if SQLite
    import Foundation
    import PinlatchKeychain
    import PinlatchTestSupport
    import Testing

    /// The first release wrote these files, and every later one must read them. They are never written again.
    struct Format1Tests {
        private let keyBytes: Data = .init(0..<32)
        private let testCerts: URL = Locations.package.appending(path: "TestCerts")

        @Test func theStoreOpensWhole() async throws {
            var store = try Store()
            try store.put(fixture("keychain.db"))
            #expect(try await store.open(nil) { $0.keyFile = try? store.put(keyBytes, as: "key") }.names().count == 6)
            #expect(try store.bytes == fixture("keychain.db"))
            let other: Keychain = try await store.open("second") { $0.accessGroup = "second" }
            #expect(try await other.text("password") == "theirs")
            store.configuration.keyFile = try store.put(keyBytes, as: "key")
            #expect(try await store.open(nil).secret(named: "key").data == keyBytes)
            try await check(store.open("format 1"))
            // The unlock has upgraded it.
            #expect(try store.bytes[63] == 2)
            try await check(store.open("format 1"))
        }

        /// It is format 1's file, after an unlock of its first group.
        @Test func formatTwoOpensWhole() async throws {
            let store = try Store()
            try store.put(fixture("../Format2/keychain.db"))
            try await check(store.open("format 1"))
            #expect(try store.bytes == fixture("../Format2/keychain.db"))
        }

        @Test func anExportFitsAGroupWithOtherProtectors() async throws {
            let (export, secret) = (try fixture("keychain.export"), SecretBytes("export 1"))
            let (guarded, unattended) = (try Store(), try Store())
            let classes = try await guarded.open().importItems(from: export, passphrase: secret).map(\.protection)
            #expect(
                classes == [
                    .afterFirstUnlock, .whenUnlocked, .whenUnlocked, .whenUnlocked, .afterFirstUnlock, .whenUnlocked,
                ])
            let keyFile = try unattended.keyFile()
            let keychain = try await unattended.open(nil) { $0.keyFile = keyFile }
            await expect(.unenforceable) { try await keychain.importItems(from: export, passphrase: secret) }
            try await keychain.importItems(from: export, passphrase: secret, fallback: .always)
            #expect(
                try await [keychain.text("password"), keychain.text("guarded", own: "own")] == ["pässword", "guarded"])
            withExtendedLifetime((guarded, unattended)) {}
        }

        @Test func theExportOpensWhole() async throws {
            var store = try Store()
            store.configuration.keyFile = try store.keyFile()
            try await store.open().importItems(from: fixture("keychain.export"), passphrase: SecretBytes("export 1"))
            try await check(store.open())
        }

        #if TPM
            /// Each item is named for its class and holds its name. `keychain-tpm.swtpm` is swtpm's state.
            @Test(.enabled(if: SoftwareTPM.isUsable))
            func theTPMStoreOpensWholeWithItsTPM() async throws {
                let tpm = try await SoftwareTPM()
                defer { withExtendedLifetime(tpm) {} }
                let store = try Store(tpm: TPMDevice(tcti: tpm.tcti))
                try store.put(fixture("keychain-tpm.db"))
                await expect(.otherTPM) { try await store.open(nil) }
                try fixture("keychain-tpm.swtpm").write(
                    to: tpm.socket.deletingLastPathComponent().appending(path: "tpm2-00.permall"))
                try await tpm.restart()
                #expect(try await store.open(nil).text("always-this-device-only") == "always-this-device-only")
                let keychain: Keychain = try await store.open("1234")
                for protection in KeychainProtection.all {
                    let value: SecretBytes = try await keychain.secret(named: "\(protection)", requiring: protection)
                    #expect(value == SecretBytes("\(protection)"))
                }
                #expect(try await keychain.text("guarded", own: "9999") == "guarded")
                #expect(try await store.open("1234").names() == keychain.names())

                // Once the TPM is cleared, its items can still be deleted.
                try await Program.named("tpm2_clear").output(["-T", tpm.tcti, "-c", "platform"])
                for item in try await keychain.items() { try await keychain.delete(named: item.name) }
            }
        #endif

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
