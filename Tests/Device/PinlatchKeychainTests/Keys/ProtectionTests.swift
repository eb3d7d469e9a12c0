#if SQLite
    import Foundation
    import PinlatchKeychain
    import PinlatchSQLite
    import PinlatchSupport
    import PinlatchTestSupport
    import Testing

    struct ProtectionTests {
        @Test func eachClassOpensWhenItShould() async throws {
            var store = try Store()
            let clock = Locked<ContinuousClock.Instant>(.now)
            store.configuration.now = { clock.current }
            (store.configuration.keyFile, store.configuration.lockTimeout) = (try store.keyFile(), .seconds(60))
            let keychain: Keychain = try await store.open()
            let classes: [KeychainProtection] = [.always, .afterFirstUnlock, .whenUnlocked]
            try await keychain.add(classes.map { .init(.password("\($0)"), named: "\($0)", protection: $0) })
            func check(_ keychain: Keychain, opens count: Int, at place: SourceLocation = #_sourceLocation) async throws
            {
                for name in classes.prefix(count).map(\.description) {
                    #expect(try await keychain.text(name) == name, sourceLocation: place)
                }
                for closed in classes.dropFirst(count) {
                    await expect(.locked, at: place) { try await keychain.text("\(closed)") }
                    await expect(.locked, at: place) {
                        try await keychain.add(.password(""), named: "x", protection: closed)
                    }
                }
                #expect(keychain.isUnlocked == (count == 3), sourceLocation: place)
            }
            keychain.lock()
            for wrong in ["wrong", "sesame\0"] {
                await expect(.wrongPassphrase) { try await keychain.unlock(passphrase: SecretBytes(wrong)) }
            }
            try await check(keychain, opens: 2)
            try await keychain.unlock(passphrase: SecretBytes("sesame"))
            clock.withLock { $0 += .seconds(59) }
            try await check(keychain, opens: 3)
            clock.withLock { $0 += .seconds(1) }
            try await check(keychain, opens: 2)
            try await check(store.open(nil), opens: 2)
            await expect(.wrongPassphrase) { try await store.open("wrong") }

            clock.withLock { $0 += .seconds(60) }
            try await check(store.open(nil), opens: 1)
            try await keychain.unlock(passphrase: SecretBytes("sesame"))
            try keychain.forgetUnlock()
            try await check(keychain, opens: 1)
            let bare: Keychain = try await store.open(nil) { $0.keyFile = nil }
            try await check(bare, opens: 0)
            await expect(.locked) { try await bare.items() }
        }

        @Test func whatCannotBeEnforcedIsRefused() async throws {
            let store = try Store()
            await expect(.unenforceable) { try await store.open(nil) }
            await expect(.unenforceable) { try await store.open { $0.passphraseIsTPMPIN = true } }
            await expect(.unenforceable) { try await store.open { $0.tpmOpensAlways = true } }
            await expect(.noTPM) {
                try await store.open { $0.tpm = TPMDevice(tcti: "swtpm:path=\(store.file.path).none") }
            }
            await expect(.badArgument) { try await store.open("") }
            await expect(.badArgument) { try await store.open { $0.lockTimeout = .zero } }
            await expect(.noStore) { try await store.open { $0.createsIfMissing = false } }
            #expect(!store.exists)
            let keychain: Keychain = try await store.filled()
            for protection in KeychainProtection.all where protection.isDeviceOnly || protection == .always {
                await expect(.unenforceable) { try await keychain.update(named: "a", protection: protection) }
            }
            #expect(try await keychain.text("a") == "A")
        }

        @Test func aKeyFileMustBeTheGroupsAndPrivate() async throws {
            var store = try Store()
            store.configuration.keyFile = try store.keyFile()
            try await store.open(nil).add(.password("A"), named: "a")
            let cases: [(URL, KeychainError.Code)] = [
                (try store.keyFile("other"), .wrongKeyFile),
                (try store.put(Data(count: 32), as: "shared", mode: 0o640), .exposed),
                (try store.put(Data(count: 31), as: "short"), .badArgument),
                (try store.put(Data(count: 32), as: "open", mode: 0o644), .exposed), (store.folder.url, .file),
            ]
            for (file, code) in cases { await expect(code) { try await store.open(nil) { $0.keyFile = file } } }
            await expect(.wrongPassphrase) { try await store.open("sesame") }
            await expect(.unenforceable) { try await store.open(nil).update(named: "a", protection: .whenUnlocked) }
            #expect(try await store.open(nil).text("a") == "A")
        }

        @Test func accessGroupsShareNothingButTheFile() async throws {
            let store = try Store()
            let first: Keychain = try await store.filled()
            let second: Keychain = try await store.open("other") { $0.accessGroup = "second" }
            try await second.add(.password("theirs"), named: "a")
            #expect(try await second.names() == ["a"])
            await expect(.wrongPassphrase) { try await store.open { $0.accessGroup = "second" } }
            try await second.delete(matching: .all)
            #expect(try await first.text("a") == "A")
        }

        @Test func changingThePassphraseRewritesNoItem() async throws {
            let store = try Store()
            let (keychain, other): (Keychain, Keychain) = try await (store.filled(), store.open())
            let rows: [[SQLValue]] = try await store.sql("SELECT * FROM items; SELECT * FROM lookup")
            let record: Data = try #require(await store.sql("SELECT record FROM access_groups").first?[0].blob)
            let (old, new): (SecretBytes, SecretBytes) = (SecretBytes("sesame"), SecretBytes("new"))
            await expect(.wrongPassphrase) { try await keychain.changePassphrase(from: new, to: new) }
            #expect(try store.bytes.range(of: record) != nil)
            try await keychain.changePassphrase(from: old, to: new)
            #expect(try store.bytes.range(of: record.suffix(100).prefix(32)) == nil)
            #expect(try await store.sql("SELECT * FROM items; SELECT * FROM lookup") == rows)
            await expect(.wrongPassphrase) { try await store.open("sesame") }
            await expect(.wrongPassphrase) { try await other.unlock(passphrase: old) }
            #expect(try await store.open("new").text("a") == "A")
        }

        @Test func anItemInAnotherClassThanRequiredIsRefused() async throws {
            var store = try Store()
            defer { withExtendedLifetime(store) {} }
            store.configuration.keyFile = try store.keyFile()
            let keychain: Keychain = try await store.filled()
            try await keychain.update(named: "a", value: .password("new"), requiring: .whenUnlocked)
            #expect(try await keychain.secret(named: "a", requiring: .whenUnlocked) == SecretBytes("new"))
            let weaker: Keychain = try await store.open(nil)
            try await keychain.delete(named: "a")
            try await weaker.add(.password("planted"), named: "a", protection: .always)
            await expect(.wrongProtection) { try await keychain.secret(named: "a", requiring: .whenUnlocked) }
            await expect(.wrongProtection) { try await keychain.certificate(named: "a", requiring: .whenUnlocked) }
            await expect(.wrongProtection) { try await keychain.deviceKey(named: "a", requiring: .whenUnlocked) }
            await expect(.wrongProtection) { try await keychain.identity(named: "a", requiring: .whenUnlocked) }
            await expect(.wrongProtection) {
                try await keychain.update(named: "a", value: .password("secret"), requiring: .whenUnlocked)
            }
            #expect(try await weaker.text("a") == "planted")
        }

        @Test(.enabled(if: geteuid() == 0))
        func ofSharedKeyFilesOnlyASystemdCredentialPasses() async throws {
            var store = try Store()
            let file: URL = try store.keyFile()
            store.configuration.keyFile = file
            let cases: [(uid_t, gid_t, mode_t, Bool)] = [
                (0, 0, 0o440, true), (0, 12345, 0o400, true), (12345, 0, 0o600, false), (0, 12345, 0o440, false),
                (0, 0, 0o460, false), (0, 0, 0o444, false),
            ]
            for (user, group, mode, passes) in cases {
                try #require(chown(file.path, user, group) == 0 && chmod(file.path, mode) == 0)
                if passes {
                    _ = try await store.open(nil)
                } else {
                    await expect(.exposed) { try await store.open(nil) }
                }
            }
        }
    }
#endif
