import CPinlatchOpenSSL

/// Why a handshake ended before the server could be judged.
package enum NegotiationFailure {
    case version
    case suite
    /// OpenSSL gave up on a staple: one that is empty, too long or badly framed.
    case staple
}

/// Decides one handshake. It is called on the thread that drives the connection.
package protocol HandshakeJudge: AnyObject {
    var offer: HandshakeOffer { get }

    /// Takes the place of OpenSSL's own verification. False ends the handshake before the client sends anything more.
    func accepts(_ server: ServerCredentials, on connection: ClientConnection) -> Bool

    func negotiationFailed(_ failure: NegotiationFailure)

    /// The server asks for a client certificate, and none is sent unless the judge presents one on the connection now.
    /// False ends the handshake.
    func answersCertificateRequest(on connection: ClientConnection) -> Bool

    /// The server sent an alert that may be its answer to the client's certificate, or to the lack of one. At TLS 1.3
    /// that comes after the client's side of the handshake is over.
    func serverObjected(_ alert: String)

    /// The server asked for a second handshake, and was told no.
    func declinedRenegotiation()
}

/// An `SSL_CTX` that was made for one connection. It is good only during the call that hands it over.
package struct ClientContext: ~Copyable {
    /// The most bytes of certificates that a server may send.
    package static let chainByteLimit: Int = 100 << 10

    private let pointer: OpaquePointer

    package init(borrowing pointer: OpaquePointer) {
        self.pointer = pointer
    }

    /// The version of the OpenSSL that is running, such as `3.0.19`.
    package static var libraryVersion: String { String(cString: OpenSSL_version(OPENSSL_VERSION_STRING)) }

    /// Whether the suites below TLS 1.3 are this one alone.
    package func offersOnly(suite: String) -> Bool {
        suiteNames(of: pointer).filter { !$0.hasPrefix("TLS_") } == [suite]
    }

    package func install(_ judge: any HandshakeJudge) throws(OpenSSLError) {
        guard AttachmentSlot.context.attach(judge, to: pointer) else { throw OpenSSLError("watch the handshake") }
        try judge.offer.apply(to: pointer)
        // OpenSSL's limit counts the framing, SCTs and staple too. The evaluator holds the certificates to theirs.
        pinlatch_client_limit_chain(pointer, Self.chainByteLimit + (28 << 10))
        SSL_CTX_set_verify(pointer, SSL_VERIFY_PEER, nil)
        SSL_CTX_set_cert_verify_callback(pointer, { store, _ in verify(store) }, nil)
        SSL_CTX_set_cert_cb(pointer, { connection, _ in answerCertificateRequest(on: connection) }, nil)
        SSL_CTX_set_info_callback(pointer) { noteAlert(on: $0, event: $1, alert: $2) }
    }
}

func judge(of connection: OpaquePointer) -> (any HandshakeJudge)? {
    AttachmentSlot.context.object(on: SSL_get_SSL_CTX(connection)) as? any HandshakeJudge
}

private func verify(_ store: OpaquePointer?) -> Int32 {
    let chain: [ParsedCertificate] = CertificateStack.contents(of: X509_STORE_CTX_get0_untrusted(store))
    guard let connection = OpaquePointer(X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx())),
        chain.first?.pointer == X509_STORE_CTX_get0_cert(store),
        ServerFlight.of(connection)?.receive(chain, on: connection) == true
    else {
        X509_STORE_CTX_set_error(store, X509_V_ERR_CERT_REJECTED)
        return 0
    }
    X509_STORE_CTX_set_error(store, X509_V_OK)
    return 1
}

private func answerCertificateRequest(on connection: OpaquePointer?) -> Int32 {
    guard let connection, ServerFlight.of(connection)?.settle(on: connection) == true else { return 0 }
    // A TLS 1.3 server may ask again later, and each answer is decided anew.
    SSL_certs_clear(connection)
    return judge(of: connection)?.answersCertificateRequest(on: ClientConnection(borrowing: connection)) == true ? 1 : 0
}

/// RFC 8446 §6.2. TLS 1.2 has no alert for a missing certificate but `handshake_failure` (RFC 5246 §7.4.6).
private let certificateAlerts: [Int32: String] = [
    SSL_AD_HANDSHAKE_FAILURE: "handshake_failure", SSL_AD_BAD_CERTIFICATE: "bad_certificate",
    SSL_AD_UNSUPPORTED_CERTIFICATE: "unsupported_certificate", SSL_AD_CERTIFICATE_REVOKED: "certificate_revoked",
    SSL_AD_CERTIFICATE_EXPIRED: "certificate_expired", SSL_AD_CERTIFICATE_UNKNOWN: "certificate_unknown",
    SSL_AD_UNKNOWN_CA: "unknown_ca", SSL_AD_ACCESS_DENIED: "access_denied", SSL_AD_DECRYPT_ERROR: "decrypt_error",
    SSL_AD_CERTIFICATE_REQUIRED: "certificate_required",
]

private func noteAlert(on connection: OpaquePointer?, event: Int32, alert: Int32) {
    guard event & SSL_CB_ALERT != 0, let connection else { return }
    if event & SSL_CB_READ != 0, let name = certificateAlerts[alert & 0xFF] {
        judge(of: connection)?.serverObjected(name)
    }
    if event & SSL_CB_WRITE != 0, alert & 0xFF == SSL_AD_NO_RENEGOTIATION {
        judge(of: connection)?.declinedRenegotiation()
    }
    guard SSL_in_init(connection) == 1 else { return }
    if alert >> 8 == SSL3_AL_FATAL {
        ServerFlight.of(connection)?.breakOff(on: connection, sending: event & SSL_CB_WRITE != 0 ? alert & 0xFF : nil)
    }
    let precedesServerHello: Bool = event & SSL_CB_READ != 0 && SSL_get_pending_cipher(connection) == nil
    switch alert & 0xFF {
    case TLS1_AD_PROTOCOL_VERSION:
        judge(of: connection)?.negotiationFailed(.version)
    case SSL3_AD_HANDSHAKE_FAILURE where precedesServerHello, TLS1_AD_INSUFFICIENT_SECURITY where precedesServerHello:
        judge(of: connection)?.negotiationFailed(.suite)
    default:
        break
    }
}
