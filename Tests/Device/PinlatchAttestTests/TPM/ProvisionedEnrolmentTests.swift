#if TPM
    import Foundation
    import PinlatchAttestTesting
    import PinlatchDeviceOpenSSL
    import PinlatchTestSupport
    import Testing

    @Suite(.enabled(if: EnrolmentStage.isUsable)) struct ProvisionedEnrolmentTests {
        let stage: EnrolmentStage
        let folder = try? ScratchFolder()

        init() async throws { stage = try await EnrolmentStage() }

        @Test(arguments: [true, false]) func passwordsAreTakenWhereTheyAreNeeded(keepsStoredKey: Bool) async throws {
            if !keepsStoredKey { try await stage.tool("evictcontrol", "-c 0x81010001") }
            try await stage.tool("createprimary", "-C o -G ecc -c srk.ctx", in: folder)
            try await stage.tool("evictcontrol", "-c srk.ctx 0x81000001", in: folder)
            try await stage.tool("changeauth", "-c owner secret-o")
            try await stage.tool("changeauth", "-c endorsement secret-e")
            for (password, words) in [(nil, "has an endorsement password"), ("wrong", "not the TPM's endorsement")]
                as [(String?, String)]
            {
                let error = await #expect(throws: KeyError.self) { try await enrol(password: password) }
                #expect(error?.reason.contains(words) == true)
            }
            #expect(try await enrol(password: "secret-e").kind == .tpm)
            #expect(try await TPMDevice(tcti: stage.tpm.tcti).status().failedTries == 0)
            #expect(try await stage.tool("getcap", "handles-loaded-session").isEmpty)
        }

        /// tpm2-tools derives the key that the certificate is for.
        @Test(arguments: ["nonce", "template", "both"]) func aKeyFromANonceOrATemplateEnrols(source: String)
            async throws
        {
            let folder = try #require(folder)
            let nonce = Data("sixteen bytes ok".utf8)
            try await stage.tool("readpublic", "-c 0x81010001 -o standard", in: folder)
            var head = try Data(Data(contentsOf: folder.url.appending(path: "standard")).dropFirst(2).dropLast(258))
            if source != "nonce" { head[7] |= 0x40 }
            let unique = source == "template" ? Data(repeating: 7, count: 256) : nonce + Data(count: 240)
            if source != "template" { try await store(nonce, at: "0x1c00003") }
            if source != "nonce" { try await store(head + Data(repeating: 7, count: 256).sized, at: "0x1c00004") }
            try folder.write("policy", Data(head[10..<42]))
            try folder.write("unique", Data([0, 1]) + unique)
            let attributes =
                "fixedtpm|fixedparent|sensitivedataorigin|adminwithpolicy|restricted|decrypt"
                + (source == "nonce" ? "" : "|userwithauth")
            try await stage.tool(
                "createprimary", "-C e -G rsa2048:null:aes128cfb -a \(attributes) -L policy -u unique -c ek.ctx",
                in: folder)
            try await stage.tool("readpublic", "-c ek.ctx -f der -o ek.der", in: folder)
            let expected = try Data(contentsOf: folder.url.appending(path: "ek.der"))
            let maker = try TPMMaker()
            try await stage.tool("nvundefine", "-C p 0x1c00002")
            try await store(
                maker.introduction(AsymmetricKey(subjectPublicKeyInfo: expected)).certificates[0], at: "0x1c00002")
            #expect(try await enrol(trusting: [maker.root]).device == expected.sha256().base64EncodedString())
        }

        @Test func aStoredCertificateMayHaveAHeaderAndPadding() async throws {
            let der = try await stage.introduction().certificates[0]
            let (size, tagged) = (Data(shorts: [UInt16(der.count)]), Data(shorts: [UInt16(der.count + 2), 0x1002]))
            let padding = Data(repeating: 0xff, count: 100)
            for (index, stored) in [[0x10, 1, 0] + size + der, [0x10, 1, 0] + tagged + der + padding, der + padding]
                .enumerated()
            {
                try await stage.tool("nvundefine", "-C \(index == 0 ? "p" : "o") 0x1c00002")
                try await store(Data(stored), at: "0x1c00002")
                #expect(try await stage.introduction().certificates.first == der)
            }
            #expect(try await enrol().kind == .tpm)
        }

        @Test func aRevokedDeviceCannotEnrolAgain() async throws {
            let first = try await stage.enrol()
            #expect(try await stage.service.endorsementHash().base64 == first.device)
            try await stage.flow.verifier.store.revoke(device: #require(first.device))
            await expectEnrolmentRefusal(at: .revoked, saying: "can't enrol again") { try await stage.enrol() }
        }

        private func store(_ contents: Data, at index: String) async throws {
            try folder?.write("contents", contents)
            try await stage.tool("nvdefine", "-C o -s \(contents.count) \(index)")
            try await stage.tool("nvwrite", "-C o -i contents \(index)", in: folder)
        }

        private func enrol(password: String? = nil, trusting roots: [X509Certificate]? = nil) async throws
            -> EnrolledKey
        {
            let service = DeviceAttestService(
                tpm: TPMDevice(tcti: stage.tpm.tcti, endorsementPassword: password.map { SecretBytes($0) }))
            let verifier = try FlowStage(endorsements: EndorsementTrust(roots: roots ?? stage.tpm.endorsementRoots))
                .verifier
            let challenge = try await verifier.issueChallenge(for: "ann", introduction: service.introduction())
            let answer = try await service.answer(service.generateKey(pin: SecretBytes("1")), challenge: challenge)
            return try await verifier.enrol(attestation: answer, challenge: challenge, account: "ann")
        }
    }
#endif
