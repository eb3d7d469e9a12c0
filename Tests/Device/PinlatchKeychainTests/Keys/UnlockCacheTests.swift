#if SQLite
    import Foundation
    import PinlatchKeychain
    import PinlatchKeyring
    import PinlatchDeviceOpenSSL
    import PinlatchTestSupport
    import Testing

    struct UnlockCacheTests {
        /// Containers often forbid the keyring, and then only the fallback can be tested.
        static let hasKeyring: Bool = (try? KernelKeyring.probe()) != nil

        @Test(.enabled(if: hasKeyring))
        func anotherProcessFindsTheUnlockUntilItIsForgotten() async throws {
            let store = try Store()
            let keychain: Keychain = try await store.open { $0.usesKernelKeyring = true }
            defer { try? keychain.forgetUnlock() }
            try await keychain.add(.password("A"), named: "a", protection: .afterFirstUnlock)
            try await keychain.add(.password("B"), named: "b")
            #expect(try await store.peer("share get:a get:b").waitForExit().output.hasPrefix("A\nfailed (locked)"))
            #expect(
                try await store.peer("share:wrong get:a").waitForExit().output.hasPrefix("failed (wrong-passphrase)"))
            #expect(try await store.peer("open get:a").waitForExit().output.hasPrefix("failed (locked)"))
            let list: Data = try FileHandle(forReadingFrom: URL(filePath: "/proc/keys")).readToEnd() ?? Data()
            let line: Substring = try #require(
                String(decoding: list, as: UTF8.self).split(separator: "\n").first { $0.contains(keychain.cacheName) })
            #expect(line.contains("001b0000") && !line.contains(" perm "), "\(line)")

            try KernelKeyring.store(.random(count: 96), named: keychain.cacheName, timeout: .seconds(120))
            #expect(try await store.peer("share get:a").waitForExit().output.hasPrefix("failed (locked)"))
            try await keychain.unlock(passphrase: SecretBytes("sesame"))
            try keychain.forgetUnlock()
            #expect(try await store.peer("share get:a").waitForExit().output.hasPrefix("failed (locked)"))
        }

        @Test(.enabled(if: Program.named("strace").isUsable))
        func whereTheKernelRefusesTheProcessKeepsTheUnlock() async throws {
            let store = try Store()
            try await store.open().add(.password("A"), named: "a", protection: .afterFirstUnlock)
            let outcome: Program.Outcome = try await Program.at(Store.peer).run(
                [store.file.path, "share:sesame", "share", "get:a"], failing: "add_key,keyctl", with: "EPERM")
            #expect(outcome.output == "A\n" && outcome.errors.contains("INJECTED"), "\(outcome.errors)")
            #expect(try await store.peer("share get:a").waitForExit().output.hasPrefix("failed (locked)"))
        }

        @Test func aStoreThatWasMovedIsStillLocked() async throws {
            let store = try Store()
            _ = try await store.filled()
            let moved: URL = store.folder.url.appending(path: "moved.db")
            try FileManager.default.moveItem(at: store.file, to: moved)
            let keychain = try await Keychain(at: moved, configuration: store.configuration)
            #expect(try await keychain.names() == ["a", "b"])
            try keychain.forgetUnlock()
            try FileManager.default.moveItem(at: moved, to: store.file)
            await expect(.locked) { try await store.open(nil).names() }
        }
    }
#endif
