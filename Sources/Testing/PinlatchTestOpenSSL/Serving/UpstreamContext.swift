import CPinlatchOpenSSL
import FoundationEssentials

/// The `SSL_CTX` with which a proxy reaches the real server. It checks the chain and the name.
///
/// `@unchecked Sendable`: it is never configured after it is made, and OpenSSL locks its store.
package final class UpstreamContext: @unchecked Sendable {
    private let pointer: OpaquePointer

    /// Trusts the system's roots if `roots` is nil.
    package init(roots: [Data]?) throws(OpenSSLError) {
        pointer = try require(SSL_CTX_new(TLS_client_method()), "make a client context")
        SSL_CTX_set_verify(pointer, SSL_VERIFY_PEER, nil)
        guard let roots else {
            try check(SSL_CTX_set_default_verify_paths(pointer), "load the system's roots")
            return
        }
        try trust(roots, in: pointer)
    }

    deinit { SSL_CTX_free(pointer) }

    /// A channel that is ready for its handshake.
    package func channel(over socket: StreamSocket, to host: String) throws(OpenSSLError) -> TLSChannel {
        try TLSChannel(context: pointer, socket: socket) { (ssl: OpaquePointer) throws(OpenSSLError) in
            if discardingErrors({ X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host) }) != 1 {
                // To OpenSSL, an empty name means any name, and a leading dot any subdomain.
                try check(host.isEmpty || host.hasPrefix(".") ? 0 : SSL_set1_host(ssl, host), "expect the host's name")
                try check(pinlatch_relay_server_name(ssl, host), "send the host's name")
            }
            SSL_set_connect_state(ssl)
        }
    }
}

/// Puts certificates in a context's store, each as an anchor.
func trust(_ roots: [Data], in context: OpaquePointer) throws(OpenSSLError) {
    let store: OpaquePointer? = SSL_CTX_get_cert_store(context)
    try check(X509_STORE_set_flags(store, UInt(X509_V_FLAG_PARTIAL_CHAIN)), "trust the given roots")
    for der in roots {
        let root = try ParsedCertificate(der: der)
        try check(withExtendedLifetime(root) { X509_STORE_add_cert(store, root.pointer) }, "trust a root")
    }
}
