#if SQLite
    import Foundation
    import PinlatchDeviceOpenSSL
    import PinlatchSQLite
    import PinlatchSupport
    import PinlatchTestSupport
    import Testing

    @testable import PinlatchKeychain

    /// What a program can do that has the key file or the cache, and not the passphrase.
    struct WeakerKeyTests {
        var store: Store

        init() throws {
            store = try Store()
            store.configuration.keyFile = try store.keyFile()
        }

        @Test func deletingOrReplacingNeedsTheItemsOwnTier() async throws {
            let owner = try await store.filled()
            try await owner.add(.password("C"), named: "c", protection: .afterFirstUnlock)
            let cached = try await store.open(nil)
            await expect(.locked) { try await cached.delete(named: "a") }
            await expect(.locked) { try await cached.delete(matching: .all) }
            await expect(.duplicate) { try await cached.add(.password("x"), named: "a", protection: .always) }
            let other = try Store()
            let source = try await other.open { $0.keyFile = store.configuration.keyFile }
            try await source.add(.password("x"), named: "a", protection: .always)
            let export = try await source.exportItems(passphrase: SecretBytes("x")).data
            await expect(.locked) {
                try await cached.importItems(from: export, passphrase: SecretBytes("x"), replacingExisting: true)
            }
            try owner.forgetUnlock()
            await expect(.locked) { try await store.open(nil).delete(named: "c") }
            try await cached.delete(named: "c")
            #expect(try await store.open().names() == ["a", "b"])
        }

        @Test(arguments: [
            "", "DELETE FROM rosters", "DELETE FROM rosters WHERE length(token) > 0",
            "DROP TABLE rosters; PRAGMA user_version = 1",
        ])
        func aPlantedItemIsDetected(cover: String) async throws {
            let owner = try await store.filled()
            try await forge { table, key in
                let row = try #require(try table.row(named: "a"))
                try table.remove(row)
                var item = row.item
                item.sealedClass = .always
                _ = try table.insert(Entry(item: item, payload: SecretBytes("planted").wiped), classKey: key)
            }
            #expect(try await store.open(nil).text("a") == "planted")
            if !cover.isEmpty { try await store.sql(cover) }
            let code: KeychainError.Code = cover.isEmpty ? .wrongProtection : .changedIndex
            owner.lock()
            for reader in [owner, try await store.open()] {
                await expect(code) { try await reader.text("a") }
                await expect(code) { try await reader.items(matching: KeychainQuery(attributes: ["account": "a"])) }
                await expect(code) { try await reader.update(named: "a", value: .password("secret")) }
            }
            let reader = try await store.open()
            let salvage = try await reader.exportItems(passphrase: SecretBytes("x"), salvaging: true)
            guard cover.isEmpty else {
                #expect(salvage.unverified.map(\.name).contains("a"))
                return
            }
            #expect(salvage.items.map(\.name) == ["b"] && salvage.damagedCount == 1 && salvage.unverified.isEmpty)
            try await reader.delete(named: "a")
            try await reader.add(.password("new"), named: "a", protection: .always)
            #expect(try await reader.names() == ["a", "b"])
        }

        @Test func aRemovedItemIsNotMerelyMissing() async throws {
            let owner = try await store.filled()
            try await forge { table, _ in try table.remove(#require(try table.row(named: "a"))) }
            await expect(.changedIndex) { try await owner.text("a") }
            await expect(.changedIndex) { try await owner.exportItems(passphrase: SecretBytes("x")) }
            #expect(try await owner.text("b") == "B")
            try await owner.delete(named: "a")
            await expect(.notFound) { try await owner.text("a") }
        }

        /// `b`'s sealed value is kept, under the name `a`.
        @Test func aRenamedItemIsDetected() async throws {
            let owner = try await store.filled()
            let keys = try await store.open(nil).keeper.access().metadata
            let group = owner.keeper.record.id
            try await store.database().write { transaction in
                let table = try ItemTable(transaction, group: group, keys: keys)
                let (a, b) = (try #require(try table.row(named: "a")), try #require(try table.row(named: "b")))
                try table.remove(a)
                let index = try KeyedIndex(transaction: transaction, key: keys.index)
                for token in try index.tokens(for: b.item.terms) { try index.remove(b.id, under: token) }
                for token in try index.tokens(for: a.item.terms) { try index.add(b.id, under: token) }
                let renamed = try keys.attributes.encrypt(
                    a.item.encoded, context: ItemRow.context(of: "attributes", group: group, id: b.id))
                try transaction.change("UPDATE items SET attributes = ?", [.blob(renamed)])
            }
            await expect(.wrongProtection) { try await owner.text("a") }
        }

        @Test func aGroupOfFormatOneIsGuardedFromItsFirstUnlock() async throws {
            var old = try Store()
            try old.put(Data(contentsOf: Locations.package.appending(path: "Tests/Fixtures/Format1/keychain.db")))
            old.configuration.keyFile = try old.put(Data(0..<32), as: "key")
            let early = try await old.open(nil)
            let records = try await old.sql("SELECT record, id FROM access_groups")
            try await old.sql(
                "INSERT INTO items VALUES (x'00', ?, x'00', x'00', x'00')", [.blob(early.keeper.record.id)])
            try await withThrowingDiscardingTaskGroup { [old] group in
                for _ in 0..<4 { group.addTask { _ = try await old.open("format 1") } }
            }
            try await old.sql("DELETE FROM items WHERE id = x'00'")
            // It still has the record of format 1, and now finds the cache.
            try await early.add(.password("late"), named: "late", protection: .afterFirstUnlock)
            #expect(try await old.open("format 1").names().count == 7)

            // Putting the old record back doesn't have the rosters made anew.
            try await forge(in: old) { table, _ in try table.remove(#require(try table.row(named: "guarded"))) }
            for record in records { try await old.sql("UPDATE access_groups SET record = ? WHERE id = ?", record) }
            await expect(.changedIndex) { try await old.open("format 1").text("guarded") }
            try await old.sql("DELETE FROM rosters")
            await expect(.changedIndex) { try await old.open(nil).text("late") }
            await expect(.changedIndex) { try await old.open("format 1").text("password") }
        }

        @Test func aSalvageKeepsTheTrueItemBesideANewerPlantedOne() async throws {
            let owner = try await store.filled()
            try await forge { table, key in
                var item = try #require(try table.row(named: "a")).item
                (item.sealedClass, item.modified) = (.always, Date() + 60)
                _ = try table.insert(Entry(item: item, payload: SecretBytes("planted").wiped), classKey: key)
            }
            let salvage = try await owner.exportItems(passphrase: SecretBytes("x"), salvaging: true)
            #expect(salvage.items.map(\.protection) == [.whenUnlocked, .whenUnlocked] && salvage.damagedCount == 1)
        }

        /// Writes the file as a program with the key file can, past the library's rules.
        private func forge(
            in other: Store? = nil, _ body: @escaping @Sendable (ItemTable, _ classKey: WipedBytes) throws -> Void
        ) async throws {
            let store = other ?? store
            let keeper = try await store.open(nil).keeper
            let (keys, key) = (try await keeper.access().metadata, try await keeper.key(of: .always))
            try await store.database().write { try body(ItemTable($0, group: keeper.record.id, keys: keys), key) }
        }
    }
#endif
