#if TPM
    import Foundation
    import PinlatchKeys
    import PinlatchTPM
    import PinlatchTestSupport
    import Testing

    @Suite(.enabled(if: TPMStage.isUsable)) struct ProvisionedTPMTests {
        static let standard =
            "-G ecc256:null:aes128cfb -a fixedtpm|fixedparent|sensitivedataorigin|userwithauth|noda|restricted|decrypt"
        let stage: TPMStage

        init() async throws { stage = try await TPMStage() }

        @Test(arguments: [standard, standard.replacing("ecc256", with: "rsa2048"), "-G rsa"])
        func keysNeedNoOwnerPasswordUnderAStorageKey(template: String) async throws {
            try await storeKey(template)
            try await stage.tool("changeauth", "-c owner sesame")
            let key = try await stage.generate(pin: "1234")
            try await stage.tpm.restart()
            try await TPMStage.expectSigns(stage.load(key.pemRepresentation, pin: "1234"))
            #expect(try await stage.handles() == "")
            try stage.folder.write("key.pem", key.pemRepresentation.data)
            try stage.folder.write("message", "hello")
            let signature = try await stage.provider(
                "pkeyutl", "-sign -rawin -digest sha256 -in message -inkey key.pem -passin pass:1234")
            #expect(key.publicKey.isValidSignature(signature, for: Data("hello".utf8)))
            try await stage.tool("evictcontrol", "-P sesame -c 0x81000001")
            await TPMStage.expectRefusal(.otherTPM, saying: "0x81000001 is gone") {
                try await key.signature(for: Data())
            }
        }

        @Test func anEarlierKeyNeedsThePasswordOrTheStandardStorageKey() async throws {
            let pem = try await stage.generate().pemRepresentation
            try await stage.tool("changeauth", "-c owner open-sesame")
            func load(_ password: String?) async throws -> DeviceKey {
                try await stage.tpm.restart()
                let device = TPMDevice(tcti: stage.device.tcti, ownerPassword: password.map { SecretBytes($0) })
                return try await DeviceKey(pemRepresentation: pem, in: .tpm(device))
            }
            await TPMStage.expectRefusal(.tpm, saying: "has an owner password") { try await load(nil) }
            await TPMStage.expectRefusal(.tpm, saying: "not the TPM's owner password") { try await load("wrong") }
            let before = stage.tap.exchanges.count
            try await TPMStage.expectSigns(load("open-sesame"))
            #expect(!stage.tap.exchanges[before...].contains { $0.request.range(of: Data("open-sesame".utf8)) != nil })
            try await storeKey("-P open-sesame " + Self.standard, password: "-P open-sesame ")
            try await TPMStage.expectSigns(load(nil))
        }

        /// One is no parent, one has a password, and one would be subject to the lockout.
        @Test(arguments: [
            "-G ecc -a fixedtpm|fixedparent|sensitivedataorigin|userwithauth|noda|sign", standard + " -p own", "-G rsa",
        ])
        func aStoredKeyThatDoesNotFitIsPassedOver(template: String) async throws {
            try await storeKey(template)
            let device = TPMDevice(tcti: stage.device.tcti, ownerPassword: SecretBytes("not needed"))
            let key = try await DeviceKey.generate(in: .tpm(device))
            #expect(try TPMKeyFile(pem: key.pemRepresentation.data).parentHandle == nil)
            #expect(try await device.status().failedTries == 0)
        }

        @Test func anImpostorOfTheStorageKeyGetsNoSession() async throws {
            try await storeKey(Self.standard.replacing("ecc256", with: "rsa2048"))
            let key = try await stage.generate(pin: "1234")
            let sessions = stage.tap.count(of: .startSession)
            stage.tap.onNext(.readPublic) { $0[100] ^= 1 }
            await TPMStage.expectRefusal(.otherTPM) { try await key.signature(for: Data()) }
            #expect(stage.tap.count(of: .startSession) == sessions)
            try await TPMStage.expectSigns(key)
        }

        @Test func aForgedReplyDoesNotPutAPasswordOnTheBus() async throws {
            try await stage.tool("changeauth", "-c owner open-sesame")
            let before = stage.tap.exchanges.count
            let device = TPMDevice(tcti: stage.device.tcti, ownerPassword: SecretBytes("open-sesame"))
            await TPMStage.expectRefusal(.tpm, saying: "owner password") {
                let _: Void = try await device.run { [tap = stage.tap] () -> Void in
                    try device.transaction { tpm -> Void in
                        let template = try PublicArea.p256([.confined, .userWithAuth, .sign])
                        _ = try tpm.primary(template, in: .owner)
                        // The last byte has the flag that says there is a password.
                        tap.onNext(.capability) { $0[$0.count - 1] = 0 }
                        _ = try tpm.primary(template, in: .owner)
                    }
                }
                return ()
            }
            #expect(!stage.tap.exchanges[before...].contains { $0.request.range(of: Data("open-sesame".utf8)) != nil })
        }

        @Test func formatTwoIsRead() throws {
            let pem = try Data(contentsOf: Locations.package.appending(path: "Tests/Fixtures/Format2/tpm.key"))
            let file = try TPMKeyFile(pem: pem)
            #expect(try file.parentHandle == 0x8100_0001 && file.pem() == pem)
        }

        @Test func aSilentTPMCostsEachCallItsTimeLimit() async throws {
            let pem = try await stage.generate(pin: "1234").pemRepresentation
            let device = TPMDevice(tcti: stage.device.tcti, timeLimit: .seconds(3))
            let key = try await DeviceKey(pemRepresentation: pem, in: .tpm(device), pin: SecretBytes("1234"))
            stage.tpm.signal(SIGSTOP)
            let start = ContinuousClock.now
            await withDiscardingTaskGroup { group in
                for _ in 0..<50 {
                    group.addTask {
                        await TPMStage.expectRefusal(.noTPM, saying: "in time") { try await key.signature(for: Data()) }
                    }
                }
            }
            #expect(start.duration(to: .now) < .seconds(60))
            await TPMStage.expectRefusal(.noTPM, saying: "in time") {
                try await DeviceKey(pemRepresentation: pem, in: .tpm(device), pin: SecretBytes("wrong"))
            }
            try await Task.sleep(for: .seconds(3))
            stage.tpm.signal(SIGCONT)
            // The wrong PIN, whose caller had given up, never reached the TPM.
            #expect(try await stage.device.status().failedTries == 0)
            try await TPMStage.expectSigns(key)
        }

        private func storeKey(_ template: String, password: String = "") async throws {
            try await stage.tool("createprimary", "-C o \(template) -c srk.ctx")
            try await stage.tool("evictcontrol", "\(password)-c srk.ctx 0x81000001")
            try await stage.tool("flushcontext", "-t")
        }
    }
#endif
