#if TPM
    import CPinlatchTSS
    import PinlatchDeviceOpenSSL

    /// A part of the TPM that its administrator may have given a password.
    package enum Hierarchy: Sendable {
        case owner, endorsement

        fileprivate var handle: ESYS_TR { self == .owner ? ESYS_TR_RH_OWNER : ESYS_TR_RH_ENDORSEMENT }
        /// `ownerAuthSet` or `endorsementAuthSet`, of `TPMA_PERMANENT` (TPM 2.0 Part 2 §8.6).
        fileprivate var flag: UInt32 { self == .owner ? 1 : 2 }
    }

    extension TPMConnection {
        package func hasPassword(_ hierarchy: Hierarchy) throws -> Bool {
            try value(of: .permanent) & hierarchy.flag != 0
        }

        /// Whether the hierarchy needs no password, or one was given.
        package func canUse(_ hierarchy: Hierarchy) throws -> Bool {
            try passwords[hierarchy] != nil || !hasPassword(hierarchy)
        }

        /// Nil is the null hierarchy, which has no password, and whose keys last until the TPM is reset.
        package func primary(_ template: PublicArea, in hierarchy: Hierarchy?) throws -> Handle {
            var area: TPM2B_PUBLIC = try template.value()
            var sensitive = TPM2B_SENSITIVE_CREATE()
            var outside = TPM2B_DATA()
            var registers = TPML_PCR_SELECTION()
            func create(in handle: ESYS_TR, proof: ESYS_TR) throws -> Handle {
                try own("make a primary key") {
                    Esys_CreatePrimary(
                        context, handle, proof, ESYS_TR_NONE, ESYS_TR_NONE, &sensitive, &area, &outside, &registers,
                        &$0,
                        nil, nil, nil, nil)
                }
            }
            guard let hierarchy else { return try create(in: ESYS_TR_RH_NULL, proof: ESYS_TR_PASSWORD) }
            return try authorized(by: hierarchy, create)
        }

        /// Runs a command with the hierarchy's handle and the proof of its password, which never crosses the bus. A wrong
        /// one does not count towards the lockout.
        func authorized<Result>(
            by hierarchy: Hierarchy, _ command: (_ handle: ESYS_TR, _ proof: ESYS_TR) throws -> Result
        )
            throws -> Result
        {
            var proof: ESYS_TR = ESYS_TR_PASSWORD
            // Left with ESAPI, it would go in the clear once a forged reply said that there is no password.
            defer { Esys_TR_SetAuth(context, hierarchy.handle, nil) }
            // One configuration may serve machines with and without a password.
            if let password = passwords[hierarchy], try hasPassword(hierarchy) {
                let session: Session = try sessionForPasswords()
                try authorize(Handle(value: hierarchy.handle), with: Authorization(value: password), in: session)
                proof = try use(session, encrypting: [])
            }
            do { return try command(hierarchy.handle, proof) } catch let error as TPMError
                where error.kind == .wrongAuthorization
            {
                throw TPMError(.password(hierarchy), error.description)
            }
        }

        /// Kept for the transaction, since later there may be no free slot for the key that salts it.
        private func sessionForPasswords() throws -> Session {
            if let passwordSession { return passwordSession }
            let salter: Handle = try primary(.storage(), in: nil)
            defer { flush(salter) }
            let session: Session = try startSession(saltedBy: salter)
            passwordSession = session
            return session
        }
    }
#endif
