import CPinlatchOpenSSL
import PinlatchOpenSSL
import PinlatchSupport

/// Stands in for a machine that trusts a CA, to show what code without a policy would then do. The machine's own store
/// is left alone, and Pinlatch's evaluator doesn't look here.
package enum ProcessTrust {
    private static let roots: Locked<[ParsedCertificate]> = .init([])

    /// OpenSSL calls this for each context that it makes.
    private static let watch: Int32 = CRYPTO_get_ex_new_index(
        CRYPTO_EX_INDEX_SSL_CTX, 0, nil,
        { context, _, _, _, _, _ in
            for root in ProcessTrust.roots.current {
                X509_STORE_add_cert(SSL_CTX_get_cert_store(OpaquePointer(context)), root.pointer)
            }
        }, nil, nil)

    /// Every TLS context that this process makes from now on trusts the root.
    package static func add(_ root: ParsedCertificate) throws(OpenSSLError) {
        guard watch >= 0 else { throw OpenSSLError("watch new TLS contexts") }
        roots.withLock { $0.append(root) }
    }
}
