#if TPM
    import CPinlatchTSS
    import FoundationEssentials
    import PinlatchDeviceOpenSSL

    extension TPMConnection {
        /// Opens a credential that was made for `key` and `endorsement`. The session encrypts it on the way out.
        ///
        /// `credential` and `seed` begin with their sizes. An endorsement key without `userWithAuth` needs a policy.
        package func activate(
            credential: Data, seed: Data, for key: Handle, endorsement: Handle, needsPolicy: Bool, session: Session
        ) throws -> WipedBytes {
            var blob: TPM2B_ID_OBJECT = try unmarshal(
                credential, into: TPM2B_ID_OBJECT(), with: Tss2_MU_TPM2B_ID_OBJECT_Unmarshal)
            var secret: TPM2B_ENCRYPTED_SECRET = try unmarshal(
                seed, into: TPM2B_ENCRYPTED_SECRET(), with: Tss2_MU_TPM2B_ENCRYPTED_SECRET_Unmarshal)
            let policy: Handle? = needsPolicy ? try endorsementPolicy() : nil
            defer { policy.map(flush) }
            let secure: ESYS_TR = try use(session, encrypting: [.reply])
            return try receiving("activate the credential") {
                Esys_ActivateCredential(
                    context, key.value, endorsement.value, secure, policy?.value ?? ESYS_TR_PASSWORD, ESYS_TR_NONE,
                    &blob, &secret, &$0)
            } read: { (reply: inout TPM2B_DIGEST) in
                pinlatch_tss_wipe_reply(context)
                let count = Int(reply.size)
                return withUnsafeBytes(of: &reply.buffer) {
                    WipedBytes(copying: UnsafeRawBufferPointer(rebasing: $0.prefix(count)))
                }
            }
        }

        /// Has `signer` state that `key` is loaded here. Returns a `TPMS_ATTEST`, and ECDSA's two numbers.
        package func certify(
            _ key: Handle, authorization: Authorization?, by signer: Handle, qualifyingData: Data, session: Session
        ) throws -> (statement: Data, r: Data, s: Data) {
            var qualifier = TPM2B_DATA()
            try qualifier.fill(with: qualifyingData)
            var scheme = TPMT_SIG_SCHEME()
            scheme.scheme = TPM2_ALG_ECDSA
            scheme.details.ecdsa.hashAlg = TPM2_ALG_SHA256
            try authorize(key, with: authorization, in: session)
            let proof: ESYS_TR = try use(session, encrypting: [.command])
            var signature: UnsafeMutablePointer<TPMT_SIGNATURE>?
            defer { Esys_Free(signature) }
            let statement: Data = try receiving("certify the key") {
                Esys_Certify(
                    context, key.value, signer.value, proof, ESYS_TR_PASSWORD, ESYS_TR_NONE, &qualifier, &scheme, &$0,
                    &signature)
            } read: { (reply: inout TPM2B_ATTEST) in
                withUnsafeBytes(of: reply.attestationData) { Data($0.prefix(Int(reply.size))) }
            }
            guard let made = signature?.pointee, made.sigAlg == TPM2_ALG_ECDSA else {
                throw TPMError(.other, "can't certify the key: the reply is not ECDSA")
            }
            return (statement, made.signature.ecdsa.signatureR.data, made.signature.ecdsa.signatureS.data)
        }

        /// A session that has shown the endorsement hierarchy's password.
        private func endorsementPolicy() throws -> Handle {
            var cipher = TPMT_SYM_DEF()
            cipher.algorithm = TPM2_ALG_NULL
            let session: Handle = try own("start a policy session") {
                Esys_StartAuthSession(
                    context, ESYS_TR_NONE, ESYS_TR_NONE, ESYS_TR_NONE, ESYS_TR_NONE, ESYS_TR_NONE, nil, TPM2_SE_POLICY,
                    &cipher, TPM2_ALG_SHA256, &$0)
            }
            try check(
                Esys_TRSess_SetAttributes(context, session.value, TPMA_SESSION_CONTINUESESSION, 0xff),
                "set up a session")
            try authorized(by: .endorsement) { hierarchy, proof in
                try check(
                    Esys_PolicySecret(
                        context, hierarchy, session.value, proof, ESYS_TR_NONE, ESYS_TR_NONE, nil, nil, nil, 0, nil, nil
                    ),
                    "use the endorsement key")
            }
            return session
        }
    }

    extension TPM2B_DATA: SizedBuffer {}
#endif
