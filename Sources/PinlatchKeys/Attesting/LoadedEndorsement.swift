#if TPM
    import Foundation
    import PinlatchOpenSSL
    import PinlatchTPM

    /// The endorsement key that a service uses, ready in one transaction. The same settings choose the same key.
    struct LoadedEndorsement {
        let handle: TPMConnection.Handle
        let key: EndorsementKey
        let needsPolicy: Bool
        let certificate: Data?

        init(in tpm: TPMConnection, kind: EndorsementKind?, certificate given: X509Certificate?) throws {
            var templates: [EndorsementTemplate] = EndorsementTemplate.all.filter { kind == nil || $0.kind == kind }
            var parsed: ParsedCertificate? = try given.map { try ParsedCertificate(der: $0.der) }
            let indices: [UInt32] = given == nil ? try tpm.handles(in: 0x01c0_0000...0x01c0_001f) : []
            for template in templates where parsed == nil && indices.contains(template.index) {
                parsed = ParsedCertificate.leading(in: try tpm.contents(ofIndex: template.index), limit: 1).first
                guard parsed != nil else { throw Self.unusable("at 0x\(String(template.index, radix: 16)) is damaged") }
                templates = [template]
            }
            let wanted: EndorsementKey? = try parsed.map { certificate in
                try failing(as: .badArgument) {
                    try EndorsementKey(subjectPublicKeyInfo: certificate.subjectPublicKeyInfo())
                }
            }
            for template in templates where wanted == nil || wanted?.kind == template.kind {
                guard let found = try Self.find(template, matching: wanted, in: tpm) else { continue }
                (handle, key) = found
                needsPolicy = template.isLowRange
                certificate = try parsed?.der()
                return
            }
            throw Self.unusable("is not for this TPM's endorsement key\(kind.map { " of kind \($0)" } ?? "")")
        }

        /// The intermediates that some chips store, as one run of DER across several indices.
        static func storedIntermediates(in tpm: TPMConnection) throws -> [Data] {
            let pieces: [Data] = try tpm.handles(in: 0x01c0_0100...0x01c0_010f).map(tpm.contents)
            return try ParsedCertificate.leading(in: Data(pieces.joined()), limit: 16).map { try $0.der() }
        }

        /// A chip can take a minute to derive an RSA key, so a persistent copy comes first.
        private static func find(
            _ template: EndorsementTemplate, matching wanted: EndorsementKey?, in tpm: TPMConnection
        )
            throws -> (TPMConnection.Handle, EndorsementKey)?
        {
            func match(_ handle: TPMConnection.Handle) throws -> (TPMConnection.Handle, EndorsementKey)? {
                guard let key = try template.key(in: tpm.publicArea(of: handle)), wanted == nil || wanted == key else {
                    tpm.flush(handle)
                    return nil
                }
                return (handle, key)
            }
            for number in try tpm.handles(in: 0x8101_0000...0x8101_003f) {
                if let found = try match(tpm.stored(at: number)) { return found }
            }
            return try match(tpm.endorsementPrimary(template.publicArea()))
        }

        private static func unusable(_ fault: String) -> KeyError {
            KeyError(
                .badArgument,
                "the EK certificate \(fault); give the right one as `certificate`, or choose another `endorsement`")
        }
    }
#endif
