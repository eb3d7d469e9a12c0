import FoundationEssentials
import PinlatchDeviceOpenSSL

extension EndorsementTrust {
    /// Judges an introduction. The challenge goes to the device, and the state stays with the server.
    package func challenge(for introduction: Data, nonce: Data, at now: Date) throws(AttestationFailure)
        -> (challenge: Data, state: Data)
    {
        let device: Introduced = try judge(introduction, at: now)
        return try refusingEnrolment(at: .credential) {
            let secret: WipedBytes = try .random(count: 32)
            let challenge: Data = try EnrolmentChallenge(
                nonce: nonce, hiding: secret, for: device.signer.name, to: device.endorsement
            ).encoding()
            let state = try EnrolmentState(
                introduction: introduction, challengeHash: challenge.sha256(),
                proofHash: EnrolmentChallenge.proof(of: secret, for: challenge).sha256())
            return (challenge, try state.encoding())
        }
    }

    /// Judges the answer to a challenge. The caller sees to it that a state is used once.
    package func verify(_ attestation: Data, challenge: Data, state: Data, server: RequestTarget, at now: Date)
        throws(AttestationFailure)
        -> (key: DevicePublicKey, device: String)
    {
        try refusingEnrolment(at: .malformed) {
            let kept = try EnrolmentState(encoding: state)
            let answer = try EnrolmentAttestation(encoding: attestation)
            let device: Introduced = try judge(kept.introduction, at: now)
            try need(challenge.sha256() == kept.challengeHash, .challenge, "this is not the challenge that was issued")
            try need(
                device.signer.key.isValidSignature(answer.signature, for: answer.statement), .signature,
                "the statement is not signed by the attestation key that was introduced")
            let statement = try CertifyStatement(encoding: answer.statement)
            try need(
                statement.qualifyingData == EnrolmentAttestation.qualifier(challenge: challenge, server: server),
                .challenge,
                "the answer is to another challenge, or is not for the server \(server.text); give attestKey both")
            // These are hashes, so the time that the comparison takes tells nothing of the proof.
            try need(
                answer.proof.sha256() == kept.proofHash, .credential,
                "the challenge was not opened, so the attestation key may be outside the endorsed TPM")
            let key: TPMPublicKey = try .confined(answer.key, of: "the key", step: .keyAttributes)
            try need(statement.name == key.name, .keyAttributes, "the TPM certified another key")
            try need(!key.has(.restricted), .keyAttributes, "the key is restricted, so it can't sign requests")
            return (key.key, device.hash.base64EncodedString())
        }
    }

    /// An introduction that has passed. Only the credential shows that one TPM holds both keys.
    private struct Introduced {
        let endorsement: EndorsementKey
        let hash: Data
        let signer: TPMPublicKey
    }

    private func judge(_ encoding: Data, at now: Date) throws(AttestationFailure) -> Introduced {
        let introduction: EnrolmentIntroduction = try refusingEnrolment(at: .malformed) {
            try EnrolmentIntroduction(encoding: encoding)
        }
        let (endorsement, hash): (EndorsementKey, Data) = try refusingEnrolment(at: .endorsement) {
            try trustedKey(in: introduction, at: now)
        }
        let signer: TPMPublicKey = try .confined(
            introduction.attestationKey, of: "the attestation key", step: .attestationKey)
        try need(
            signer.has(.restricted), .attestationKey, "the attestation key is not restricted, so it signs anything")
        try need(!signer.has(.decrypt), .attestationKey, "the attestation key can decrypt, and must only sign")
        return Introduced(endorsement: endorsement, hash: hash, signer: signer)
    }

    private func need(_ holds: Bool, _ step: AttestationFailure.Step, _ reason: String) throws(AttestationFailure) {
        guard holds else { throw AttestationFailure(step, reason) }
    }
}
