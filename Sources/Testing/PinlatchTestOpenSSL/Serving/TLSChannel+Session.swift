import CPinlatchOpenSSL

extension TLSChannel {
    /// The name that the client asked for (RFC 6066 §3).
    package var serverName: String? {
        withEngine { SSL_get_servername($0, TLSEXT_NAMETYPE_host_name).map { String(cString: $0) } }
    }

    package var version: Int { withEngine { Int(SSL_version($0)) } }
    package var suite: String { withEngine { String(cString: SSL_CIPHER_get_name(SSL_get_current_cipher($0))) } }
    package var isResumed: Bool { withEngine { SSL_session_reused($0) == 1 } }

    /// Whether ALPN chose HTTP/2 (RFC 9113 §3.2).
    package var isHTTP2: Bool {
        withEngine { ssl in
            var name: UnsafePointer<UInt8>?
            var length: UInt32 = 0
            SSL_get0_alpn_selected(ssl, &name, &length)
            return UnsafeBufferPointer(start: name, count: Int(length)).elementsEqual("h2".utf8)
        }
    }

    /// Sends a HelloRequest (RFC 5246 §7.4.1.1), and blocks until a new handshake is complete, which gives true, or the
    /// client answers with no_renegotiation, which gives false and ends the connection.
    package func renegotiate() throws(OpenSSLError) -> Bool {
        guard withEngine(SSL_renegotiate) == 1 else { throw OpenSSLError("renegotiate on this connection") }
        try handshake()
        var isDeclined: Bool = false
        try drive("renegotiate") { ssl in
            var byte: UInt8 = 0
            let status: Int32 = SSL_peek(ssl, &byte, 1)
            isDeclined = pinlatch_peer_declined_renegotiation() != 0
            return isDeclined || SSL_renegotiate_pending(ssl) == 0 ? 1 : status
        }
        if isDeclined { return false }
        guard withEngine(SSL_renegotiate_pending) == 0 else { throw OpenSSLError("renegotiate: the client sent data") }
        return true
    }
}
