#if TPM
    import Foundation
    import PinlatchAttest
    import PinlatchDeviceOpenSSL
    import PinlatchTPM
    import PinlatchTestSupport
    import Testing

    /// A TPM with EK certificates, a server that trusts their issuer, and the means to answer it dishonestly.
    struct EnrolmentStage {
        let tpm: SoftwareTPM
        let service: DeviceAttestService
        let flow: FlowStage

        static var isUsable: Bool { SoftwareTPM.canBeManufactured && Program.named("tpm2_import").isUsable }

        init() async throws {
            tpm = try await SoftwareTPM.manufactured()
            service = DeviceAttestService(tpm: TPMDevice(tcti: tpm.tcti))
            flow = try FlowStage(
                endorsements: EndorsementTrust(roots: tpm.endorsementRoots, kinds: EndorsementKind.all))
        }

        func introduction() async throws -> EnrolmentIntroduction {
            try await EnrolmentIntroduction(encoding: service.introduction())
        }

        func challenge(for introduction: EnrolmentIntroduction) async throws -> Data {
            try await flow.verifier.issueChallenge(for: "ann", introduction: introduction.encoding())
        }

        /// Enrols a new key, after `change` has had the honest answer.
        @discardableResult
        func enrol(change: (inout EnrolmentAttestation, _ challenge: Data) async throws -> Void = { _, _ in })
            async throws -> EnrolledKey
        {
            let challenge: Data = try await challenge(for: introduction())
            var answer = try await EnrolmentAttestation(
                encoding: service.answer(service.generateKey(), challenge: challenge))
            try await change(&answer, challenge)
            return try await flow.verifier.enrol(attestation: answer.encoding(), challenge: challenge, account: "ann")
        }

        /// Runs one of tpm2-tools, and flushes what it leaves. The arguments are split at spaces.
        @discardableResult
        func tool(_ name: String, _ arguments: String, in folder: ScratchFolder? = nil) async throws -> Data {
            let output: Data = try await Program.named("tpm2_" + name).output(
                ["--tcti", tpm.tcti] + arguments.components(separatedBy: " "), in: folder?.url)
            try await Program.named("tpm2_flushcontext").output(["--tcti", tpm.tcti, "--transient-object"])
            return output
        }

        /// A TPM's true statement about any key under its storage primary: `given`, or else a new one.
        static func certify(
            _ given: WrappedKey? = nil, with attributes: PublicArea.Attributes = [.confined, .sign],
            in chip: SoftwareTPM, challenge: Data, proof: Data
        ) throws -> EnrolmentAttestation {
            try #require(TPMChannel.named(chip.tcti)).transaction(until: .now + .seconds(60)) { tpm in
                let parent: TPMConnection.Handle = try tpm.storagePrimary()
                let session: TPMConnection.Session = try tpm.startSession(saltedBy: parent)
                var area: Data = try PublicArea.p256(attributes.union(.userWithAuth)).encoding.dropFirst(2)
                // A restricted signer must name its scheme.
                if attributes.contains(.restricted) {
                    area = area.prefix(12) + Data(shorts: [0x18, 0x0b]) + area.dropFirst(14)
                }
                let template = try PublicArea(encoding: area.sized)
                let key: WrappedKey =
                    try given ?? tpm.create(template, under: parent, authorization: nil, session: session)
                let loaded: TPMConnection.Handle = try tpm.load(key, under: parent)
                tpm.flush(parent)
                let (statement, r, s): (Data, Data, Data) = try tpm.certify(
                    loaded, authorization: nil, by: DeviceAttestService.attestationKey(in: tpm),
                    qualifyingData: EnrolmentAttestation.qualifier(
                        challenge: challenge, server: RequestTarget(FlowStage.root)), session: session)
                let raw = Data(count: 32 - r.count) + r + Data(count: 32 - s.count) + s
                return EnrolmentAttestation(
                    key: key.publicArea.encoding.dropFirst(2), statement: statement,
                    signature: try P256Signature.der(fromRaw: raw), proof: proof)
            }
        }

        /// A public area that claims all that `area` does, for another key.
        static func area(like area: Data, for key: DeviceKey) -> Data {
            let point: Data = key.publicKey.x963Representation.dropFirst()
            return area.dropLast(68) + point.prefix(32).sized + point.suffix(32).sized
        }
    }
#endif
