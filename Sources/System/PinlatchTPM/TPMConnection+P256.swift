#if TPM
    import CPinlatchTSS
    import FoundationEssentials
    import PinlatchDeviceOpenSSL

    extension TPMConnection {
        /// ECDSA by a P-256 key, as two big-endian numbers. Only a key with no PIN can do without a session.
        package func sign(digest: Data, with key: Handle, authorization: Authorization?, session: Session?) throws
            -> (r: Data, s: Data)
        {
            // ECDSA reads a digest's leftmost 256 bits as a number (FIPS 186-5 §6.4.1). A TPM takes exactly 32 bytes.
            var number = TPM2B_DIGEST()
            try number.fill(with: digest.prefix(32).padded(to: 32))
            var scheme = TPMT_SIG_SCHEME()
            scheme.scheme = TPM2_ALG_ECDSA
            scheme.details.ecdsa.hashAlg = TPM2_ALG_SHA256
            // The null ticket: TPM_ST_HASHCHECK in TPM_RH_NULL.
            var ticket = TPMT_TK_HASHCHECK(
                tag: 0x8024, hierarchy: 0x4000_0007, digest: TPM2B_DIGEST())
            try authorize(key, with: authorization, in: session)
            let proof: ESYS_TR = try session.map { try use($0, encrypting: [.command]) } ?? ESYS_TR_PASSWORD
            return try receiving("sign") {
                Esys_Sign(context, key.value, proof, ESYS_TR_NONE, ESYS_TR_NONE, &number, &scheme, &ticket, &$0)
            } read: { (reply: inout TPMT_SIGNATURE) in
                guard reply.sigAlg == TPM2_ALG_ECDSA else {
                    throw TPMError(.other, "can't sign: the reply is not ECDSA")
                }
                return (reply.signature.ecdsa.signatureR.data, reply.signature.ecdsa.signatureS.data)
            }
        }

        /// ECDH between a P-256 key and an uncompressed point: the x coordinate, in 32 bytes.
        package func sharedSecret(of key: Handle, with point: Data, authorization: Authorization?, session: Session)
            throws
            -> WipedBytes
        {
            var peer = TPM2B_ECC_POINT()
            try peer.point.x.fill(with: point.dropFirst().prefix(32))
            try peer.point.y.fill(with: point.dropFirst(33))
            try authorize(key, with: authorization, in: session)
            let proof: ESYS_TR = try use(session, encrypting: [.command, .reply])
            return try receiving("agree on a secret") {
                Esys_ECDH_ZGen(context, key.value, proof, ESYS_TR_NONE, ESYS_TR_NONE, &peer, &$0)
            } read: { (reply: inout TPM2B_ECC_POINT) in
                pinlatch_tss_wipe_reply(context)
                let count = Int(reply.point.x.size)
                guard (1...32).contains(count) else {
                    throw TPMError(.other, "can't agree on a secret: the reply has \(count) bytes")
                }
                // A TPM may leave out leading zeros.
                return withUnsafeBytes(of: &reply.point.x.buffer) {
                    WipedBytes(joining: [Data(count: 32 - count), UnsafeRawBufferPointer(rebasing: $0[..<count])])
                }
            }
        }
    }
#endif
