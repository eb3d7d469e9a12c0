#if SQLite
    import Foundation
    import PinlatchKeychain
    import PinlatchDeviceOpenSSL
    import PinlatchSQLite
    import PinlatchSupport
    import PinlatchTestSupport
    import Testing

    struct DamageTests {
        private static func swapping(_ columns: String) -> String {
            "CREATE TABLE old AS SELECT rowid AS n, * FROM items; "
                + "UPDATE items SET (\(columns)) = (SELECT \(columns) FROM old WHERE n = 3 - items.rowid); DROP TABLE old"
        }

        private static let changes: [(String, KeychainError.Code)] = [
            (swapping("value"), .changedItem), (swapping("row_key"), .changedItem),
            (swapping("attributes"), .changedItem),
            (swapping("row_key, value"), .changedItem), (swapping("attributes, row_key, value"), .changedItem),
            ("UPDATE items SET value = substr(value, 1, 28)", .changedItem),
            ("UPDATE items SET value = 7", .changedItem),
            ("UPDATE items SET attributes = x''", .changedItem),
            ("UPDATE items SET access_group = x'00'", .changedItem),
            ("DELETE FROM items WHERE rowid = 1", .changedIndex), ("DELETE FROM lookup", .changedIndex),
            ("DELETE FROM tallies", .changedIndex), ("UPDATE tallies SET count = count + 1", .changedIndex),
            ("UPDATE lookup SET token = randomblob(16)", .changedIndex),
            ("DELETE FROM lookup; DELETE FROM tallies", .changedIndex),
            ("DELETE FROM lookup; DELETE FROM tallies; DELETE FROM items", .changedIndex),
            ("DELETE FROM access_groups", .damaged), ("UPDATE access_groups SET record = substr(record, 2)", .damaged),
            ("DROP TABLE tallies", .damaged),
            ("PRAGMA user_version = 3", .newerFormat), ("PRAGMA application_id = 1", .unknownFormat),
        ]

        @Test(arguments: changes)
        func aChangeGivesItsErrorAndIsLeftAsItIs(sql: String, code: KeychainError.Code) async throws {
            let store = try Store()
            #expect(try await store.filled().text("a") == "A")
            try await store.sql(sql)
            let before: Data = try store.bytes
            await expect(code) { try await store.open().text("a") }
            await expect(code) { try await store.open().update(named: "a", value: .password("new")) }
            await expect(code) { try await store.open().exportItems(passphrase: SecretBytes("x")) }
            #expect(try store.bytes == before)
        }

        @Test func swappedIndexEntriesNeverGiveAnotherItem() async throws {
            let store = try Store()
            let keychain: Keychain = try await store.filled()
            let query = KeychainQuery(attributes: ["account": "a"])
            #expect(try await keychain.names(query) == ["a"])
            try await store.sql(
                "UPDATE lookup SET item = (SELECT id FROM items WHERE id != item) "
                    + "WHERE token IN (SELECT token FROM tallies WHERE count = 1)")
            let before: Data = try store.bytes
            await expect(.changedIndex) { try await keychain.text("a") }
            await expect(.changedIndex) { try await keychain.names(query) }
            await expect(.changedIndex) { try await keychain.delete(matching: .all) }
            #expect(try store.bytes == before)
        }

        @Test func aCutOrForeignFileIsNeverMadeAnew() async throws {
            let store = try Store()
            let keychain: Keychain = try await store.filled()
            let whole: Data = try store.bytes
            let cuts: [(Data, KeychainError.Code)] = [0, 1, 50, 100, 4096, 5000, whole.count - 4096, whole.count - 1]
                .map { (whole.prefix($0), .truncated) }
            for (contents, code) in cuts + [(Data("my notes".utf8), .unknownFormat)] {
                try store.put(contents)
                await expect(code) { try await store.open() }
                await expect(code) { try await keychain.add(.password("C"), named: "c") }
                #expect(try store.bytes == contents)
            }
            try store.put(whole)
            #expect(try await store.open().text("a") == "A")
        }

        @Test func aChangedByteNeverGivesWrongData() async throws {
            let store = try Store()
            _ = try await store.filled()
            let whole: Data = try store.bytes
            var refusals: Int = 0
            for offset in stride(from: 0, to: whole.count, by: 11) where whole[offset] != 0 {
                var changed: Data = whole
                changed[offset] ^= 1
                try store.put(changed)
                do {
                    let keychain: Keychain = try await store.open { $0.createsIfMissing = false }
                    let seen: [String] = try await keychain.names() + [keychain.text("a"), keychain.text("b")]
                    #expect(seen == ["a", "b", "A", "B"], "\(offset)")
                } catch let error as KeychainError {
                    #expect(error.code != .notFound && error.code != .wrongPassphrase, "\(offset): \(error)")
                    refusals += 1
                }
                #expect(try store.bytes == changed, "\(offset)")
            }
            #expect(refusals > 50)
        }

        /// The record's last fields are the slot of the passphrase, an empty one, and the tag.
        @Test(arguments: [0, 9, 21, 255, nil] as [UInt8?])
        func aRecordWithAGoodChecksumIsStillDistrusted(cost: UInt8?) async throws {
            let store = try Store()
            _ = try await store.filled()
            var record: Data = try #require(await store.sql("SELECT record FROM access_groups").first?[0].blob)
                .dropLast(32)
            let place: Int = try #require(record.range(of: Data([0, 0, 0, 33, 10]))).upperBound - 1
            if let cost { record[place] = cost } else { record[record.count - 1] ^= 1 }
            try await store.sql("UPDATE access_groups SET record = ?", [.blob(record + record.sha256())])
            let error: KeychainError? = await #expect(throws: KeychainError.self) { try await store.open() }
            #expect(error?.code == .damaged && error?.reason.contains("scrypt") == (cost != nil))
        }

        @Test func anEarlierIndexDoesNotPassForAnEmptyGroup() async throws {
            let store = try Store()
            defer { withExtendedLifetime(store) {} }
            #expect(try await store.open().names().isEmpty)
            let zero: [SQLValue] = try #require(await store.sql("SELECT * FROM tallies").first)
            let keychain: Keychain = try await store.filled()
            try await store.sql("DELETE FROM lookup; DELETE FROM tallies")
            try await store.sql("INSERT INTO tallies VALUES (?, ?, ?)", zero)
            await expect(.changedIndex) { try await keychain.names() }
            await expect(.changedIndex) { try await keychain.delete(matching: .all) }
            await expect(.changedIndex) { try await keychain.exportItems(passphrase: SecretBytes("x")) }
        }

        private static let salvages: [(String, [String])] = [
            ("UPDATE items SET value = x'00' WHERE rowid = 1", ["b"]),
            ("UPDATE items SET row_key = 7 WHERE rowid = 1", ["b"]),
            ("UPDATE items SET attributes = x'' WHERE rowid = 1", ["b"]),
            ("UPDATE items SET id = 7 WHERE rowid = 1", ["b"]),
            ("DELETE FROM items WHERE rowid = 1", ["b"]), ("DELETE FROM lookup; DELETE FROM tallies", ["a", "b"]),
        ]

        @Test(arguments: salvages)
        func aSalvageKeepsWhatIsWholeAndCountsTheRest(sql: String, names: [String]) async throws {
            let (store, target, passphrase): (Store, Store, SecretBytes) = try (Store(), Store(), SecretBytes("x"))
            let keychain: Keychain = try await store.filled()
            try await store.sql(sql)
            let before: Data = try store.bytes
            await #expect(throws: KeychainError.self) { try await keychain.exportItems(passphrase: passphrase) }
            let export: KeychainExport = try await keychain.exportItems(passphrase: passphrase, salvaging: true)
            #expect(export.damagedCount == 2 - names.count)
            #expect(try await target.open().importItems(from: export.data, passphrase: passphrase).map(\.name) == names)
            #expect(try await target.open().text("b") == "B")
            keychain.lock()
            await expect(.locked) { try await keychain.exportItems(passphrase: passphrase, salvaging: true) }
            #expect(try store.bytes == before)
        }
    }
#endif
