#if TPM
    import CPinlatchTSS
    import FoundationEssentials

    /// A key's `TPM2B_PUBLIC`, or a template for one (TPM 2.0 Part 2 §12.2).
    package struct PublicArea: Sendable {
        /// `TPMA_OBJECT`.
        package struct Attributes: OptionSet, Sendable {
            package let rawValue: UInt32

            package init(rawValue: UInt32) { self.rawValue = rawValue }

            package static let fixedTPM: Self = .init(rawValue: TPMA_OBJECT_FIXEDTPM)
            package static let fixedParent: Self = .init(rawValue: TPMA_OBJECT_FIXEDPARENT)
            package static let sensitiveDataOrigin: Self = .init(rawValue: TPMA_OBJECT_SENSITIVEDATAORIGIN)
            package static let userWithAuth: Self = .init(rawValue: TPMA_OBJECT_USERWITHAUTH)
            package static let noDA: Self = .init(rawValue: TPMA_OBJECT_NODA)
            package static let restricted: Self = .init(rawValue: TPMA_OBJECT_RESTRICTED)
            package static let decrypt: Self = .init(rawValue: TPMA_OBJECT_DECRYPT)
            package static let sign: Self = .init(rawValue: TPMA_OBJECT_SIGN_ENCRYPT)

            /// Made inside the TPM, and unable to leave it.
            package static let confined: Self = [.fixedTPM, .fixedParent, .sensitiveDataOrigin]
        }

        package let encoding: Data
        package let attributes: Attributes
        package let hasPolicy: Bool
        /// The uncompressed point, if this is a P-256 key with SHA-256 names that is tied to no scheme.
        package let plainP256Point: Data?

        package init(encoding: Data) throws {
            try self.init(unmarshal(encoding, into: TPM2B_PUBLIC(), with: Tss2_MU_TPM2B_PUBLIC_Unmarshal))
            // The library does not compare the outer size with what it reads.
            guard self.encoding == encoding else {
                throw TPMError(.other, "can't read a public area: its size is wrong")
            }
        }

        init(_ value: TPM2B_PUBLIC) throws {
            let area: TPMT_PUBLIC = value.publicArea
            encoding = try marshal(value, with: Tss2_MU_TPM2B_PUBLIC_Marshal)
            attributes = Attributes(rawValue: area.objectAttributes)
            hasPolicy = area.authPolicy.size != 0
            let curve: TPMS_ECC_PARMS = area.parameters.eccDetail
            guard area.type == TPM2_ALG_ECC, area.nameAlg == TPM2_ALG_SHA256, curve.curveID == TPM2_ECC_NIST_P256,
                curve.scheme.scheme == TPM2_ALG_NULL
            else {
                plainP256Point = nil
                return
            }
            plainP256Point = Data([4]) + area.unique.ecc.x.data.padded(to: 32) + area.unique.ecc.y.data.padded(to: 32)
        }

        /// A template for a P-256 key. One that is restricted and decrypts is a parent, and wraps with AES-128.
        package static func p256(_ attributes: Attributes) throws -> PublicArea {
            var curve = TPMS_ECC_PARMS()
            curve.curveID = TPM2_ECC_NIST_P256
            curve.scheme.scheme = TPM2_ALG_NULL
            curve.kdf.scheme = TPM2_ALG_NULL
            curve.symmetric.algorithm = TPM2_ALG_NULL
            if attributes.isSuperset(of: [.restricted, .decrypt]) {
                curve.symmetric = TPMT_SYM_DEF_OBJECT(
                    algorithm: TPM2_ALG_AES, keyBits: TPMU_SYM_KEY_BITS(aes: 128),
                    mode: TPMU_SYM_MODE(aes: TPM2_ALG_CFB))
            }
            var template = TPM2B_PUBLIC()
            template.publicArea.type = TPM2_ALG_ECC
            template.publicArea.nameAlg = TPM2_ALG_SHA256
            template.publicArea.objectAttributes = attributes.rawValue
            template.publicArea.parameters.eccDetail = curve
            return try PublicArea(template)
        }

        /// The template of the standard primary.
        static func storage() throws -> PublicArea {
            try p256([.confined, .userWithAuth, .noDA, .restricted, .decrypt])
        }

        func value() throws -> TPM2B_PUBLIC {
            try unmarshal(encoding, into: TPM2B_PUBLIC(), with: Tss2_MU_TPM2B_PUBLIC_Unmarshal)
        }
    }

    extension Data {
        /// The same big-endian number in at least `width` bytes.
        func padded(to width: Int) -> Data { Data(count: Swift.max(0, width - count)) + self }
    }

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
