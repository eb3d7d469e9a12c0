#if TPM
    import PinlatchTPM

    extension TPMStatus {
        init(asking tpm: TPMConnection) throws {
            let maker: UInt32 = try tpm.value(of: .manufacturer)
            let letters: [UInt8] = [24, 16, 8, 0].map { (shift: UInt32) in UInt8(truncatingIfNeeded: maker >> shift) }
            let flags: UInt32 = try tpm.value(of: .permanent)
            let indices: [UInt32] = try tpm.handles(in: 0x01c0_0000...0x01c0_001f)
            try self.init(
                manufacturer: String(decoding: letters.filter { (0x21...0x7e).contains($0) }, as: UTF8.self),
                hasEndorsementCertificate: indices.contains(where: Self.certificateIndices.contains),
                hasLockoutPassword: flags & Self.lockoutAuthSet != 0, isLockedOut: flags & Self.inLockout != 0,
                failedTries: Int(tpm.value(of: .lockoutCounter)),
                maximumTries: Int(tpm.value(of: .maximumAuthFailures)),
                recoveryInterval: .seconds(tpm.value(of: .lockoutInterval)))
        }

        /// Bits of `TPMA_PERMANENT` (TPM 2.0 Part 2 §8.6).
        private static let lockoutAuthSet: UInt32 = 1 << 2
        private static let inLockout: UInt32 = 1 << 9

        /// Where the TCG's EK Credential Profile puts certificates: two in its low range, and one a key type in its high.
        private static let certificateIndices: Set<UInt32> = [
            0x01c0_0002, 0x01c0_000a, 0x01c0_0012, 0x01c0_0014, 0x01c0_0016, 0x01c0_0018, 0x01c0_001a, 0x01c0_001c,
            0x01c0_001e,
        ]
    }
#endif
