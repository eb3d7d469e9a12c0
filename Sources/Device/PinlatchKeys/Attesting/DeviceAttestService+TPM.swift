#if TPM
    import Glibc
    import FoundationEssentials
    import PinlatchDeviceOpenSSL
    import PinlatchTPM

    extension DeviceAttestService {
        func introduction(in tpm: TPMConnection) throws -> Data {
            let signer: TPMConnection.Handle = try Self.attestationKey(in: tpm)
            let signerArea: Data = try tpm.publicArea(of: signer).encoding.dropFirst(2)
            tpm.flush(signer)
            let loaded: LoadedEndorsement = try Self.needingEndorsement {
                try LoadedEndorsement(in: tpm, kind: endorsement, certificate: certificate)
            }
            var chain: [Data] = []
            if let leaf = loaded.certificate {
                for der in try [leaf] + intermediates.map(\.der) + LoadedEndorsement.storedIntermediates(in: tpm)
                where !chain.contains(der) { chain.append(der) }
            }
            let message = EnrolmentIntroduction(
                endorsementKey: loaded.key.subjectPublicKeyInfo, attestationKey: signerArea,
                certificates: Array(chain.prefix(EnrolmentIntroduction.certificateLimit)))
            return try failing(as: .badArgument) { try message.encoding() }
        }

        func attestation(of key: TPMKey, challenge: Data, server: RequestTarget, in tpm: TPMConnection) throws -> Data {
            let asked: EnrolmentChallenge = try failing(as: .badArgument) {
                try EnrolmentChallenge(encoding: challenge)
            }
            let (handle, session): (TPMConnection.Handle, TPMConnection.Session) = try key.load(
                in: tpm, session: tpm.startSession)
            let signer: TPMConnection.Handle = try Self.attestationKey(in: tpm)
            let secret: WipedBytes = try Self.needingEndorsement {
                try open(asked, for: signer, session: session, in: tpm)
            }
            let (statement, r, s): (Data, Data, Data) = try tpm.certify(
                handle, authorization: key.authorization, by: signer,
                qualifyingData: EnrolmentAttestation.qualifier(challenge: challenge, server: server),
                session: session)
            return try EnrolmentAttestation(
                key: key.file.key.publicArea.encoding.dropFirst(2), statement: statement,
                signature: TPMEncoding.signature(r: r, s: s),
                proof: EnrolmentChallenge.proof(of: secret, for: challenge)
            ).encoding()
        }

        /// A restricted P-256 signer, the same each time. In the owner's hierarchy, the TPM masks the reset counts and
        /// firmware version in what it signs. The label keeps it apart from other programs' keys and their credentials.
        package static func attestationKey(in tpm: TPMConnection) throws -> TPMConnection.Handle {
            // ECC with SHA-256 names; restricted, signs, noDA, userWithAuth and confined; no policy.
            let head = Data(shorts: [0x23, 0x0b, 0x0005, 0x0472, 0])
            // No cipher; ECDSA with SHA-256; P-256; no KDF.
            let details = Data(shorts: [0x10, 0x18, 0x0b, 0x03, 0x10])
            let unique = Data("Pinlatch attestation key 1".utf8).sized + Data().sized
            return try tpm.ownerPrimary(PublicArea(encoding: (head + details + unique).sized))
        }

        private func open(
            _ challenge: EnrolmentChallenge, for signer: TPMConnection.Handle, session: TPMConnection.Session,
            in tpm: TPMConnection
        ) throws -> WipedBytes {
            let loaded = try LoadedEndorsement(in: tpm, kind: endorsement, certificate: certificate)
            defer { tpm.flush(loaded.handle) }
            do {
                return try tpm.activate(
                    credential: challenge.credential.sized, seed: challenge.seed.sized, for: signer,
                    endorsement: loaded.handle, needsPolicy: loaded.needsPolicy, session: session)
            } catch let error as TPMError where error.kind == .badParameter || error.kind == .other {
                // The TPM's own code is left out: it would tell a server which step of the decryption failed.
                throw KeyError(
                    .cannotOpen,
                    "the TPM can't open the challenge, which was changed or made for another introduction; "
                        + "send `introduction()` again, from a service with the same settings")
            }
        }

        /// Nothing in `body` uses a PIN, so a refused password is a hierarchy's.
        private static func needingEndorsement<Result>(_ body: () throws -> Result) throws -> Result {
            do { return try body() } catch let error as TPMError
                where error.kind == .wrongAuthorization || error.kind == .hierarchyPassword
            {
                throw KeyError(
                    .tpm, "the TPM has an endorsement password, and Pinlatch needs it empty; see `tpm2_changeauth`")
            }
        }
    }
#endif
