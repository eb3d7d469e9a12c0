#if TPM
    import Foundation
    import PinlatchDeviceOpenSSL
    import PinlatchTPM
    import PinlatchTestSupport
    import Testing

    @testable import PinlatchDeviceKeys

    @Suite(.enabled(if: TPMStage.isUsable)) struct TPMKeyTests {
        @Test(arguments: [nil, "1234"])
        func aStoredKeySignsAgreesUnsealsAndReceives(pin: String?) async throws {
            let stage = try await TPMStage()
            let first: DeviceKey = try await stage.generate(pin: pin)
            let sealed: Data = try await first.seal(SecretBytes("token"))
            let key: DeviceKey = try await stage.load(first.pemRepresentation, pin: pin)
            #expect(key.publicKey == first.publicKey)
            try await TPMStage.expectSigns(key)
            #expect(try await key.unseal(sealed) == SecretBytes("token"))

            let peer: DeviceKey = try await .generate(in: .software)
            let expected: SecretBytes = try await peer.sharedSecret(with: key.publicKey)
            #expect(try await key.sharedSecret(with: peer.publicKey) == expected)
            let message: Data = try await HPKE.seal(Data([7]), to: HPKE.PublicKey(key.publicKey))
            #expect(try await HPKE.open(message, with: HPKE.PrivateKey(key)) == Data([7]))

            let area: PublicArea = try TPMKeyFile(pem: key.pemRepresentation.data).key.publicArea
            #expect(area.attributes.rawValue == (pin == nil ? 0x60472 : 0x60072))
            #expect(stage.tap.count(of: .createPrimary) == 1)
            #expect(try await stage.handles() == "")
        }

        @Test func digestsOfAnyLengthAreSignedAsOpenSSLReadsThem() async throws {
            let stage = try await TPMStage()
            let key: DeviceKey = try await stage.generate()
            try stage.folder.write("public.pem", key.publicKey.pemRepresentation)
            for count in [20, 32, 48, 64] {
                let digest: Data = try SecretBytes.random(count: count).data
                try await stage.folder.write("signature", key.perform { try $0.signature(ofDigest: digest) })
                let outcome: Program.Outcome = try await Program.openssl.run(
                    ["pkeyutl", "-verify", "-pubin", "-inkey", "public.pem", "-sigfile", "signature"], input: digest,
                    in: stage.folder.url)
                #expect(outcome.status == 0, "\(count) bytes: \(outcome.output)")
            }
        }

        @Test func aSignaturesNumbersAreMinimalAndPositive() {
            let cases: [([UInt8], [UInt8])] = [
                ([0, 0, 1], [2, 1, 1]), ([0, 0x80], [2, 2, 0, 0x80]), ([0], [2, 1, 0]),
            ]
            for (number, der) in cases { #expect(TPMEncoding.integer(Data(number)) == Data(der)) }
        }

        @Test func aSecretKeepsItsLeadingZero() async throws {
            let stage = try await TPMStage()
            let key: DeviceKey = try await stage.generate()
            // One peer in 256 gives such a secret.
            for _ in 1...10_000 {
                let peer: AsymmetricKey = try .generate(.ellipticCurve("P-256"))
                let expected: Data = try peer.sharedSecret(with: key.publicKey.key).data
                guard expected.first == 0 else { continue }
                #expect(try await key.sharedSecret(with: DevicePublicKey(peer)).data == expected)
                return
            }
            Issue.record("no secret began with a zero")
        }

        @Test func aKeyIsOfNoUseInAnotherTPMOrAfterAClear() async throws {
            let (home, away): (TPMStage, TPMStage) = (try await TPMStage(), try await TPMStage())
            let key: DeviceKey = try await home.generate(pin: "1234")
            let whole = String(decoding: key.pemRepresentation.data, as: UTF8.self)
            let bare: String = whole.components(separatedBy: "Pinlatch-Key")[0]
            for pem in [whole, bare] {
                await TPMStage.expectRefusal(.otherTPM) { try await away.load(Data(pem.utf8), pin: "1234") }
                try await TPMStage.expectSigns(home.load(Data(pem.utf8), pin: "1234"))
            }
            #expect(away.tap.count(of: .startSession) == 0)
            #expect(try await away.handles() == "")
            try await home.tool("clear", "-c p")
            await TPMStage.expectRefusal(.otherTPM) { try await key.signature(for: Data()) }
        }

        @Test func aMissingTPMIsAnErrorAndARestartedOneWorksAgain() async throws {
            let tpm = try await SoftwareTPM()
            let device = TPMDevice(tcti: tpm.tcti)
            let key: DeviceKey = try await .generate(in: .tpm(device), pin: SecretBytes("1234"))
            try await tpm.stop()
            await TPMStage.expectRefusal(.noTPM, saying: tpm.tcti) { try await key.signature(for: Data()) }
            await TPMStage.expectRefusal(.noTPM) { try await DeviceKey.generate(in: .tpm(device)) }
            await TPMStage.expectRefusal(.noTPM) { try await device.status() }
            let absent = TPMDevice(tcti: "device:\(tpm.socket.path).absent")
            await TPMStage.expectRefusal(.noTPM, saying: "group tss") { try await DeviceKey.generate(in: .tpm(absent)) }
            try await tpm.restart()
            try await TPMStage.expectSigns(key)
            withExtendedLifetime(tpm) {}
        }

        /// A channel opens nothing until its first transaction.
        @Test func aTCTIWithoutANameIsNotLeftToTheLoader() {
            for text in ["", ":path=x", "\0swtpm", "swtpm\0:path=x"] { #expect(TPMChannel.named(text) == nil) }
            #expect(TPMChannel.named("swtpm:path=x") != nil)
        }

        @Test func theLibraryIsToldWhatToLogBeforeItIsUsed() {
            #expect(ProcessInfo.processInfo.environment["TSS2_LOG"] != nil)
        }

        @Test func anOwnerPasswordIsNotTakenForAWrongPIN() async throws {
            let stage = try await TPMStage()
            try await stage.tool("changeauth", "-c owner sesame")
            await TPMStage.expectRefusal(.tpm, saying: "owner password") { try await stage.generate() }
            try await stage.tool("changeauth", "-c owner -p sesame")
            try await TPMStage.expectSigns(stage.generate())
        }

        @Test func theStatusFollowsTheTPM() async throws {
            let stage = try await TPMStage()
            // A template's index, next to a certificate's.
            try await stage.tool("nvdefine", "0x01c00004 -C o -s 8")
            let new: TPMStatus = try await stage.device.status()
            #expect(new.manufacturer == "IBM" && new.maximumTries == 3)
            #expect(!new.hasLockoutPassword && !new.hasEndorsementCertificate)
            try await stage.tool("nvdefine", "0x01c00016 -C o -s 8")
            try await stage.tool("dictionarylockout", "-s -n 7 -t 90 -l 50")
            try await stage.tool("changeauth", "-c lockout sesame")
            let later: TPMStatus = try await stage.device.status()
            #expect(later.hasLockoutPassword && later.hasEndorsementCertificate)
            #expect(later.maximumTries == 7 && later.recoveryInterval == .seconds(90))
        }
    }
#endif
