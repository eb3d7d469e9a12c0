import CPinlatchOpenSSL
import FoundationEssentials

extension AsymmetricKey {
    package var kind: KeyKind { discardingErrors { KeyKind(of: pointer) } }

    /// Whether the key signed `message`: by ECDSA or RSA PKCS #1 v1.5 over SHA-256, or by Ed25519.
    ///
    /// The key's kind chooses the scheme, so a caller that expects one kind checks `kind` first.
    package func verify(_ signature: Data, of message: Data) -> Bool {
        discardingErrors {
            guard let context = EVP_MD_CTX_new() else { return false }
            defer { EVP_MD_CTX_free(context) }
            return EVP_DigestVerifyInit(context, nil, hasBuiltInDigest ? nil : EVP_sha256(), nil, pointer) == 1
                && EVP_DigestVerify(context, [UInt8](signature), signature.count, [UInt8](message), message.count) == 1
        }
    }

    /// Whether an elliptic-curve key made `signature`, in DER, of `digest`. It is quicker to set up than
    /// `verify(_:of:)`, and each call has its own context, so threads share only the key.
    package func verify(_ signature: Data, ofDigest digest: Data) -> Bool {
        discardingErrors {
            guard let context = EVP_PKEY_CTX_new_from_pkey(nil, pointer, nil) else { return false }
            defer { EVP_PKEY_CTX_free(context) }
            return EVP_PKEY_verify_init(context) == 1
                && EVP_PKEY_verify(context, [UInt8](signature), signature.count, [UInt8](digest), digest.count) == 1
        }
    }

    /// The same as `verify(_:of:)` for a key in SubjectPublicKeyInfo form. An unreadable key verifies nothing.
    package static func verify(_ signature: Data, of message: Data, publicKey: Data) -> Bool {
        (try? AsymmetricKey(subjectPublicKeyInfo: publicKey))?.verify(signature, of: message) == true
    }
}
