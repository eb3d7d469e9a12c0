import CPinlatchOpenSSL
import FoundationEssentials

extension AsymmetricKey {
    /// A public key from an uncompressed point (SEC 1 §2.3.3) on a curve such as `P-256`.
    package convenience init(curve: String, point: Data) throws(OpenSSLError) {
        let action: String = "read the bytes as an uncompressed point on \(curve)"
        guard point.first == 4 else { throw OpenSSLError(action) }
        self.init(owning: try require(pinlatch_ec_public_key(curve, [UInt8](point), point.count), action))
    }

    package convenience init(x25519PublicKey raw: Data) throws(OpenSSLError) {
        let key: OpaquePointer? = EVP_PKEY_new_raw_public_key(EVP_PKEY_X25519, nil, [UInt8](raw), raw.count)
        self.init(owning: try require(key, "read \(raw.count) bytes as an X25519 public key, which has 32"))
    }

    package convenience init(x25519PrivateKey raw: WipedBytes) throws(OpenSSLError) {
        let key: OpaquePointer? = raw.withUnsafeBytes {
            EVP_PKEY_new_raw_private_key(EVP_PKEY_X25519, nil, $0.bytes, $0.count)
        }
        self.init(owning: try require(key, "read \(raw.count) bytes as an X25519 private key, which has 32"))
    }

    package var isX25519: Bool { EVP_PKEY_is_a(pointer, "X25519") == 1 }

    package var isP256: Bool {
        var name = [CChar](repeating: 0, count: 64)
        return discardingErrors {
            EVP_PKEY_is_a(pointer, "EC") == 1 && EVP_PKEY_get_group_name(pointer, &name, 64, nil) == 1
                && OBJ_sn2nid(name) == NID_X9_62_prime256v1
        }
    }

    /// An X25519 key's 32 bytes, or an elliptic-curve key's point, uncompressed however it was read.
    package func publicPoint() throws(OpenSSLError) -> Data {
        let action: String = "take the point from a public key"
        if isX25519 {
            var raw = [UInt8](repeating: 0, count: 32)
            var count: Int = 32
            try check(EVP_PKEY_get_raw_public_key(pointer, &raw, &count), action)
            return Data(raw)
        }
        let width: Int32 = (EVP_PKEY_get_bits(pointer) + 7) / 8
        var point = Data([4])
        for name in [OSSL_PKEY_PARAM_EC_PUB_X, OSSL_PKEY_PARAM_EC_PUB_Y] {
            var number: OpaquePointer?
            defer { BN_free(number) }
            try check(EVP_PKEY_get_bn_param(pointer, name, &number), action)
            var coordinate = [UInt8](repeating: 0, count: Int(max(0, width)))
            try check(BN_bn2binpad(number, &coordinate, width), action)
            point += coordinate
        }
        return point
    }

    /// Diffie-Hellman. OpenSSL validates the peer's key, and refuses X25519's all-zero result.
    package func sharedSecret(with peer: AsymmetricKey) throws(OpenSSLError) -> WipedBytes {
        let action: String = "agree on a secret with that public key"
        let context: OpaquePointer = try require(EVP_PKEY_CTX_new_from_pkey(nil, pointer, nil), action)
        defer { EVP_PKEY_CTX_free(context) }
        var count: Int = 0
        try check(EVP_PKEY_derive_init(context), action)
        try check(withExtendedLifetime(peer) { EVP_PKEY_derive_set_peer(context, peer.pointer) }, action)
        try check(EVP_PKEY_derive(context, nil, &count), action)
        return try WipedBytes(count: count) { output throws(OpenSSLError) in
            try check(EVP_PKEY_derive(context, output.bytes, &count), action)
        }
    }
}
