import CPinlatchOpenSSL
import Foundation
import PinlatchSupport

/// What a client sent as its certificates, noted before they are judged.
private final class ClientChain {
    let certificates: Locked<[Data]> = Locked([])
}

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
        withEngine { (AttachmentSlot.connection.object(on: $0) as? ClientChain)?.certificates.current ?? [] }
    }
}

private func noteClientChain(in store: OpaquePointer?) -> Int32 {
    guard let ssl = OpaquePointer(X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx())) else {
        return 0
    }
    // After a renegotiation the first record stays attached, and takes the new chain.
    _ = AttachmentSlot.connection.attach(ClientChain(), to: ssl)
    guard let record = AttachmentSlot.connection.object(on: ssl) as? ClientChain,
        let chain = try? CertificateStack.contents(of: X509_STORE_CTX_get0_untrusted(store)).map({ try $0.der() })
    else { return 0 }
    record.certificates.withLock { $0 = chain }
    return 1
}
