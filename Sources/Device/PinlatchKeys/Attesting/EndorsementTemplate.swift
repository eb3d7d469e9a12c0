#if TPM
    import FoundationEssentials
    import PinlatchSupport
    import PinlatchTPM

    /// A template by the TCG's EK Credential Profile. A TPM always derives the same key from it.
    struct EndorsementTemplate {
        let kind: EndorsementKind
        /// The NV index of the key's certificate.
        let index: UInt32
        /// A `TPMT_PUBLIC` up to its `unique` field, and that field.
        private var head: Data
        private var unique: Data

        /// L-1, H-1, L-2, H-2 and H-3, in the order of preference.
        private static let defaults: [Self] = [
            Self(.rsa2048, at: 0x01c0_0002), Self(.rsa2048, at: 0x01c0_0012), Self(.p256, at: 0x01c0_000a),
            Self(.p256, at: 0x01c0_0014), Self(.p384, at: 0x01c0_0016),
        ]

        /// The default templates of a kind, or of all. Each comes after the one that this TPM's maker stored in its place.
        static func all(of kind: EndorsementKind?, in tpm: TPMConnection, indices: [UInt32]) throws -> [Self] {
            func contents(_ index: UInt32) throws -> Data {
                indices.contains(index) ? try tpm.contents(ofIndex: index) : Data()
            }
            return try defaults.filter { kind == nil || $0.kind == kind }.flatMap { standard -> [Self] in
                let nonce: Data = try standard.isLowRange ? contents(standard.index + 1) : Data()
                let template: Data = try contents(standard.index + (standard.isLowRange ? 2 : 1))
                guard !nonce.isEmpty || !template.isEmpty, let own = try? standard.changed(to: template, nonce: nonce)
                else { return [standard] }
                return [own, standard]
            }
        }

        /// Whether it lacks `userWithAuth`, as the default templates of the low range do.
        var needsPolicy: Bool { head[7] & 0x40 == 0 }

        func publicArea() throws -> PublicArea { try PublicArea(encoding: (head + unique).sized) }

        /// Nil if the key is not of this template.
        func key(in area: PublicArea) throws -> EndorsementKey? {
            var reader = WireReader(area.encoding.dropFirst(2), of: "the endorsement key")
            guard (try? reader.bytes(head.count)) == head else { return nil }
            guard let curve = kind.curve else { return try EndorsementKey(kind, number: reader.sized()) }
            return try EndorsementKey(kind, number: reader.point(width: curve.width))
        }

        private init(_ kind: EndorsementKind, at index: UInt32) {
            self.kind = kind
            self.index = index
            head = Data()
            unique = Data()
            // Restricted, decrypts, confined and adminWithPolicy.
            let attributes: [UInt16] = [0x0003, isLowRange ? 0x00b2 : 0x00f2]
            let policy: [UInt16] = isLowRange ? Self.policyA : kind == .p384 ? Self.policyB384 : Self.policyB256
            head = algorithms + Data(shorts: attributes) + Data(shorts: policy).sized + parameters
            unique = uniqueField(from: Data(), width: isLowRange ? width : 0)
        }

        /// Nil for a template with other algorithms, since a server takes those from the kind.
        private func changed(to template: Data, nonce: Data) throws -> Self? {
            var own: Self = self
            if !template.isEmpty {
                var reader = WireReader(template, of: "the stored template")
                guard try reader.bytes(algorithms.count) == algorithms else { return nil }
                own.head = try algorithms + reader.bytes(4) + reader.sized().sized + parameters
                guard try reader.bytes(parameters.count) == parameters else { return nil }
                own.unique = try reader.sized().sized + (kind == .rsa2048 ? Data() : reader.sized().sized)
            }
            guard nonce.count <= width else { return nil }
            if !nonce.isEmpty { own.unique = uniqueField(from: nonce, width: width) }
            return own
        }

        private var isLowRange: Bool { index < 0x01c0_0012 }
        private var width: Int { kind.curve?.width ?? 256 }

        /// The key's type, and the hash of its name.
        private var algorithms: Data { Data(shorts: [kind == .rsa2048 ? 0x01 : 0x23, kind == .p384 ? 0x0c : 0x0b]) }

        /// AES in CFB mode and no scheme; then the size and the default exponent, or the curve and no KDF.
        private var parameters: Data {
            let details: [UInt16] = kind == .rsa2048 ? [2048, 0, 0] : [kind == .p384 ? 4 : 3, 0x10]
            return Data(shorts: [0x06, kind == .p384 ? 256 : 128, 0x43, 0x10] + details)
        }

        /// The nonce, filled up with zeros, as the modulus or as x.
        private func uniqueField(from nonce: Data, width: Int) -> Data {
            (nonce + Data(count: width - nonce.count)).sized + (kind == .rsa2048 ? Data() : Data(count: width).sized)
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
