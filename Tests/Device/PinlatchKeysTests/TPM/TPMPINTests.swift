#if TPM
    import Foundation
    import PinlatchKeys
    import PinlatchTestSupport
    import Testing

    @Suite(.enabled(if: TPMStage.isUsable)) struct TPMPINTests {
        @Test func eachWrongPINCountsOnceUntilTheTPMLocks() async throws {
            let stage = try await TPMStage()
            let (key, open): (DeviceKey, DeviceKey) = (
                try await stage.generate(pin: "1234"), try await stage.generate()
            )
            let pem: SecretBytes = key.pemRepresentation
            await TPMStage.expectRefusal(.needsPIN) { try await stage.load(pem) }
            await TPMStage.expectRefusal(.wrongPIN, saying: "no PIN") {
                try await stage.load(open.pemRepresentation, pin: "1234")
            }
            for tries in 0..<3 {
                let status: TPMStatus = try await stage.device.status()
                #expect(status.failedTries == tries && !status.isLockedOut)
                await TPMStage.expectRefusal(.wrongPIN) { try await stage.load(pem, pin: "4321") }
            }
            #expect(try await stage.device.status().isLockedOut)
            await TPMStage.expectRefusal(.lockedOut) { try await stage.load(pem, pin: "1234") }
            await TPMStage.expectRefusal(.lockedOut) { try await key.signature(for: Data()) }
            try await TPMStage.expectSigns(stage.load(open.pemRepresentation))
            #expect(try await stage.handles() == "")
            try await stage.tool("dictionarylockout", "--clear-lockout")
            try await TPMStage.expectSigns(stage.load(pem, pin: "1234"))
        }

        /// A TPM drops zeros from the end of a PIN, and takes only 32 bytes.
        @Test func everyByteOfAPINMatters() async throws {
            let stage = try await TPMStage()
            try await stage.tool("dictionarylockout", "-s -n 20 -t 1000 -l 1000")
            let long = String(repeating: "a", count: 1022)
            let pairs: [(String, String)] = [
                ("1", "1\0"), ("\0", "\0\0"), (String(long.prefix(33)), String(long.prefix(32))),
                (long + "b", long + "c"),
            ]
            for (right, wrong) in pairs {
                let pem: SecretBytes = try await stage.generate(pin: right).pemRepresentation
                await TPMStage.expectRefusal(.wrongPIN) { try await stage.load(pem, pin: wrong) }
                try await TPMStage.expectSigns(stage.load(pem, pin: right))
            }
        }

        @Test(arguments: [nil, "a PIN to look for"])
        func neitherThePINNorASecretCrossesTheBus(pin: String?) async throws {
            let stage = try await TPMStage()
            let key: DeviceKey = try await stage.load(stage.generate(pin: pin).pemRepresentation, pin: pin)
            let peer: DevicePublicKey = try await DeviceKey.generate(in: .software).publicKey
            try await TPMStage.expectSigns(key)
            let secret: Data = try await key.sharedSecret(with: peer).data
            let hidden: [Data] = [secret] + (pin.map { [Data($0.utf8)] } ?? [])
            #expect(!hidden.contains(where: stage.tap.saw))
            // The first handle is the key that salts the session: a loaded one, not TPM_RH_NULL.
            let salts: [UInt8] = stage.tap.exchanges.filter { $0.command == .startSession }.map { $0.request[10] }
            #expect(Set(salts) == [0x80])

            // The control: OpenSSL's provider does the same with no session.
            try stage.folder.write("key.pem", key.pemRepresentation.data)
            try stage.folder.write("peer.pem", peer.pemRepresentation)
            try stage.folder.write("pin", pin ?? "none")
            let derived: Data = try await stage.provider(
                "pkeyutl", "-derive -inkey key.pem -passin file:pin -peerkey peer.pem")
            #expect(derived == secret)
            #expect(hidden.allSatisfy(stage.tap.saw))
        }

        /// The parent's name vouches for the key that salts a session only if it is checked against that key.
        @Test func aPrimaryThatIsNotTheOneItsNameSaysSaltsNoSession() async throws {
            let stage = try await TPMStage()
            // A byte of the point's x coordinate.
            stage.tap.onNext(.createPrimary) { $0[50] ^= 1 }
            await TPMStage.expectRefusal(.tpm, saying: "primary key") { try await stage.generate(pin: "1234") }
            #expect(stage.tap.count(of: .startSession) == 0)
            try await TPMStage.expectSigns(stage.generate(pin: "1234"))
        }

        @Test func aChangedOrLostReplyIsAnErrorAndLeaksNoHandle() async throws {
            let stage = try await TPMStage()
            let key: DeviceKey = try await stage.generate()
            let secret: SecretBytes = try await key.sharedSecret(with: key.publicKey)
            stage.tap.onNext(.agree) { $0[20] ^= 1 }
            await TPMStage.expectRefusal(.tpm, saying: "agree") { try await key.sharedSecret(with: key.publicKey) }
            #expect(try await stage.handles() == "")
            stage.tap.onNext(.agree) { $0 = Data() }
            await TPMStage.expectRefusal(.noTPM) { try await key.sharedSecret(with: key.publicKey) }
            #expect(try await stage.handles() == "")
            #expect(try await key.sharedSecret(with: key.publicKey) == secret)
        }
    }
#endif
