#if TPM
    import PinlatchSupport
    import FoundationEssentials
    import PinlatchTPM

    /// A template from the TCG's EK Credential Profile. A TPM always derives the same key from it.
    struct EndorsementTemplate {
        let kind: EndorsementKind
        /// The NV index of the key's certificate.
        let index: UInt32

        /// L-1, H-1, L-2, H-2 and H-3, in the order of preference.
        static let all: [Self] = [
            Self(kind: .rsa2048, index: 0x01c0_0002), Self(kind: .rsa2048, index: 0x01c0_0012),
            Self(kind: .p256, index: 0x01c0_000a), Self(kind: .p256, index: 0x01c0_0014),
            Self(kind: .p384, index: 0x01c0_0016),
        ]

        /// A key of the low range lacks `userWithAuth`.
        var isLowRange: Bool { index < 0x01c0_0012 }

        func publicArea() throws -> PublicArea {
            let number = Data(count: isLowRange ? kind.curve?.width ?? 256 : 0).sized
            return try PublicArea(encoding: (head + (kind == .rsa2048 ? number : number + number)).sized)
        }

        /// Nil if the key is not of this template.
        func key(in area: PublicArea) throws -> EndorsementKey? {
            var reader = WireReader(area.encoding.dropFirst(2), of: "the endorsement key")
            guard (try? reader.bytes(head.count)) == head else { return nil }
            guard let curve = kind.curve else { return try EndorsementKey(kind, number: reader.sized()) }
            return try EndorsementKey(kind, number: reader.point(width: curve.width))
        }

        /// A `TPMT_PUBLIC` up to its `unique` field.
        private var head: Data {
            let type: UInt16 = kind == .rsa2048 ? 0x01 : 0x23
            let hash: UInt16 = kind == .p384 ? 0x0c : 0x0b
            // Restricted, decrypts, confined and adminWithPolicy.
            let attributes: [UInt16] = [0x0003, isLowRange ? 0x00b2 : 0x00f2]
            let policy: [UInt16] = isLowRange ? Self.policyA : kind == .p384 ? Self.policyB384 : Self.policyB256
            // AES in CFB mode, and no scheme.
            let cipher: [UInt16] = [0x06, kind == .p384 ? 256 : 128, 0x43, 0x10]
            // The size and the default exponent, or the curve and no KDF.
            let details: [UInt16] = kind == .rsa2048 ? [2048, 0, 0] : [kind == .p384 ? 4 : 3, 0x10]
            return Data(shorts: [type, hash] + attributes) + Data(shorts: policy).sized + Data(shorts: cipher + details)
        }

        private static let policyA: [UInt16] = [
            0x8371, 0x9767, 0x4484, 0xb3f8, 0x1a90, 0xcc8d, 0x46a5, 0xd724, 0xfd52, 0xd76e, 0x0652, 0x0b64, 0xf2a1,
            0xda1b, 0x3314, 0x69aa,
        ]
        private static let policyB256: [UInt16] = [
            0xca3d, 0x0a99, 0xa2b9, 0x3906, 0xf7a3, 0x3424, 0x14ef, 0xcfb3, 0xa385, 0xd44c, 0xd1fd, 0x4590, 0x89d1,
            0x9b50, 0x71c0, 0xb7a0,
        ]
        private static let policyB384: [UInt16] = [
            0xb26e, 0x7d28, 0xd11a, 0x50bc, 0x53d8, 0x82bc, 0xf5fd, 0x3a1a, 0x0741, 0x48bb, 0x35d3, 0xb4e4, 0xcb1c,
            0x0ad9, 0xbde4, 0x19ca, 0xcb47, 0xba09, 0x6996, 0x4615, 0x0f9f, 0xc000, 0xf3f8, 0x0e12,
        ]
    }
#endif
