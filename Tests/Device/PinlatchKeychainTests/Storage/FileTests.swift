#if SQLite
    import Foundation
    import PinlatchKeychain
    import PinlatchSQLite
    import PinlatchSupport
    import PinlatchTestSupport
    import Testing

    struct FileTests {
        @Test func noNameOrValueShowsInTheFileOrItsJournal() async throws {
            var store = try Store()
            store.configuration.accessGroup = "MARK group"
            let keychain: Keychain = try await store.open()
            try await keychain.add(.password("MARK value"), named: "MARK name", attributes: ["MARK key": "MARK text"])
            let mark = Data("MARK ".utf8)
            let old: Data = try #require(await store.sql("SELECT value FROM items").first?[0].blob)
            let journal: Data = try await journal(of: store) {
                try await keychain.update(named: "MARK name", value: .password("MARK new"))
            }
            #expect(try journal.range(of: mark) == nil && store.bytes.range(of: mark) == nil)
            #expect(try await keychain.exportItems(passphrase: SecretBytes("x")).data.range(of: mark) == nil)
            // The journal did hold the old row, and the file no longer does.
            #expect(try journal.range(of: old) != nil && store.bytes.range(of: old) == nil)

            // The control: the same search finds what is stored in the clear.
            try await store.sql("UPDATE items SET value = ?", [.blob(mark)])
            #expect(try store.bytes.range(of: mark) != nil)
            #expect(
                try await self.journal(of: store) { try await keychain.delete(matching: .all) }.range(of: mark) != nil)
        }

        @Test func theFileIsItsOwnersAlone() async throws {
            let store = try Store()
            _ = try await store.filled()
            #expect(stat.of(store.file.path)?.st_mode == S_IFREG | 0o600)
            #expect(
                try FileManager.default.contentsOfDirectory(atPath: store.folder.url.path).sorted() == [
                    "keychain.db", "keychain.db-turns",
                ])
            #expect(stat.of(store.file.path + "-turns")?.st_mode == S_IFREG | 0o600)
            await expect(.exposed) { try await store.open { $0.owner += 1 } }
            try store.put(store.bytes, mode: 0o640)
            await expect(.exposed) { try await store.open() }

            let theirs = try Store()
            if geteuid() == 0 {
                _ = try await theirs.open { $0.owner = 12345 }
                #expect(stat.of(theirs.file.path)?.st_uid == 12345)
            } else {
                await expect(.exposed) { try await theirs.open { $0.owner += 1 } }
            }
        }

        @Test func aRemovedFileIsNoticed() async throws {
            let store = try Store()
            let keychain: Keychain = try await store.filled()
            try FileManager.default.removeItem(at: store.file)
            await expect(.file) { try await keychain.add(.password("C"), named: "c") }
            // SQLite would play another file's journal into the new one.
            let journal: URL = try store.put(Data([1]), as: "keychain.db-journal")
            await expect(.file) { try await store.open() }
            try FileManager.default.removeItem(at: journal)
            #expect(try await store.open().names().isEmpty)
        }

        /// A reader holds up the write's commit until the journal has a second name, which outlasts it.
        private func journal(of store: Store, during write: @escaping @Sendable () async throws -> Void) async throws
            -> Data
        {
            let (live, kept): (String, URL) = (
                store.file.path + "-journal", store.folder.url.appending(path: "\(UUID())")
            )
            let writer: Task<Void, any Error> = try await store.database().read { _ in
                let writer = Task<Void, any Error> { try await write() }
                for _ in 0..<25_000 {
                    if link(live, kept.path) == 0 { break }
                    usleep(1000)
                }
                return writer
            }
            try await writer.value
            #expect(stat.of(kept.path)?.st_mode == S_IFREG | 0o600)
            return try Data(contentsOf: kept)
        }
    }
#endif
