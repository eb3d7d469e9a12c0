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
        /// The parent's name, from the file or else from the first use. No session is salted by any other key.
        private let parent: Locked<String?>

        /// Where the TCG's provisioning guidance puts the storage key that all programs share.
        private static let storageHandle: UInt32 = 0x8100_0001

        init(generatingIn device: TPMDevice, pin: WipedBytes?) throws(KeyError) {
            let authorization: Authorization? = try failing(as: .unavailable) { try pin.map(Authorization.init) }
            // With noDA, other keys' wrong PINs can't lock out a key that has none.
            let attributes: PublicArea.Attributes = [
                .confined, .userWithAuth, .sign, .decrypt, pin == nil ? .noDA : [],
            ]
            let file: TPMKeyFile = try device.transaction { tpm in
                func make(under parent: TPMConnection.Handle, at place: UInt32?) throws -> TPMKeyFile {
                    let key: WrappedKey = try tpm.create(
                        .p256(attributes), under: parent, authorization: authorization,
                        session: tpm.startSession(saltedBy: parent))
                    return TPMKeyFile(
                        key: key, hasPIN: pin != nil, parent: try tpm.name(of: parent).hex, parentHandle: place)
                }
                // Under the persistent key, a key outlasts the setting of an owner password. But one that counts wrong
                // passwords would bring the lockout on keys that have no PIN, so it is the last resort.
                if let stored = try tpm.storageKey(at: Self.storageHandle),
                    try !stored.countsWrongPasswords || !tpm.canUse(.owner)
                {
                    do { return try make(under: stored.handle, at: Self.storageHandle) } catch let error as TPMError
                        where error.kind == .wrongAuthorization
                    {}
                }
                return try make(under: tpm.storagePrimary(), at: nil)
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

        package func signature(ofDigest digest: Data) throws(KeyError) -> Data { try sign(digest, urgentUntil: nil) }

        package func urgentSignature(ofDigest digest: Data, until deadline: ContinuousClock.Instant) throws(KeyError)
            -> Data
        {
            try sign(digest, urgentUntil: deadline)
        }

        private func sign(_ digest: Data, urgentUntil deadline: ContinuousClock.Instant?) throws(KeyError) -> Data {
            try device.transaction(urgentUntil: deadline) { tpm in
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
            let expected: String? = parent.current
            let primary: TPMConnection.Handle = try findParent(named: expected, in: tpm)
            defer { tpm.flush(primary) }
            let key: TPMConnection.Handle
            do { key = try tpm.load(file.key, under: primary) } catch let error as TPMError
                where error.kind == .badParameter
            {
                throw expected == nil
                    ? Self.otherTPM(", or its file was changed") : TPMKeyFile.damaged("the TPM that made it refuses it")
            } catch let error as TPMError where error.kind == .wrongAuthorization {
                throw KeyError(.tpm, "the TPM's storage key has a password; store it again without one")
            }
            let found: String = try tpm.name(of: primary).hex
            parent.withLock { $0 = found }
            return (key, try session(primary))
        }

        /// Looks where the file says, and then in the other place: the persistent key may be the standard primary.
        private func findParent(named name: String?, in tpm: TPMConnection) throws -> TPMConnection.Handle {
            var failure: any Error = Self.otherTPM(
                file.parentHandle.map { ", or the storage key 0x\(String($0, radix: 16)) is gone" } ?? "")
            let other: UInt32? = file.parentHandle == nil ? Self.storageHandle : nil
            for place in name == nil ? [file.parentHandle] : [file.parentHandle, other] {
                do {
                    guard let found = try place.map({ try tpm.storageKey(at: $0)?.handle }) ?? tpm.storagePrimary()
                    else { continue }
                    if try name == nil || name == tpm.name(of: found).hex { return found }
                    tpm.flush(found)
                } catch let error as TPMError where error.kind == .password(.owner) {
                    if file.parentHandle == nil { failure = error }
                }
            }
            throw failure
        }

        private static func otherTPM(_ alternative: String) -> KeyError {
            KeyError(
                .otherTPM,
                "the key was made in another TPM, or in this one before it was cleared\(alternative); "
                    + "use it where it was made, or make a new key")
        }
    }
#endif
