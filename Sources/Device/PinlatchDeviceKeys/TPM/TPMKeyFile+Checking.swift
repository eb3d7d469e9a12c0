#if TPM
    import PinlatchTPM

    extension TPMKeyFile {
        /// The public half, if the key has all that a device key promises. The TPM loads no key whose public area was
        /// changed, so these claims hold once it has.
        package func checkedPublicKey() throws(KeyError) -> DevicePublicKey {
            let area: PublicArea = key.publicArea
            guard area.attributes.isSuperset(of: .confined) else {
                throw Self.unsupported("it is not fixed to the TPM, or was made outside it, so there may be copies")
            }
            guard let point = area.plainP256Point else {
                throw Self.unsupported("it is not a P-256 key with SHA-256 names and no fixed scheme")
            }
            guard area.attributes.isSuperset(of: [.sign, .decrypt]), !area.attributes.contains(.restricted) else {
                throw Self.unsupported("it can't both sign and agree on secrets")
            }
            guard area.attributes.contains(.userWithAuth), !area.hasPolicy else {
                throw Self.unsupported("a policy governs its use")
            }
            guard !hasPIN || !area.attributes.contains(.noDA) else {
                throw Self.unsupported("it has a PIN, but the TPM would not count wrong ones")
            }
            guard let publicKey = try? DevicePublicKey(x963Representation: point) else {
                throw Self.damaged("its point is not on the curve")
            }
            return publicKey
        }
    }
#endif
