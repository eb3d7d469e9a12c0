#if SQLite
    import Foundation
    import PinlatchKeychain
    import PinlatchTestSupport
    import Testing

    struct ExportTests {
        private let passphrase: SecretBytes = SecretBytes("backup")

        @Test func anImportHasAllThatWasExportedOrNothing() async throws {
            let (source, target): (Store, Store) = try (Store(), Store())
            defer { withExtendedLifetime((source, target)) {} }
            let (from, to): (Keychain, Keychain) = try await (source.filled(), target.open("other"))
            try await from.update(named: "a", accessControl: .passphrase(SecretBytes("own")))
            let export: KeychainExport = try await from.exportItems(passphrase: passphrase)
            #expect(export.items.count == 2 && export.leftOut.isEmpty)
            try await to.add(.password("mine"), named: "b")
            await expect(.duplicate) { try await to.importItems(from: export.data, passphrase: passphrase) }
            #expect(try await to.names() == ["b"])
            try await to.importItems(from: export.data, passphrase: passphrase, replacingExisting: true)
            #expect(try await to.items() == export.items)
            await expect(.needsPassphrase) { try await to.text("a") }
            #expect(try await [to.text("a", own: "own"), to.text("b")] == ["A", "B"])
            from.lock()
            await expect(.locked) { try await from.exportItems(passphrase: passphrase) }
        }

        @Test func aBadExportGivesItsError() async throws {
            let store: Store = try Store()
            let keychain: Keychain = try await store.filled()
            let whole: Data = try await keychain.exportItems(passphrase: passphrase).data
            try await keychain.delete(matching: .all)
            await expect(.wrongPassphrase) { try await keychain.importItems(from: whole, passphrase: SecretBytes("x")) }
            for offset in whole.indices {
                await expect(.truncated) {
                    try await keychain.importItems(from: whole.prefix(offset), passphrase: passphrase)
                }
                // A length that grows looks the same as a cut.
                guard !(5..<9).contains(offset) else { continue }
                var changed: Data = whole
                changed[offset] ^= 2
                await expect(offset < 4 ? .unknownFormat : offset == 4 ? .newerFormat : .damaged) {
                    try await keychain.importItems(from: changed, passphrase: passphrase)
                }
            }
            #expect(try await keychain.names().isEmpty)
            #expect(try await keychain.importItems(from: whole, passphrase: passphrase).count == 2)
        }
    }
#endif
