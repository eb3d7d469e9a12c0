#if TPM
    import FoundationEssentials
    import PinlatchDeviceOpenSSL
    import PinlatchSupport
    import PinlatchTPM

    /// A private key that only a TPM can unwrap. It is loaded for each use, and flushed after it.
    package struct TPMKey: KeyHolder {
        package let publicKey: DevicePublicKey
        package let pem: WipedBytes
        private let device: TPMDevice
        package let file: TPMKeyFile
        package let authorization: Authorization?
        /// The primary's name, from the file or else from the first use. No session is salted by any other key.
        private let parent: Locked<String?>

        init(generatingIn device: TPMDevice, pin: WipedBytes?) throws(KeyError) {
            let authorization: Authorization? = try failing(as: .unavailable) { try pin.map(Authorization.init) }
            // With noDA, other keys' wrong PINs can't lock out a key that has none.
            let attributes: PublicArea.Attributes = [
                .confined, .userWithAuth, .sign, .decrypt, pin == nil ? .noDA : [],
            ]
            let file: TPMKeyFile = try device.transaction { tpm in
                let primary: TPMConnection.Handle = try tpm.storagePrimary()
                let key: WrappedKey = try tpm.create(
                    .p256(attributes), under: primary, authorization: authorization,
                    session: tpm.startSession(saltedBy: primary))
                return TPMKeyFile(key: key, hasPIN: pin != nil, parent: try tpm.name(of: primary).hex)
            }
            try self.init(
                file, pem: WipedBytes(copying: failing(as: .unavailable) { try file.pem() }), in: device, pin: pin)
        }

        init(pem: WipedBytes, in device: TPMDevice, pin: WipedBytes?) throws(KeyError) {
            try self.init(TPMKeyFile(pem: pem.data), pem: pem, in: device, pin: pin)
            // A TPM checks a PIN only when the key is used. Unlike a signature, this shows a listener nothing.
            _ = try sharedSecret(with: publicKey)
        }

        private init(_ file: TPMKeyFile, pem: WipedBytes, in device: TPMDevice, pin: WipedBytes?) throws(KeyError) {
            publicKey = try file.checkedPublicKey()
            // Neither mistake reaches the TPM, which would count it.
            guard pin != nil || !file.hasPIN else { throw KeyError(.needsPIN, "the key has a PIN; give it") }
            guard pin == nil || file.hasPIN else { throw KeyError(.wrongPIN, "the key has no PIN; give none") }
            authorization = try failing(as: .unavailable) { try pin.map(Authorization.init) }
            parent = Locked(file.parent)
            self.pem = pem
            self.device = device
            self.file = file
        }

        package func signature(ofDigest digest: Data) throws(KeyError) -> Data { try sign(digest, isUrgent: false) }

        package func urgentSignature(ofDigest digest: Data) throws(KeyError) -> Data {
            try sign(digest, isUrgent: true)
        }

        private func sign(_ digest: Data, isUrgent: Bool) throws(KeyError) -> Data {
            try device.transaction(isUrgent: isUrgent) { tpm in
                let (key, session): (TPMConnection.Handle, TPMConnection.Session?) = try load(in: tpm) { primary in
                    authorization == nil ? nil : try tpm.startSession(saltedBy: primary)
                }
                let (r, s): (Data, Data) = try tpm.sign(
                    digest: digest, with: key, authorization: authorization, session: session)
                return TPMEncoding.signature(r: r, s: s)
            }
        }

        package func sharedSecret(with peer: DevicePublicKey) throws(KeyError) -> WipedBytes {
            try device.transaction { tpm in
                let (key, session): (TPMConnection.Handle, TPMConnection.Session) = try load(
                    in: tpm, session: tpm.startSession)
                return try tpm.sharedSecret(
                    of: key, with: peer.x963Representation, authorization: authorization, session: session)
            }
        }

        /// Loads the key, and lends its parent to `session` before that is flushed.
        package func load<Session>(in tpm: TPMConnection, session: (TPMConnection.Handle) throws -> Session) throws
            -> (TPMConnection.Handle, Session)
        {
            let primary: TPMConnection.Handle = try tpm.storagePrimary()
            defer { tpm.flush(primary) }
            let found: String = try tpm.name(of: primary).hex
            let expected: String? = parent.current
            guard expected == nil || expected == found else { throw Self.otherTPM("") }
            let key: TPMConnection.Handle
            do { key = try tpm.load(file.key, under: primary) } catch let error as TPMError
                where error.kind == .badParameter
            {
                throw expected == nil
                    ? Self.otherTPM(", or its file was changed") : TPMKeyFile.damaged("the TPM that made it refuses it")
            }
            parent.withLock { $0 = found }
            return (key, try session(primary))
        }

        private static func otherTPM(_ alternative: String) -> KeyError {
            KeyError(
                .otherTPM,
                "the key was made in another TPM, or in this one before it was cleared\(alternative); "
                    + "use it where it was made, or make a new key")
        }
    }
#endif
