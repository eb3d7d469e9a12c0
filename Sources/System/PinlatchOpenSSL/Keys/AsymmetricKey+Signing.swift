import CPinlatchOpenSSL
import FoundationEssentials

/// Makes an ECDSA signature of a digest, in DER. The digest is of whichever hash the handshake chose, so it may be
/// longer or shorter than the curve's order. What it throws is shown to the app, and must hold no secret.
package typealias DigestSigner = @Sendable (_ digest: Data) throws -> Data

extension AsymmetricKey {
    /// The elliptic-curve key of a certificate, whose private half is wherever `sign` reaches.
    static func signingElsewhere(
        for certificate: ParsedCertificate, by sign: @escaping DigestSigner, onFailure: @escaping (String) -> Void
    ) throws(OpenSSLError) -> AsymmetricKey {
        let action: String = "make a key that signs elsewhere"
        let method: OpaquePointer = try require(Delegate.method, action)
        let publicKey: OpaquePointer = try require(X509_get0_pubkey(certificate.pointer), action)
        var inner: OpaquePointer?
        let key = AsymmetricKey(
            owning: try require(pinlatch_ec_key_new(publicKey, method, &inner), action))
        guard let inner, AttachmentSlot.ellipticKey.attach(Delegate(sign: sign, onFailure: onFailure), to: inner) else {
            throw OpenSSLError(action)
        }
        return key
    }

    /// What a `DigestSigner` returns, from an elliptic-curve key in memory.
    package func signature(ofDigest digest: Data) throws(OpenSSLError) -> Data {
        let context: OpaquePointer = try require(EVP_PKEY_CTX_new_from_pkey(nil, pointer, nil), "sign")
        defer { EVP_PKEY_CTX_free(context) }
        try check(EVP_PKEY_sign_init(context), "sign")
        var count = Int(max(0, EVP_PKEY_get_size(pointer)))
        var signature = [UInt8](repeating: 0, count: count)
        try check(EVP_PKEY_sign(context, &signature, &count, [UInt8](digest), digest.count), "sign")
        return Data(signature.prefix(count))
    }
}

/// Signs for one `EC_KEY`, which owns it.
private final class Delegate {
    /// `nonisolated(unsafe)`: it is never changed or freed after it is made.
    nonisolated(unsafe) static let method: OpaquePointer? = pinlatch_ec_method_new { digest, count, _, _, key in
        guard let digest, count > 0, let delegate = AttachmentSlot.ellipticKey.object(on: key) as? Delegate else {
            return nil
        }
        return delegate.signature(of: Data(bytes: digest, count: Int(count)), for: key)
    }

    private let sign: DigestSigner
    private let onFailure: (String) -> Void

    init(sign: @escaping DigestSigner, onFailure: @escaping (String) -> Void) {
        self.sign = sign
        self.onFailure = onFailure
    }

    /// The signature is verified first. A wrong key would otherwise look like a server that rejects the certificate.
    private func signature(of digest: Data, for key: OpaquePointer?) -> OpaquePointer? {
        do {
            let signature: OpaquePointer = try decodeDER("the signature", from: sign(digest), free: ECDSA_SIG_free) {
                d2i_ECDSA_SIG(nil, $0, $1)
            }
            if pinlatch_ec_verify(key, [UInt8](digest), Int32(digest.count), signature) == 1 { return signature }
            ECDSA_SIG_free(signature)
            onFailure("the key that signed is not the certificate's")
        } catch {
            onFailure("\(error)")
        }
        return nil
    }
}
