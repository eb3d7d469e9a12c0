#if TPM
    import Foundation
    import PinlatchAttest
    import PinlatchDeviceOpenSSL
    import PinlatchTestSupport
    import Testing

    @Suite(.enabled(if: EnrolmentStage.isUsable))
    struct HonestEnrolmentTests {
        @Test(arguments: [(nil, "rsa", "0x81010001"), (EndorsementKind.p384, "ecc", "0x81010016")])
        func aCertifiedEndorsementKeyEnrols(kind: EndorsementKind?, type: String, handle: String) async throws {
            let stage = try await EnrolmentStage()
            let service = DeviceAttestService(tpm: .init(tcti: stage.tpm.tcti), endorsement: kind)
            let key: DeviceKey = try await service.generateKey(pin: SecretBytes("1234"))
            let enrolled: EnrolledKey = try await Self.enrol(key, by: service, at: stage.flow.verifier)
            #expect(enrolled.publicKey == key.publicKey && enrolled.kind == .tpm)
            #expect(try await stage.tool("getcap", "handles-transient").isEmpty)
            #expect(try await stage.tool("getcap", "handles-loaded-session").isEmpty)

            let folder = try ScratchFolder()
            let about: Data = try await stage.tool("readpublic", "-c \(handle) -f der -o ek.der", in: folder)
            #expect(String(decoding: about, as: UTF8.self).contains("value: \(type)\n"))
            let hash = try Data(contentsOf: folder.url.appending(path: "ek.der")).sha256()
            #expect(enrolled.device == hash.base64EncodedString())
        }

        /// The hash comes from tpm2-tools, as an operator's would.
        @Test(arguments: [(EndorsementKind.rsa2048, "rsa"), (.p256, "ecc")])
        func aListedEndorsementKeyNeedsNoCertificate(kind: EndorsementKind, type: String) async throws {
            let (tpm, folder): (SoftwareTPM, ScratchFolder) = (try await SoftwareTPM(), try ScratchFolder())
            try await Program.named("tpm2_createek").output(
                ["-T", tpm.tcti, "-G", type, "-c", "ek.ctx", "-f", "der", "-u", "ek.der"], in: folder.url)
            try await tpm.restart()
            let hash = SPKIHash(digest: try Data(contentsOf: folder.url.appending(path: "ek.der")).sha256())
            let service = DeviceAttestService(tpm: TPMDevice(tcti: tpm.tcti), endorsement: kind)
            let key: DeviceKey = try await service.generateKey()

            let stranger = try FlowStage(
                endorsements: EndorsementTrust(keyHashes: [SPKIHash(digest: Data(count: 32))]))
            await expectEnrolmentRefusal(at: .endorsement, saying: "\(hash) is not in `keyHashes`") {
                try await Self.enrol(key, by: service, at: stranger.verifier)
            }
            let owner = try FlowStage(endorsements: EndorsementTrust(keyHashes: [hash]))
            #expect(try await Self.enrol(key, by: service, at: owner.verifier).device == hash.base64)
            try await tpm.stop()
        }

        @Test func aCertificateThatTheTPMLacksCanBeGiven() async throws {
            let stage = try await EnrolmentStage()
            let device = TPMDevice(tcti: stage.tpm.tcti)
            let stored: Data = try await DeviceAttestService(tpm: device, endorsement: .p384).introduction()
            let leaf = try X509Certificate(
                der: EnrolmentIntroduction(encoding: stored).certificates[0])
            try await stage.tool("nvundefine", "-C p 0x1c00016")
            let (root, issuer): (X509Certificate, X509Certificate) = (
                stage.tpm.endorsementRoots[0], stage.tpm.endorsementRoots[1]
            )
            let verifier: DeviceVerifier = try FlowStage(endorsements: EndorsementTrust(roots: [root], kinds: [.p384]))
                .verifier
            let key: DeviceKey = try await stage.service.generateKey()
            await expectEnrolmentRefusal(at: .endorsement, saying: "came with no certificate") {
                try await Self.enrol(key, by: DeviceAttestService(tpm: device, endorsement: .p384), at: verifier)
            }
            let given = DeviceAttestService(
                tpm: device, certificate: leaf, intermediates: [issuer])
            #expect(try await Self.enrol(key, by: given, at: verifier).publicKey == key.publicKey)

            let other = try await SoftwareTPM()
            let error: KeyError? = await #expect(throws: KeyError.self) {
                try await DeviceAttestService(tpm: TPMDevice(tcti: other.tcti), certificate: leaf).introduction()
            }
            #expect(error?.code == .badArgument && error?.reason.contains("not for this TPM's") == true)
            try await other.stop()
        }

        /// The slot is first empty, then holds no certificate, and then another key's.
        @Test func aSlotWithNoGoodCertificateIsPassedOver() async throws {
            let (stage, folder): (EnrolmentStage, ScratchFolder) = (try await EnrolmentStage(), try ScratchFolder())
            let stale: Data = try TPMMaker().introduction(.generate(.rsa(bits: 2048))).certificates[0]
            try await stage.tool("nvundefine", "-C p 0x1c00002")
            try await stage.tool("nvdefine", "-C o -s 1000 0x1c00002")
            for contents in [Data(), Data("damaged".utf8), stale] {
                try folder.write("contents", contents)
                if !contents.isEmpty { try await stage.tool("nvwrite", "-C o -i contents 0x1c00002", in: folder) }
                #expect(
                    try await EndorsementKey(subjectPublicKeyInfo: stage.introduction().endorsementKey).kind == .p384)
                let rsa: Data = try await DeviceAttestService(tpm: .init(tcti: stage.tpm.tcti), endorsement: .rsa2048)
                    .introduction()
                #expect(try EnrolmentIntroduction(encoding: rsa).certificates.isEmpty)
            }
            #expect(try await stage.enrol().kind == .tpm)
        }

        /// Nine certificates lie across two indices, the issuer's first.
        @Test func storedIntermediatesAreSentUpToTheLimit() async throws {
            let (stage, folder): (EnrolmentStage, ScratchFolder) = (try await EnrolmentStage(), try ScratchFolder())
            let trust = try EndorsementTrust(roots: [stage.tpm.endorsementRoots[0]])
            let verifier: DeviceVerifier = try FlowStage(endorsements: trust).verifier
            let key: DeviceKey = try await stage.service.generateKey()
            await expectEnrolmentRefusal(at: .endorsement, saying: "no valid path") {
                try await Self.enrol(key, by: stage.service, at: verifier)
            }
            let run: Data = try stage.tpm.endorsementRoots[1].der + (0..<8).flatMap { _ in try TPMMaker().root.der }
            for (index, piece) in [("0x1c00100", run.prefix(2000)), ("0x1c00101", run.dropFirst(2000))] {
                try folder.write("piece", Data(piece))
                try await stage.tool("nvdefine", "-C o -s \(piece.count) \(index)")
                try await stage.tool("nvwrite", "-C o -i piece \(index)", in: folder)
            }
            #expect(try await stage.introduction().certificates.count == 8)
            #expect(try await Self.enrol(key, by: stage.service, at: verifier).publicKey == key.publicKey)
        }

        @Test func anEndorsementPasswordIsNamed() async throws {
            let stage = try await EnrolmentStage()
            try await stage.enrol()
            try await stage.tool("changeauth", "-c endorsement sesame")
            let error: KeyError? = await #expect(throws: KeyError.self) { try await stage.enrol() }
            #expect(error?.code == .tpm && error?.reason.contains("endorsement password") == true)
        }

        private static func enrol(_ key: DeviceKey, by service: DeviceAttestService, at verifier: DeviceVerifier)
            async throws -> EnrolledKey
        {
            let challenge: Data = try await verifier.issueChallenge(for: "ann", introduction: service.introduction())
            return try await verifier.enrol(
                attestation: service.answer(key, challenge: challenge), challenge: challenge, account: "ann")
        }
    }
#endif
