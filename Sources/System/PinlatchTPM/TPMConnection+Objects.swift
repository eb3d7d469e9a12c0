#if TPM
    import CPinlatchTSS
    import FoundationEssentials

    extension TPMConnection {
        /// The P-256 primary that TSS2 key files name as their parent. A chip is slow to derive it, so it is saved.
        package func storagePrimary() throws -> Handle {
            if let saved = savedPrimary.current {
                do { return try saved.load(in: self) } catch {
                    // Any other refusal means that the TPM was reset, cleared or replaced.
                    if error.kind == .full || error.kind == .unreachable { throw error }
                }
            }
            let template: PublicArea = try .p256([.confined, .userWithAuth, .noDA, .restricted, .decrypt])
            let primary: Handle = try createPrimary(template, in: ESYS_TR_RH_OWNER)
            let saved = SavedObject(primary, in: self)
            savedPrimary.withLock { $0 = saved }
            return primary
        }

        /// The hash of a key's public area, after its algorithm's number. ESAPI has checked it against that area.
        package func name(of object: Handle) throws -> Data {
            try receiving("name a key") {
                Esys_TR_GetName(context, object.value, &$0)
            } read: { (name: inout TPM2B_NAME) in
                withUnsafeBytes(of: name.name) { Data($0.prefix(Int(name.size))) }
            }
        }

        /// Makes a key. The session encrypts its PIN on the way in, and authenticates the reply.
        package func create(
            _ template: PublicArea, under parent: Handle, authorization: Authorization?, session: Session
        ) throws -> WrappedKey {
            var sensitive = TPM2B_SENSITIVE_CREATE()
            defer { wipe(&sensitive) }
            if let authorization { try sensitive.sensitive.userAuth.fill(with: authorization.value) }
            var area: TPM2B_PUBLIC = try template.value()
            var outside = TPM2B_DATA()
            var registers = TPML_PCR_SELECTION()
            var wrapped: UnsafeMutablePointer<TPM2B_PRIVATE>? = nil
            var made: UnsafeMutablePointer<TPM2B_PUBLIC>? = nil
            let secure: ESYS_TR = try use(session, encrypting: [.command, .reply])
            try check(
                Esys_Create(
                    context, parent.value, secure, ESYS_TR_NONE, ESYS_TR_NONE, &sensitive, &area, &outside, &registers,
                    &wrapped, &made, nil, nil, nil), "make a key")
            defer {
                Esys_Free(wrapped)
                Esys_Free(made)
            }
            guard let wrapped, let made else { throw TPMError(.other, "can't make a key: the reply is empty") }
            return try WrappedKey(
                publicArea: PublicArea(made.pointee),
                privateArea: marshal(wrapped.pointee, with: Tss2_MU_TPM2B_PRIVATE_Marshal))
        }

        /// Loads a key. Its PIN is not needed, and so not checked, until it is used.
        package func load(_ key: WrappedKey, under parent: Handle) throws -> Handle {
            var wrapped: TPM2B_PRIVATE = try key.privateValue()
            var area: TPM2B_PUBLIC = try key.publicArea.value()
            return try own("load the key") {
                Esys_Load(context, parent.value, ESYS_TR_PASSWORD, ESYS_TR_NONE, ESYS_TR_NONE, &wrapped, &area, &$0)
            }
        }

        func createPrimary(_ template: PublicArea, in hierarchy: ESYS_TR) throws -> Handle {
            var area: TPM2B_PUBLIC = try template.value()
            var sensitive = TPM2B_SENSITIVE_CREATE()
            var outside = TPM2B_DATA()
            var registers = TPML_PCR_SELECTION()
            do {
                return try own("make the primary key") {
                    Esys_CreatePrimary(
                        context, hierarchy, ESYS_TR_PASSWORD, ESYS_TR_NONE, ESYS_TR_NONE, &sensitive, &area, &outside,
                        &registers, &$0, nil, nil, nil, nil)
                }
            } catch {
                throw error.kind == .wrongAuthorization ? TPMError(.hierarchyPassword, error.description) : error
            }
        }
    }
#endif
