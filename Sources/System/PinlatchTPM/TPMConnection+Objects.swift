#if TPM
    import CPinlatchTSS
    import FoundationEssentials
    import PinlatchDeviceOpenSSL
    import PinlatchSupport

    extension TPMConnection {
        /// The P-256 primary that TSS2 key files name as their parent. A chip is slow to derive it, so it is saved.
        package func storagePrimary() throws -> Handle {
            if let saved = savedPrimary.current {
                do { return try saved.load(in: self) } catch {
                    // Any other refusal means that the TPM was reset, cleared or replaced.
                    if error.kind == .full || error.kind == .unreachable { throw error }
                }
            }
            let primary: Handle = try primary(.storage(), in: .owner)
            let saved = SavedObject(primary, in: self)
            savedPrimary.withLock { $0 = saved }
            return primary
        }

        /// The persistent key at this handle, if there is one that can be the parent of a key that never leaves the TPM.
        package func storageKey(at number: UInt32) throws -> (handle: Handle, countsWrongPasswords: Bool)? {
            guard try !handles(in: number...number).isEmpty else { return nil }
            let key: Handle = try stored(at: number)
            let area: PublicArea = try rememberedArea(of: key)
            // ESAPI takes a persistent key's name on trust, so an impostor could show the right name with a key of its own.
            guard area.attributes.isSuperset(of: [.confined, .userWithAuth, .restricted, .decrypt]),
                try name(of: key) == Data([0, 0x0b]) + area.encoding.dropFirst(2).sha256()
            else { return nil }
            return (key, !area.attributes.contains(.noDA))
        }

        /// The public area that ESAPI will encrypt a salt to. Its record is a handle, the name, a type and then the area.
        private func rememberedArea(of key: Handle) throws -> PublicArea {
            var bytes: UnsafeMutablePointer<UInt8>?
            var count: Int = 0
            try check(Esys_TR_Serialize(context, key.value, &bytes, &count), "read the storage key")
            defer { Esys_Free(bytes) }
            var reader = WireReader(Data(UnsafeBufferPointer(start: bytes, count: count)), of: "the storage key")
            _ = try (reader.bytes(4), reader.sized(), reader.bytes(4))
            let area: Data = try reader.sized()
            return try PublicArea(encoding: Data([UInt8(area.count >> 8), UInt8(area.count & 0xff)]) + area)
        }

        /// The hash of a key's public area, after its algorithm's number. For a primary, ESAPI has checked it.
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
    }
#endif
