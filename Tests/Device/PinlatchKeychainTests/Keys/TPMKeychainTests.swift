#if SQLite && TPM
    import Foundation
    import PinlatchKeychain
    import PinlatchTestSupport
    import Testing

    @Suite(.enabled(if: SoftwareTPM.isUsable))
    struct TPMKeychainTests {
        @Test func deviceOnlyItemsOpenWithThisTPMAlone() async throws {
            let (tpm, other): (SoftwareTPM, SoftwareTPM) = try await (SoftwareTPM(), SoftwareTPM())
            defer { withExtendedLifetime((tpm, other)) {} }
            var store = try Store(tpm: TPMDevice(tcti: tpm.tcti))
            let keychain: Keychain = try await store.open { $0.tpmOpensAlways = true }
            let classes: [KeychainProtection] = KeychainProtection.all.filter { $0 != .whenPasscodeSet }
            try await keychain.add(classes.map { .init(.password("\($0)"), named: "\($0)", protection: $0) })
            await expect(.unenforceable) { try await keychain.update(named: "always", protection: .whenPasscodeSet) }
            await expect(.unenforceable) { try await store.open { $0.passphraseIsTPMPIN = true } }

            let export: KeychainExport = try await keychain.exportItems(passphrase: SecretBytes("x"))
            #expect(Set(export.leftOut.map(\.protection)) == Set(classes.filter(\.isDeviceOnly)))
            let target = try Store(tpm: TPMDevice(tcti: other.tcti))
            try await target.open { $0.tpmOpensAlways = true }.importItems(
                from: export.data, passphrase: SecretBytes("x"))
            #expect(try await target.open().names() == ["after-first-unlock", "always", "when-unlocked"])

            let home: Keychain = try await store.open()
            for name in classes.map(\.description) { #expect(try await home.text(name) == name) }
            try keychain.forgetUnlock()
            let unattended: Keychain = try await store.open(nil)
            for name in classes.map(\.description) {
                guard !name.hasPrefix("always") else {
                    #expect(try await unattended.text(name) == name)
                    continue
                }
                await expect(.locked) { try await unattended.text(name) }
            }

            let before: Data = try store.bytes
            store.configuration.tpm = TPMDevice(tcti: other.tcti)
            await expect(.otherTPM) { try await store.open(nil) }
            let (moved, bare): (Keychain, Keychain) = try await (store.open(), store.open { $0.tpm = nil })
            for protection in classes where protection.isDeviceOnly {
                await expect(.otherTPM) { try await moved.text("\(protection)") }
                await expect(.noTPM) { try await bare.text("\(protection)") }
            }
            #expect(try await moved.text("when-unlocked") == "when-unlocked")
            #expect(try store.bytes == before)
        }

        @Test func wrongPINsEndInALockout() async throws {
            let tpm = try await SoftwareTPM()
            defer { withExtendedLifetime(tpm) {} }
            var store = try Store(tpm: TPMDevice(tcti: tpm.tcti))
            store.configuration.passphraseIsTPMPIN = true
            await expect(.unenforceable) { try await store.open(nil) }
            let keychain: Keychain = try await store.open("1111") { $0.tpmOpensAlways = true }
            try await keychain.add([
                .init(.password("A"), named: "a", protection: .whenPasscodeSet),
                .init(.password("B"), named: "b", protection: .always),
                .init(.password("C"), named: "c", accessControl: .pin(SecretBytes("9999"))),
            ])
            try await keychain.changePassphrase(from: SecretBytes("1111"), to: SecretBytes("2222"))
            #expect(try await store.open("2222").text("a") == "A")
            #expect(try await keychain.text("c", own: "9999") == "C")
            #expect(try await keychain.exportItems(passphrase: SecretBytes("x")).leftOut.map(\.name) == ["a", "c"])
            try await keychain.add(
                .deviceKey(.generate(in: .tpm(TPMDevice(tcti: tpm.tcti)))), named: "d", protection: .always)
            #expect(
                try await keychain.items().map(\.protection) == [
                    .whenPasscodeSet, .always, .whenUnlockedThisDeviceOnly, .alwaysThisDeviceOnly,
                ])
            for required in [KeychainProtection.always, .alwaysThisDeviceOnly] {
                _ = try await keychain.deviceKey(named: "d", requiring: required)
            }

            let before: Data = try store.bytes
            await expect(.wrongPIN) { try await store.open("1111") }
            for _ in 0..<2 { await expect(.wrongPIN) { try await keychain.text("c", own: "0000") } }
            await expect(.lockedOut) { try await store.open("2222") }
            await expect(.lockedOut) { try await keychain.text("c", own: "9999") }
            try keychain.forgetUnlock()
            await expect(.locked) { try await keychain.text("a") }
            #expect(try await store.open(nil).text("b") == "B")
            #expect(try store.bytes == before)
        }

        @Test(arguments: [false, true])
        func besideAPassphraseTheTPMAloneOpensNothing(isPIN: Bool) async throws {
            let tpm = try await SoftwareTPM()
            let store = try Store(tpm: TPMDevice(tcti: tpm.tcti))
            defer { withExtendedLifetime((tpm, store)) {} }
            let keychain: Keychain = try await store.open { $0.passphraseIsTPMPIN = isPIN }
            try await keychain.add(.password("A"), named: "a", protection: .whenUnlockedThisDeviceOnly)
            await expect(.unenforceable) { try await keychain.add(.password(""), named: "b", protection: .always) }
            try keychain.forgetUnlock()
            await expect(.locked) { try await store.open(nil).names() }
            await expect(.locked) { try await store.open(nil).delete(named: "a") }
            await expect(.unenforceable) { try await store.open(nil) { $0.tpmOpensAlways = true } }
            #expect(try await store.open().text("a") == "A")
        }
    }
#endif
