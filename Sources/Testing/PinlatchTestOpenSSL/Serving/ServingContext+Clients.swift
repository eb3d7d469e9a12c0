import CPinlatchOpenSSL
import FoundationEssentials
import PinlatchSupport

extension ServingContext {
    /// With `roots`, a client must show a chain under them. With nil, any chain passes, and so does none.
    static func askForCertificates(on context: OpaquePointer, requiring roots: [Data]?) throws(OpenSSLError) {
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER | (roots == nil ? 0 : SSL_VERIFY_FAIL_IF_NO_PEER_CERT), nil)
        // Without this, a server that asks for certificates fails every resumption.
        try check(SSL_CTX_set_session_id_context(context, "pinlatch", 8), "name the sessions")
        guard let roots else {
            return SSL_CTX_set_cert_verify_callback(context, { store, _ in noteClientChain(in: store) }, nil)
        }
        try trust(roots, in: context)
        SSL_CTX_set_cert_verify_callback(
            context, { store, _ in noteClientChain(in: store) == 1 && X509_verify_cert(store) == 1 ? 1 : 0 }, nil)
    }
}

extension TLSChannel {
    /// The certificates that the client sent, its own first, whether or not the handshake went through.
    package var clientChain: [Data] {
        withEngine { ServedRecord.of($0)?.clientChain.current ?? [] }
    }
}

private func noteClientChain(in store: OpaquePointer?) -> Int32 {
    guard let ssl = OpaquePointer(X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx())) else {
        return 0
    }
    guard let record = ServedRecord.of(ssl),
        let chain = try? CertificateStack.contents(of: X509_STORE_CTX_get0_untrusted(store)).map({ try $0.der() })
    else { return 0 }
    record.clientChain.withLock { $0 = chain }
    return 1
}
