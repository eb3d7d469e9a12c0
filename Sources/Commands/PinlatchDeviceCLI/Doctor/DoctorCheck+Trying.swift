import Foundation
import PinlatchAttest
import PinlatchDeviceOpenSSL

/// The checks that do what the products do. They leave nothing in the TPM.
extension DoctorCheck {
    static func keys(in device: TPMDevice) async throws -> (verdict: Verdict, key: DeviceKey?) {
        let message = Data("doctor".utf8)
        do {
            let made: DeviceKey = try await .generate(in: .tpm(device))
            let key = try await DeviceKey(pemRepresentation: made.pemRepresentation, in: .tpm(device))
            guard try await key.publicKey.isValidSignature(key.signature(for: message), for: message),
                try await key.unseal(key.seal(SecretBytes(message))).data == message
            else { return ((.failed, "the TPM gives wrong results", "Ask its maker for newer firmware."), nil) }
            return ((.ok, "a key was made and loaded, and it signed and unsealed", nil), key)
        } catch let error as KeyError {
            return (failure(error), nil)
        }
    }

    /// Enrols the key with a verifier in memory, which trusts the TPM by its hash.
    static func enrolment(of key: DeviceKey, by service: DeviceAttestService) async throws
        -> (verdict: Verdict, certificate: Verdict?)
    {
        do {
            guard let server = URL(string: "https://doctor.invalid") else { throw URLError(.badURL) }
            let bytes: Data = try await service.introduction()
            let introduction = try EnrolmentIntroduction(encoding: bytes)
            let hash = SPKIHash(digest: try introduction.endorsementKey.sha256())
            let configuration = VerifierConfiguration(
                publicURL: server, endorsements: try EndorsementTrust(keyHashes: [hash]))
            let verifier = try DeviceVerifier(store: MemoryAttestationStore(), configuration: configuration)
            let challenge: Data = try await verifier.issueChallenge(for: "doctor", introduction: bytes)
            try await verifier.enrol(
                attestation: service.attestKey(key, challenge: challenge, server: server), challenge: challenge,
                account: "doctor")
            return (
                (.ok, "a trial passed; the endorsement hash is \(hash.base64)", nil), try certificate(in: introduction)
            )
        } catch let error as KeyError {
            return (failure(error), nil)
        } catch let error as AttestationFailure {
            return ((.failed, error.reason, "Try another key with --endorsement."), nil)
        }
    }

    /// Nil if the introduction has none.
    private static func certificate(in introduction: EnrolmentIntroduction) throws -> Verdict? {
        guard let der = introduction.certificates.first else { return nil }
        let leaf = try X509Certificate(der: der)
        let byHash: String = "A server can still list the TPM by its endorsement hash."
        do { try EndorsementTrust.checkProfile(of: ParsedCertificate(der: der)) } catch let error as AttestationFailure
        {
            return (.warning, error.reason, byHash)
        }
        guard (leaf.notBefore...max(leaf.notBefore, leaf.notAfter)).contains(Date()) else {
            return (.warning, "it is not valid at this machine's time", "Check the clock. " + byHash)
        }
        let kind: EndorsementKind = try EndorsementKey(subjectPublicKeyInfo: introduction.endorsementKey).kind
        guard kind == .rsa2048 else {
            return (
                .warning, "it is for a \(kind) key, which servers don't take by default",
                "Add that to the server's `kinds`."
            )
        }
        return (.ok, "it is for this TPM's key; a server needs the root above \(leaf.issuer)", nil)
    }

    /// An error's text gives the cause, and after a semicolon the mend.
    private static func failure(_ error: KeyError) -> Verdict {
        let parts: [Substring] = error.reason.split(separator: "; ", maxSplits: 1)
        return (
            .failed, String(parts.first ?? ""),
            parts.dropFirst().first.map { $0.prefix(1).uppercased() + $0.dropFirst() + "." }
        )
    }
}
