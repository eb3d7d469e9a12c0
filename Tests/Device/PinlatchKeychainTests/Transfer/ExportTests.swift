#if SQLite
    import Foundation
    import PinlatchKeychain
    import PinlatchDeviceOpenSSL
    import PinlatchTestSupport
    import Testing

    struct ExportTests {
        private let passphrase: SecretBytes = .init("backup")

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
            let store = try Store()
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

        @Test func anImportIsHeldToTheLimitsOfAnAddition() async throws {
            let store = try Store()
            defer { withExtendedLifetime(store) {} }
            let keychain: Keychain = try await store.open()
            let (full, over): (Data, Data) = (Data(count: 1 << 20), Data(count: 1 << 20 + 1))
            let cases: [([Data], KeychainError.Code)] = [
                ([item(), over], .badArgument), ([item(access: 1), try sealed(over)], .badArgument),
                ([item(created: .nan), Data()], .badArgument), ([item(modified: .infinity), Data()], .badArgument),
                ([item(created: -1e300), Data()], .badArgument), ([item(access: 1), Data([1])], .damaged),
                ([item(), Data(), item(), Data()], .damaged),
            ]
            for (fields, code) in cases {
                await expect(code) { try await keychain.importItems(from: export(fields), passphrase: passphrase) }
            }
            #expect(try await keychain.names().isEmpty)
            for fields in [[item(access: 1), try sealed(full)], [item(), full]] {
                try await keychain.importItems(from: export(fields), passphrase: passphrase, replacingExisting: true)
            }
            #expect(try await keychain.secret(named: "a").count == full.count)
        }

        private let header: Data = .init("PLKX\u{1}".utf8)

        private func number(_ value: UInt64) -> Data { withUnsafeBytes(of: value.bigEndian) { Data($0) } }

        private func join(_ fields: [Data]) -> Data {
            fields.reduce(into: Data()) { joined, field in
                joined.append(number(UInt64(field.count)).suffix(4))
                joined.append(field)
            }
        }

        private func item(created: Double = 0, modified: Double = 0, access: UInt64 = 0) -> Data {
            let texts: [Data] = ["a", "password", "when-unlocked"].map { Data($0.utf8) }
            let numbers: [UInt64] = [created.bitPattern, modified.bitPattern, access, 0]
            return join(texts + numbers.map(number))
        }

        private func sealed(_ plaintext: Data) throws -> Data {
            let (salt, nonce): (Data, Data) = (Data(count: 32), Data(count: 12))
            let key: WipedBytes = try KeyDerivation.scrypt(passphrase.wiped, salt: salt, cost: 10)
            let box: Data = try AEAD.aes256GCM.seal(
                WipedBytes(copying: plaintext), key: key, nonce: nonce, authenticating: header)
            return join([number(2), Data([10]) + salt, nonce + box])
        }

        /// An export as another program might write it.
        private func export(_ fields: [Data]) throws -> Data {
            let body: Data = header + join([try sealed(join(fields))])
            return try body + body.sha256()
        }
    }
#endif
