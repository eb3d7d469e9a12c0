#if TPM
    import CPinlatchTSS
    import FoundationEssentials

    /// A key as it is kept outside the TPM. Only its parent can load it.
    package struct WrappedKey: Sendable {
        package let publicArea: PublicArea
        /// A `TPM2B_PRIVATE`: encrypted, and bound to the public area, by keys of the parent's.
        package let privateArea: Data

        package init(publicArea: PublicArea, privateArea: Data) throws {
            self.publicArea = publicArea
            self.privateArea = privateArea
            _ = try privateValue()
        }

        func privateValue() throws -> TPM2B_PRIVATE {
            try unmarshal(privateArea, into: TPM2B_PRIVATE(), with: Tss2_MU_TPM2B_PRIVATE_Unmarshal)
        }
    }
#endif
