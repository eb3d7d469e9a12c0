#if TPM
    import FoundationEssentials
    import PinlatchDeviceOpenSSL
    import PinlatchTPM

    /// The endorsement key that a service uses, ready in one transaction. The same settings choose the same key.
    struct LoadedEndorsement {
        let handle: TPMConnection.Handle
        let key: EndorsementKey
        let needsPolicy: Bool
        let certificate: Data?

        init(in tpm: TPMConnection, kind: EndorsementKind?, certificate given: X509Certificate?) throws {
            let indices: [UInt32] = try tpm.handles(in: 0x01c0_0000...0x01c0_001f)
            let templates: [EndorsementTemplate] = try EndorsementTemplate.all(of: kind, in: tpm, indices: indices)
            if let given {
                guard let found = try Self(certifiedBy: ParsedCertificate(der: given.der), among: templates, in: tpm)
                else {
                    throw KeyError(
                        .badArgument,
                        "the EK certificate is not for this TPM's endorsement key\(kind.map { " of kind \($0)" } ?? ""); "
                            + "give the right one as `certificate`, or choose another `endorsement`")
                }
                self = found
                return
            }
            // A slot may be empty, or hold the certificate of a key that the TPM no longer has.
            for template in templates where indices.contains(template.index) {
                guard
                    let stored = ParsedCertificate.leading(in: try tpm.contents(ofIndex: template.index), limit: 1)
                        .first,
                    let found = try Self(certifiedBy: stored, among: [template], in: tpm)
                else { continue }
                self = found
                return
            }
            guard let template = templates.first, let found = try Self.find(template, matching: nil, in: tpm) else {
                throw KeyError(.tpm, "the TPM made no endorsement key of this kind; choose another `endorsement`")
            }
            (handle, key) = found
            needsPolicy = template.needsPolicy
            certificate = nil
        }

        /// Nil if none of the templates gives the certificate's key.
        private init?(
            certifiedBy parsed: ParsedCertificate, among templates: [EndorsementTemplate], in tpm: TPMConnection
        ) throws {
            guard let wanted = try? EndorsementKey(subjectPublicKeyInfo: parsed.subjectPublicKeyInfo()) else {
                return nil
            }
            for template in templates where template.kind == wanted.kind {
                guard let found = try Self.find(template, matching: wanted, in: tpm) else { continue }
                (handle, key) = found
                needsPolicy = template.needsPolicy
                certificate = try parsed.der()
                return
            }
            return nil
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
            return try match(tpm.primary(template.publicArea(), in: .endorsement))
        }
    }
#endif
