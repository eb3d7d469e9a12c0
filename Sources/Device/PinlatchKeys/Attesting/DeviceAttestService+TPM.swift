#if TPM
    import FoundationEssentials
    import PinlatchDeviceOpenSSL
    import PinlatchTPM

    extension DeviceAttestService {
        /// Runs a transaction that may have to derive an endorsement key.
        func slowly(_ body: @escaping @Sendable (TPMConnection) throws -> Data) async throws -> Data {
            var device: TPMDevice = tpm
            device.timeLimit = max(.zero, min(tpm.timeLimit, .seconds(2 * 86_400))) * 6
            return try await device.run { [device] in try device.transaction(body) }
        }

        func introduction(in tpm: TPMConnection) throws -> Data {
            let signer: TPMConnection.Handle = try Self.attestationKey(in: tpm)
            let signerArea: Data = try tpm.publicArea(of: signer).encoding.dropFirst(2)
            tpm.flush(signer)
            let loaded = try LoadedEndorsement(in: tpm, kind: endorsement, certificate: certificate)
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
            let secret: WipedBytes = try open(asked, for: signer, session: session, in: tpm)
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

        /// A restricted P-256 signer, the same each time. Outside the endorsement hierarchy, the TPM masks the reset counts
        /// and firmware version in what it signs. The label keeps it apart from other programs' keys and their credentials.
        ///
        /// Where the owner has a password, it is of the null hierarchy, and so lasts only until the machine restarts.
        package static func attestationKey(in tpm: TPMConnection) throws -> TPMConnection.Handle {
            // ECC with SHA-256 names; restricted, signs, noDA, userWithAuth and confined; no policy.
            let head = Data(shorts: [0x23, 0x0b, 0x0005, 0x0472, 0])
            // No cipher; ECDSA with SHA-256; P-256; no KDF.
            let details = Data(shorts: [0x10, 0x18, 0x0b, 0x03, 0x10])
            let unique = Data("Pinlatch attestation key 1".utf8).sized + Data().sized
            return try tpm.primary(
                PublicArea(encoding: (head + details + unique).sized), in: tpm.hasPassword(.owner) ? nil : .owner)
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
            } catch let error as TPMError where error.kind == .wrongAuthorization {
                throw KeyError(.tpm, "the endorsement key has a password of its own; store it again without one")
            } catch let error as TPMError where error.kind == .badParameter || error.kind == .other {
                // The TPM's own code is left out: it would tell a server which step of the decryption failed.
                throw KeyError(
                    .cannotOpen,
                    "the TPM can't open the challenge, which was changed or made for another introduction; "
                        + "send `introduction()` again, from a service with the same settings")
            }
        }
    }
#endif
