#if TPM
    import Foundation
    import PinlatchAttest
    import PinlatchTestSupport
    import Testing

    @Suite(.enabled(if: SoftwareTPM.canBeManufactured))
    struct TPMFlowTests {
        let tpm: SoftwareTPM
        let service: DeviceAttestService
        let stage: FlowStage
        var verifier: DeviceVerifier { stage.verifier }

        init() async throws {
            tpm = try await SoftwareTPM.manufactured()
            service = DeviceAttestService(tpm: TPMDevice(tcti: tpm.tcti))
            stage = try FlowStage(endorsements: EndorsementTrust(roots: tpm.endorsementRoots))
        }

        @Test func aTPMEnrolsOnceAndThenSigns() async throws {
            let key: DeviceKey = try await service.generateKey()
            let introduction: Data = try await service.introduction()
            let challenge: Data = try await verifier.issueChallenge(for: "ann", introduction: introduction)
            let answer: Data = try await service.answer(key, challenge: challenge)
            #expect(try await stage.step(of: stage.request(by: key)) == .unknownKey)
            let enrolled: EnrolledKey = try await verifier.enrol(
                attestation: answer, challenge: challenge, account: "ann")
            #expect(try enrolled.kind == .tpm && enrolled.id == key.publicKey.keyID)

            let fresh: Data = try await verifier.issueChallenge(for: "ann", introduction: introduction)
            let apples: Data = try await verifier.issueChallenge(for: "ann")
            for (other, step) in [(challenge, .challenge), (fresh, .challenge), (apples, .malformed)] as [Replay] {
                let refusal: AttestationFailure.Step? = try await FlowStage.step {
                    try await verifier.enrol(attestation: answer, challenge: other, account: "ann")
                }
                #expect(refusal == step)
            }
            #expect(try await verifier.verify(stage.request(by: key)) == enrolled)
            let assertion: Data = try await service.generateAssertion(
                key, clientData: answer, server: FlowStage.publicURL)
            #expect(try await verifier.verify(assertion: assertion, keyID: enrolled.id, clientData: answer) == enrolled)
            try await tpm.stop()
        }

        @Test func bitsOutliveAReinstall() async throws {
            let (first, second): (EnrolledKey, EnrolledKey) = (try await enrol("ann"), try await enrol("bob"))
            #expect(try await verifier.bits(of: second) == nil)
            // The last second of January 2027 in UTC.
            let january: DeviceVerifier = try stage.other { $0.now = { Date(timeIntervalSince1970: 1_801_439_999) } }
            try await january.setBits(of: first, bit1: true)
            #expect(try await verifier.store.revoke(key: first.id))
            #expect(try await verifier.bits(of: second) == DeviceBits(bit0: false, bit1: true, month: "2027-01"))
            try await tpm.stop()
        }

        @Test func aFlaggedDeviceCanBeRefusedBeforeItsKeyIsBound() async throws {
            let first: EnrolledKey = try await enrol("ann")
            try await verifier.setBits(of: first, bit0: true)
            await #expect(throws: Flagged.self) { try await enrol("bob") }
            try await verifier.setBits(of: first, bit0: false)
            _ = try await enrol("cy")
            let keys: [EnrolledKey] = try await verifier.store.keys(ofDevice: #require(first.device))
            #expect(keys.map(\.account).sorted() == ["ann", "cy"])
            try await tpm.stop()
        }

        private struct Flagged: Error {}
        private typealias Replay = (Data, AttestationFailure.Step)

        private func enrol(_ account: String) async throws -> EnrolledKey {
            let challenge: Data = try await verifier.issueChallenge(for: account, introduction: service.introduction())
            let answer: Data = try await service.answer(service.generateKey(), challenge: challenge)
            return try await verifier.enrol(attestation: answer, challenge: challenge, account: account) {
                [verifier] key in
                if try await verifier.bits(of: key)?.bit0 == true { throw Flagged() }
            }
        }
    }
#endif
