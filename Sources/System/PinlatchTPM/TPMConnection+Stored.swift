#if TPM
    import CPinlatchTSS
    import FoundationEssentials

    extension TPMConnection {
        /// A persistent key or an NV index. It takes no slot, and is never flushed.
        package func stored(at number: UInt32) throws -> Handle {
            var value: ESYS_TR = ESYS_TR_NONE
            try check(
                Esys_TR_FromTPMPublic(context, number, ESYS_TR_NONE, ESYS_TR_NONE, ESYS_TR_NONE, &value),
                "find 0x\(String(number, radix: 16))")
            return Handle(value: value)
        }

        package func publicArea(of key: Handle) throws -> PublicArea {
            try receiving("read a public key") {
                Esys_ReadPublic(context, key.value, ESYS_TR_NONE, ESYS_TR_NONE, ESYS_TR_NONE, &$0, nil, nil)
            } read: { (reply: inout TPM2B_PUBLIC) in
                try PublicArea(reply)
            }
        }

        /// All that an NV index holds, which is nothing if it was never written.
        package func contents(ofIndex number: UInt32) throws -> Data {
            let index: Handle = try stored(at: number)
            let action: String = "read the NV index 0x\(String(number, radix: 16))"
            let about: TPMS_NV_PUBLIC = try receiving(action) {
                Esys_NV_ReadPublic(context, index.value, ESYS_TR_NONE, ESYS_TR_NONE, ESYS_TR_NONE, &$0, nil)
            } read: { (reply: inout TPM2B_NV_PUBLIC) in
                reply.nvPublic
            }
            guard about.attributes & TPMA_NV_WRITTEN != 0 else { return Data() }
            func read(as reader: ESYS_TR, proof: ESYS_TR) throws -> Data {
                try stride(from: 0, to: about.dataSize, by: Int(Self.pieceSize)).reduce(Data()) { contents, offset in
                    let count: UInt16 = min(Self.pieceSize, about.dataSize - offset)
                    return try contents
                        + receiving(action) {
                            Esys_NV_Read(
                                context, reader, index.value, proof, ESYS_TR_NONE, ESYS_TR_NONE, count, offset, &$0)
                        } read: { (reply: inout TPM2B_MAX_NV_BUFFER) in
                            reply.data
                        }
                }
            }
            // The owner comes first, since a wrong password for an index may count towards the lockout.
            let asOwner: Bool =
                try about.attributes & TPMA_NV_OWNERREAD != 0
                && (about.attributes & TPMA_NV_AUTHREAD == 0 || canUse(.owner))
            do {
                return try asOwner ? authorized(by: .owner, read) : read(as: index.value, proof: ESYS_TR_PASSWORD)
            } catch let error as TPMError where error.kind == .wrongAuthorization {
                throw TPMError(.other, "\(error); the index has a password of its own")
            }
        }

        /// Chips give 512 to 2,048 bytes at a time.
        private static let pieceSize: UInt16 = 512
    }

    extension TPM2B_MAX_NV_BUFFER: SizedBuffer {}
#endif
