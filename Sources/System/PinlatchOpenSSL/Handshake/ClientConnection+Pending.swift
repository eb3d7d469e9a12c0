import CPinlatchOpenSSL

extension ClientConnection {
    /// The IANA name of the suite in the server's hello. Below TLS 1.3, `suite` knows it only at the handshake's end.
    package var chosenSuite: String {
        SSL_get_pending_cipher(pointer).flatMap { SSL_CIPHER_standard_name($0) }.map { String(cString: $0) } ?? suite
    }
}
