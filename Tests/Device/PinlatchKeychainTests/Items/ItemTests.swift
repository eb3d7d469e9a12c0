#if SQLite
    import Foundation
    import PinlatchKeychain
    import PinlatchTestSupport
    import Testing

    struct ItemTests {
        @Test func itemsAreFoundByAllThatTheQueryGives() async throws {
            let store = try Store()
            try await store.open().add([
                KeychainAddition(.password("1"), named: "a", attributes: ["service": "api", "account": "ann"]),
                KeychainAddition(.password("2"), named: "b", attributes: ["service": "api", "account": "bob"]),
                KeychainAddition(.key(SecretBytes("3")), named: "c", attributes: ["service": "db", "account": "ann"]),
            ])
            let keychain: Keychain = try await store.open()
            let cases: [(KeychainQuery, [String])] = [
                (.all, ["a", "b", "c"]), (KeychainQuery(name: "b"), ["b"]), (KeychainQuery(kind: .key), ["c"]),
                (KeychainQuery(attributes: ["service": "api"]), ["a", "b"]),
                (KeychainQuery(attributes: ["service": "api", "account": "ann"]), ["a"]),
                (KeychainQuery(attributes: ["service": "db", "account": "bob"]), []),
                (KeychainQuery(attributes: ["servicea": "pi"]), []), (KeychainQuery(name: "a", kind: .key), []),
            ]
            for (query, names) in cases { #expect(try await keychain.names(query) == names) }
            #expect(try await keychain.delete(matching: KeychainQuery(attributes: ["account": "ann"])) == 2)
            #expect(try await keychain.text("b") == "2")
            try await keychain.delete(named: "b")
            await expect(.notFound) { try await keychain.text("b") }
            await expect(.notFound) { try await keychain.delete(named: "b") }
            #expect(try await store.sql("SELECT 1 FROM items; SELECT 1 FROM lookup").isEmpty)
            #expect(try await store.sql("SELECT count FROM tallies").map { $0[0].integer } == [0])
        }

        @Test func anUpdateChangesOnlyWhatIsGiven() async throws {
            let store = try Store()
            let keychain: Keychain = try await store.filled()
            let before: KeychainItem = try #require(await keychain.items().first)
            try await keychain.update(named: "a", value: .password("new"))
            #expect(try await keychain.names(KeychainQuery(attributes: ["account": "a"])) == ["a"])
            try await keychain.update(named: "a", attributes: ["x": "y"], protection: .afterFirstUnlock)
            keychain.lock()
            let after: KeychainItem = try #require(await keychain.items(matching: .init(attributes: ["x": "y"])).first)
            #expect(after.created == before.created && after.modified > before.modified)
            #expect(try await keychain.names(KeychainQuery(attributes: ["account": "a"])).isEmpty)
            #expect(try await keychain.text("a") == "new")
            await expect(.wrongKind) { try await keychain.update(named: "a", value: .key(SecretBytes("k"))) }
            await expect(.wrongKind) { try await keychain.certificate(named: "a") }
            await expect(.locked) { try await keychain.update(named: "b", protection: .afterFirstUnlock) }
        }

        @Test func aBatchWithOneBadItemAddsNothing() async throws {
            let store = try Store()
            let keychain: Keychain = try await store.filled()
            let largest: SecretBytes = try .random(count: 1 << 20)
            let many: [String: String] = Dictionary(uniqueKeysWithValues: (0...64).map { ("\($0)", "") })
            let cases: [(KeychainAddition, KeychainError.Code)] = [
                (.init(.password(""), named: "a"), .duplicate), (.init(.password(""), named: "good"), .duplicate),
                (.init(.password(""), named: ""), .badArgument),
                (.init(.password(""), named: String(repeating: "n", count: 1025)), .badArgument),
                (.init(.key(SecretBytes(largest.data + [0])), named: "x"), .badArgument),
                (.init(.password(""), named: "x", attributes: many), .badArgument),
                (.init(.password(""), named: "x", accessControl: .passphrase(SecretBytes(""))), .badArgument),
                (.init(.password(""), named: "x", accessControl: .pin(SecretBytes("1"))), .unenforceable),
            ]
            let good = KeychainAddition(.key(largest), named: "good")
            for (bad, code) in cases { await expect(code) { try await keychain.add([good, bad]) } }
            #expect(try await keychain.names() == ["a", "b"])
            try await keychain.add([good, KeychainAddition(.password(""), named: "\0é\n")])
            #expect(try await keychain.secret(named: "good") == largest)
            #expect(try await keychain.text("\0é\n") == "")
        }

        @Test func anItemsOwnPassphraseGuardsReadsAndChanges() async throws {
            let store = try Store()
            let keychain: Keychain = try await store.filled()
            let own = SecretBytes("own")
            try await keychain.update(named: "a", accessControl: .passphrase(own))
            await expect(.needsPassphrase) { try await keychain.update(named: "a", accessControl: .unrestricted) }
            try await keychain.update(named: "a", value: .password("new"), itemPassphrase: own)
            await expect(.needsPassphrase) { try await keychain.text("a") }
            await expect(.wrongPassphrase) { try await keychain.text("a", own: "sesame") }
            await expect(.wrongPassphrase) { try await keychain.text("b", own: "own") }
            #expect(try await keychain.text("a", own: "own") == "new")
            try await keychain.update(named: "a", accessControl: .unrestricted, itemPassphrase: own)
            #expect(try await keychain.text("a") == "new")
        }

        @Test func tasksShareOneKeychain() async throws {
            let store = try Store()
            let keychain: Keychain = try await store.filled()
            try await withThrowingDiscardingTaskGroup { group in
                group.addTask { try await keychain.update(named: "a", value: .password("new")) }
                for index in 0..<10 {
                    group.addTask { try await keychain.update(named: "a", attributes: ["n": "\(index)"]) }
                }
            }
            #expect(try await keychain.text("a") == "new")
            #expect(try await keychain.names() == ["a", "b"])
        }
    }
#endif
