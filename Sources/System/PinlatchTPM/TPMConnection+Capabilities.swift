#if TPM
    import CPinlatchTSS

    extension TPMConnection {
        /// `TPM_PT` (TPM 2.0 Part 2 §6.13).
        package enum Property: UInt32 {
            case manufacturer = 0x105
            case permanent = 0x200
            case lockoutCounter = 0x20e
            case maximumAuthFailures = 0x20f
            case lockoutInterval = 0x210
        }

        package func value(of property: Property) throws -> UInt32 {
            try capability(TPM2_CAP_TPM_PROPERTIES, from: property.rawValue, count: 1) { reply in
                let first: TPMS_TAGGED_PROPERTY = reply.tpmProperties.tpmProperty.0
                // A TPM that lacks a property answers with the next.
                guard reply.tpmProperties.count > 0, first.property == property.rawValue else {
                    throw TPMError(.other, "the TPM does not give its property \(property)")
                }
                return first.value
            }
        }

        /// The handles in use in a range of at most 64, all of one type.
        package func handles(in range: ClosedRange<UInt32>) throws -> [UInt32] {
            try capability(TPM2_CAP_HANDLES, from: range.lowerBound, count: UInt32(clamping: range.count)) { reply in
                withUnsafeBytes(of: reply.handles.handle) {
                    $0.bindMemory(to: UInt32.self).prefix(Int(reply.handles.count)).filter { range.contains($0) }
                }
            }
        }

        private func capability<Result>(
            _ group: TPM2_CAP, from first: UInt32, count: UInt32, read: (TPMU_CAPABILITIES) throws -> Result
        ) throws -> Result {
            try receiving("ask the TPM about itself") {
                Esys_GetCapability(context, ESYS_TR_NONE, ESYS_TR_NONE, ESYS_TR_NONE, group, first, count, nil, &$0)
            } read: { (reply: inout TPMS_CAPABILITY_DATA) in
                guard reply.capability == group else { throw TPMError(.other, "the TPM answered another question") }
                return try read(reply.data)
            }
        }
    }
#endif
