#if TPM
    import Foundation
    import PinlatchKeys
    import PinlatchTPM
    import PinlatchTestSupport
    import PinlatchTrust
    import Testing

    @Suite(.enabled(if: TPMStage.isUsable)) struct TPMKeyFileTests {
        @Test(arguments: [nil, "1234", String(repeating: "x", count: 40)])
        func openSSLsProviderAndPinlatchUseEachOthersKeys(pin: String?) async throws {
            let stage = try await TPMStage()
            let ours: DeviceKey = try await stage.generate(pin: pin)
            try ours.write(to: stage.folder.url.appending(path: "key.pem"))
            try stage.folder.write("message", "hello")
            let signature: Data = try await stage.provider(
                "pkeyutl", "-sign -rawin -digest sha256 -in message -inkey key.pem -passin pass:\(pin ?? "none")")
            #expect(ours.publicKey.isValidSignature(signature, for: Data("hello".utf8)))

            let option: String = pin.map { " -pkeyopt user-auth:\($0)" } ?? ""
            let theirs: Data = try await stage.provider(
                "genpkey", "-propquery ?provider=tpm2 -algorithm EC -pkeyopt group:P-256" + option)
            try await TPMStage.expectSigns(stage.load(theirs, pin: pin))
        }

        @Test func aCutOrChangedFileIsRefusedBeforeTheTPMIsAsked() async throws {
            let stage = try await TPMStage()
            let pem: Data = try await stage.generate(pin: "1234").pemRepresentation.data
            let text = String(decoding: pem, as: UTF8.self)
            let note: String = try #require(text.components(separatedBy: "-----\n").last)
            let der: Data = try #require(PEMBlock.blocks(in: pem).first).der
            var files: [Data] = [pem.dropLast(5), pem + pem, pem + Data(repeating: 10, count: 64 << 10)]
            files += stride(from: 0, to: pem.count - note.count - 1, by: 7).map { pem.prefix($0) }
            files += der.indices.map { Self.file(Self.flipping($0, in: der)) + Data(note.utf8) }
            let asked: Int = stage.tap.exchanges.count
            for file in files { await TPMStage.expectRefusal(.badKey) { try await stage.load(file, pin: "1234") } }
            await TPMStage.expectRefusal(.badKey, saying: "upgrade") {
                try await stage.load(Data(text.replacing("Key: 1", with: "Key: 3").utf8), pin: "1234")
            }
            #expect(stage.tap.exchanges.count == asked)
            try await TPMStage.expectSigns(stage.load(Data(text.replacing("\n", with: "\r\n").utf8), pin: "1234"))
        }

        @Test func withoutItsChecksumAChangedFileStillNeverLoads() async throws {
            let stage = try await TPMStage()
            let pem: Data = try await stage.generate(pin: "1234").pemRepresentation.data
            let der: Data = try #require(PEMBlock.blocks(in: pem).first).der
            for index in der.indices where index < 50 || index % 16 == 0 || (110..<122).contains(index) {
                let error: KeyError? = await #expect(throws: KeyError.self) {
                    try await stage.load(Self.file(Self.flipping(index, in: der)), pin: "1234")
                }
                // Byte 15 is the flag that says that there is no PIN.
                let codes: [KeyError.Code?] = index == 15 ? [.wrongPIN] : [.badKey, .otherTPM]
                #expect(codes.contains(error?.code), "byte \(index): \(String(describing: error))")
            }
            #expect(try await stage.device.status().failedTries == 0)
            try await TPMStage.expectSigns(stage.load(Self.file(der), pin: "1234"))

            // With the right parent and a new checksum, the TPM's refusal is put down to the file.
            let file = try TPMKeyFile(pem: pem)
            let changed = try WrappedKey(
                publicArea: file.key.publicArea, privateArea: Self.flipping(60, in: Data(file.key.privateArea)))
            await TPMStage.expectRefusal(.badKey, saying: "refuses it") {
                try await stage.load(TPMKeyFile(key: changed, hasPIN: true, parent: file.parent).pem(), pin: "1234")
            }
        }

        @Test func theFirstVersionOfTheFormatIsReadAndWritten() throws {
            let pem = try Data(contentsOf: Locations.package.appending(path: "Tests/Fixtures/TPMKey1/key.pem"))
            let file = try TPMKeyFile(pem: pem)
            #expect(file.hasPIN && file.parent?.count == 68)
            #expect(try file.pem() == pem)
        }

        @Test func aKeyThatPromisesLessIsRefused() async throws {
            let stage = try await TPMStage()
            let channel: TPMChannel = try #require(TPMChannel.named(stage.device.tcti))
            let usual: PublicArea.Attributes = [.confined, .userWithAuth, .sign, .decrypt]
            let cases: [(PublicArea.Attributes, String?)] = [
                (usual.subtracting([.fixedTPM, .fixedParent]), "not fixed"), (usual.subtracting(.decrypt), "both sign"),
                (usual.subtracting(.userWithAuth), "policy"), (usual.union(.noDA), "would not count"), (usual, nil),
            ]
            for (attributes, fault) in cases {
                let key: WrappedKey = try channel.transaction(until: .now + .seconds(60)) { tpm in
                    let primary: TPMConnection.Handle = try tpm.storagePrimary()
                    return try tpm.create(
                        .p256(attributes), under: primary, authorization: Authorization(pin: SecretBytes("1").wiped),
                        session: tpm.startSession(saltedBy: primary))
                }
                let pem: Data = try TPMKeyFile(key: key, hasPIN: true, parent: nil).pem()
                if let fault {
                    await TPMStage.expectRefusal(.badKey, saying: fault) { try await stage.load(pem, pin: "1") }
                } else {
                    try await TPMStage.expectSigns(stage.load(pem, pin: "1"))
                }
            }
            let wide: Data = try await stage.provider(
                "genpkey", "-propquery ?provider=tpm2 -algorithm EC -pkeyopt group:P-384")
            await TPMStage.expectRefusal(.badKey, saying: "not a P-256") { try await stage.load(wide) }
        }

        private static func file(_ der: Data) -> Data { Data(PEMBlock(label: "TSS2 PRIVATE KEY", der: der).text.utf8) }

        private static func flipping(_ index: Int, in bytes: Data) -> Data {
            var changed: Data = bytes
            changed[index] ^= 1
            return changed
        }
    }
#endif
