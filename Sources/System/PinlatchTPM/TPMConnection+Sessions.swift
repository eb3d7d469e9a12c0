#if TPM
    import PinlatchDeviceOpenSSL
    import CPinlatchTSS

    extension TPMConnection {
        /// A salted HMAC session. It proves a PIN without sending it, and the salt keeps a listener from trying guesses.
        package struct Session {
            fileprivate let handle: Handle
        }

        /// The direction in which a session encrypts the first parameter. The TPM names them from its own side.
        enum Direction {
            case command, reply

            fileprivate var flag: TPMA_SESSION { self == .command ? TPMA_SESSION_DECRYPT : TPMA_SESSION_ENCRYPT }
        }

        /// The salt is encrypted to `key`, which can be flushed afterwards.
        package func startSession(saltedBy key: Handle) throws -> Session {
            var cipher = TPMT_SYM_DEF(
                algorithm: TPM2_ALG_AES, keyBits: TPMU_SYM_KEY_BITS(aes: 128), mode: TPMU_SYM_MODE(aes: TPM2_ALG_CFB))
            let handle: Handle = try own("start a session") {
                Esys_StartAuthSession(
                    context, key.value, ESYS_TR_NONE, ESYS_TR_NONE, ESYS_TR_NONE, ESYS_TR_NONE, nil, TPM2_SE_HMAC,
                    &cipher,
                    TPM2_ALG_SHA256, &$0)
            }
            return Session(handle: handle)
        }

        /// Sets a session up for the next command.
        func use(_ session: Session, encrypting directions: [Direction]) throws -> ESYS_TR {
            // It lasts whether the command fails or not, so that it is always ours to flush.
            let flags: TPMA_SESSION = directions.reduce(TPMA_SESSION_CONTINUESESSION) { $0 | $1.flag }
            try check(Esys_TRSess_SetAttributes(context, session.handle.value, flags, 0xff), "set up a session")
            return session.handle.value
        }

        /// Gives ESAPI a key's PIN. With no session it would go to the TPM in the clear, so that is refused.
        func authorize(_ key: Handle, with authorization: Authorization?, in session: Session?) throws {
            guard let authorization else { return }
            guard session != nil else { throw TPMError(.other, "a PIN needs a session") }
            var value = TPM2B_DIGEST()
            defer { wipe(&value) }
            try value.fill(with: authorization.value)
            try check(Esys_TR_SetAuth(context, key.value, &value), "take the PIN")
        }
    }

    /// A PIN as a TPM takes it: at most 32 bytes, with no zero at the end (TPM 2.0 Part 1 §19.6.4).
    package struct Authorization: Sendable {
        let value: WipedBytes

        init(value: WipedBytes) { self.value = value }

        /// A longer PIN is hashed, as ESAPI does for other programs. So is one that ends in a zero: the TPM would drop
        /// that, and take a shorter PIN, or none, for the same.
        package init(pin: WipedBytes) throws {
            let fits: Bool = pin.count <= 32 && pin.withUnsafeBytes { ($0.last ?? 0) != 0 }
            let bytes: WipedBytes = fits ? pin : try pin.sha256()
            value = bytes[0..<bytes.withUnsafeBytes { ($0.lastIndex { $0 != 0 } ?? -1) + 1 }]
        }
    }
#endif
