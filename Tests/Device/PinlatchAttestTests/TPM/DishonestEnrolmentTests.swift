#if TPM
    import Foundation
    import PinlatchAttest
    import PinlatchDeviceOpenSSL
    import PinlatchTPM
    import PinlatchTestSupport
    import Testing

    /// Each device here has a trusted TPM, and tries to have the server take a key that is not confined to it.
    @Suite(.enabled(if: EnrolmentStage.isUsable))
    struct DishonestEnrolmentTests {
        let stage: EnrolmentStage

        init() async throws { stage = try await EnrolmentStage() }

        @Test func aSoftwareKeyIsRefused() async throws {
            let software = try await DeviceKey.generate(in: .software)
            let error: KeyError? = await #expect(throws: KeyError.self) {
                try await stage.service.answer(software, challenge: stage.challenge(for: stage.introduction()))
            }
            #expect(error?.code == .wrongStorage)
            await expectEnrolmentRefusal(at: .keyAttributes, saying: "certified another key") {
                try await stage.enrol { answer, _ in answer.key = EnrolmentStage.area(like: answer.key, for: software) }
            }
            #expect(try await stage.flow.verifier.store.keys(ofAccount: "ann").isEmpty)
            #expect(try await stage.enrol().kind == .tpm)
        }

        @Test func aSoftwareKeyThatWasImportedIsRefused() async throws {
            let folder = try ScratchFolder()
            try await Program.openssl.output(
                ["ecparam", "-name", "P-256", "-genkey", "-noout", "-out", "soft.pem"], in: folder.url)
            let attributes: String = "fixedtpm|fixedparent|sensitivedataorigin|userwithauth|noda|restricted|decrypt"
            try await stage.tool("createprimary", "-C o -G ecc256:aes128cfb -a \(attributes) -c parent", in: folder)
            try await stage.tool("import", "-C parent -G ecc -i soft.pem -u public -r private", in: folder)
            let imported = try WrappedKey(
                publicArea: PublicArea(encoding: Data(contentsOf: folder.url.appending(path: "public"))),
                privateArea: Data(contentsOf: folder.url.appending(path: "private")))
            await expectEnrolmentRefusal(at: .keyAttributes, saying: "lacks fixedTPM, fixedParent, sensitiveData") {
                try await stage.enrol {
                    $0 = try EnrolmentStage.certify(imported, in: stage.tpm, challenge: $1, proof: $0.proof)
                }
            }
            try await stage.enrol { $0 = try EnrolmentStage.certify(in: stage.tpm, challenge: $1, proof: $0.proof) }
        }

        @Test func anExportableKeyIsRefused() async throws {
            func enrol(_ attributes: PublicArea.Attributes) async throws -> EnrolledKey {
                try await stage.enrol {
                    $0 = try EnrolmentStage.certify(with: attributes, in: stage.tpm, challenge: $1, proof: $0.proof)
                }
            }
            await expectEnrolmentRefusal(at: .keyAttributes, saying: "lacks fixedTPM, fixedParent;") {
                try await enrol([.sensitiveDataOrigin, .sign])
            }
            await expectEnrolmentRefusal(at: .keyAttributes, saying: "lacks sign;") {
                try await enrol([.confined, .decrypt])
            }
            await expectEnrolmentRefusal(at: .keyAttributes, saying: "is restricted") {
                try await enrol([.confined, .sign, .restricted])
            }
            #expect(try await enrol([.confined, .sign]).kind == .tpm)
        }

        @Test func anAttestationKeyFromAnotherTPMIsRefused() async throws {
            let other = try await SoftwareTPM()
            let accomplice = DeviceAttestService(tpm: TPMDevice(tcti: other.tcti))
            var introduction: EnrolmentIntroduction = try await stage.introduction()
            introduction.attestationKey = try await EnrolmentIntroduction(encoding: accomplice.introduction())
                .attestationKey
            let challenge: Data = try await stage.challenge(for: introduction)
            for service in [stage.service, accomplice] {
                let error: KeyError? = await #expect(throws: KeyError.self) {
                    try await service.answer(service.generateKey(), challenge: challenge)
                }
                #expect(error?.code == .cannotOpen, "\(String(describing: error))")
            }
            // All that it has is the proof of an honest enrolment.
            var proof = Data()
            try await stage.enrol { answer, _ in proof = answer.proof }
            let answer: Data = try EnrolmentStage.certify(in: other, challenge: challenge, proof: proof).encoding()
            await expectEnrolmentRefusal(at: .credential, saying: "was not opened") {
                try await stage.flow.verifier.enrol(attestation: answer, challenge: challenge, account: "ann")
            }
            await expectEnrolmentRefusal(at: .signature, saying: "not signed by the attestation key") {
                try await stage.enrol { $0 = try EnrolmentStage.certify(in: other, challenge: $1, proof: $0.proof) }
            }
            try await other.stop()
        }

        /// The attributes are the bytes 4 to 7.
        @Test func anAttestationKeyThatCouldLieIsRefused() async throws {
            let honest: EnrolmentIntroduction = try await stage.introduction()
            let flips: [(index: Int, bit: UInt8, words: String)] = [
                (5, 0x01, "not restricted"), (5, 0x02, "can decrypt"), (5, 0x04, "lacks sign"),
                (7, 0x02, "lacks fixedTPM"), (7, 0x10, "lacks fixedParent"), (7, 0x20, "lacks sensitiveDataOrigin"),
                (3, 0x0f, "with SHA-256 names"),
            ]
            for flip in flips {
                var changed: EnrolmentIntroduction = honest
                changed.attestationKey[flip.index] ^= flip.bit
                await expectEnrolmentRefusal(at: .attestationKey, saying: flip.words) {
                    try await stage.challenge(for: changed)
                }
            }
            #expect(try await stage.challenge(for: honest).starts(with: "PLC".utf8))
        }

        @Test func aStatementForAnotherChallengeIsRefused() async throws {
            await expectEnrolmentRefusal(at: .challenge, saying: "another challenge") {
                try await stage.enrol {
                    $0 = try EnrolmentStage.certify(in: stage.tpm, challenge: $1 + [0], proof: $0.proof)
                }
            }
            try await stage.enrol { $0 = try EnrolmentStage.certify(in: stage.tpm, challenge: $1, proof: $0.proof) }
        }

        /// As if a store gave back the wrong row.
        @Test func aStateServesOnlyItsOwnChallenge() async throws {
            let trust = try EndorsementTrust(roots: stage.tpm.endorsementRoots)
            let (challenge, state): (Data, Data) = try await trust.challenge(
                for: stage.service.introduction(), nonce: Data(), at: stage.flow.now)
            let honest: Data = try await stage.service.answer(stage.service.generateKey(), challenge: challenge)
            func verify(answering given: Data) throws -> String {
                let answer: EnrolmentAttestation = try EnrolmentStage.certify(
                    in: stage.tpm, challenge: given, proof: EnrolmentAttestation(encoding: honest).proof)
                return try trust.verify(
                    answer.encoding(), challenge: given, state: state, server: RequestTarget(FlowStage.root),
                    at: stage.flow.now
                ).device
            }
            #expect(try !verify(answering: challenge).isEmpty)
            await expectEnrolmentRefusal(at: .challenge, saying: "not the challenge that was issued") {
                try verify(answering: challenge + [0])
            }
        }

        @Test func anAnswerThatAnotherServerRelaysIsRefused() async throws {
            func enrol(meaning server: String) async throws -> EnrolledKey {
                let challenge: Data = try await stage.challenge(for: stage.introduction())
                let answer: Data = try await stage.service.attestKey(
                    stage.service.generateKey(), challenge: challenge, server: #require(URL(string: server)))
                return try await stage.flow.verifier.enrol(attestation: answer, challenge: challenge, account: "ann")
            }
            for other in ["https://relay.example.com", "https://api.example.com:8443", "http://api.example.com"] {
                await expectEnrolmentRefusal(at: .challenge, saying: "not for the server https://api.example.com") {
                    try await enrol(meaning: other)
                }
            }
            #expect(try await enrol(meaning: "https://API.example.com:443/enrol?a").kind == .tpm)
        }

        @Test func onlyWhatTPM2CertifyMakesIsAStatement() async throws {
            var statement = Data()
            try await stage.enrol { answer, _ in statement = answer.statement }
            for (index, words) in [(0, "magic number"), (5, "not of the type")] {
                var changed: Data = statement
                changed[index] ^= 1
                await expectEnrolmentRefusal(at: .signature, saying: words) { try CertifyStatement(encoding: changed) }
            }
        }

        @Test func anUnknownIssuerIsRefused() async throws {
            let introduction: Data = try await stage.service.introduction()
            let (root, issuer): (X509Certificate, X509Certificate) = (
                stage.tpm.endorsementRoots[0], stage.tpm.endorsementRoots[1]
            )
            func challenge(_ trust: EndorsementTrust) async throws -> Data {
                try await FlowStage(endorsements: trust).verifier.issueChallenge(for: "ann", introduction: introduction)
            }
            let strangers: [EndorsementTrust] = try [
                EndorsementTrust(roots: [TPMMaker().root], intermediates: [issuer, root]),
                EndorsementTrust(roots: [root]),
            ]
            for trust in strangers {
                await expectEnrolmentRefusal(at: .endorsement, saying: "no valid path") { try await challenge(trust) }
            }
            #expect(try await !challenge(EndorsementTrust(roots: [root], intermediates: [issuer])).isEmpty)
        }

        @Test func trustThatEndsBeforeTheAnswerCounts() async throws {
            let challenge: Data = try await stage.challenge(for: stage.introduction())
            let answer: Data = try await stage.service.answer(stage.service.generateKey(), challenge: challenge)
            let changed: DeviceVerifier = try stage.flow.other {
                $0.endorsements = try EndorsementTrust(roots: [TPMMaker().root])
            }
            await expectEnrolmentRefusal(at: .endorsement, saying: "no valid path") {
                try await changed.enrol(attestation: answer, challenge: challenge, account: "ann")
            }
            try await stage.enrol()
        }
    }
#endif
