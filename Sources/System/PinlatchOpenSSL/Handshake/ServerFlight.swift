import CPinlatchOpenSSL
import FoundationEssentials

/// What a server showed in its handshake. None of it is believed yet.
package struct ServerCredentials {
    package var chain: [ParsedCertificate] = []
    package var sctList: Data?
    package var ocspResponse: Data?
    /// OpenSSL's security level for the connection, to which it would hold the chain if it did the verifying.
    package var securityLevel: Int = 0
}

/// Gathers a server's credentials, and puts them to the judge once, when they are all there.
///
/// Below TLS 1.3 the staple follows the certificates, so OpenSSL's verification callback is too early. The judge is then
/// asked at the server's request for a certificate, or at the end of the server's flight, whichever comes first. The
/// client has sent nothing but its hello by then. OpenSSL's CT callback is not used: it is skipped for some chains.
final class ServerFlight {
    private var credentials: ServerCredentials = .init()
    private var isAccepted: Bool?

    static func of(_ connection: OpaquePointer?) -> ServerFlight? {
        guard let connection else { return nil }
        if let known = AttachmentSlot.flight.object(on: connection) { return known as? ServerFlight }
        let flight = ServerFlight()
        return AttachmentSlot.flight.attach(flight, to: connection) ? flight : nil
    }

    static func requestStaple(in context: OpaquePointer) throws(OpenSSLError) {
        try check(
            pinlatch_client_request_staple(context) { connection, _ in
                ServerFlight.of(connection)?.settle(on: connection) == true ? 1 : 0
            },
            "ask for a staple")
    }

    static func requestSCTs(in context: OpaquePointer) throws(OpenSSLError) {
        let places: Int32 = SSL_EXT_CLIENT_HELLO | SSL_EXT_TLS1_2_SERVER_HELLO | SSL_EXT_TLS1_3_CERTIFICATE
        let status: Int32 = SSL_CTX_add_custom_ext(
            context, UInt32(TLSEXT_TYPE_signed_certificate_timestamp), UInt32(places), nil, nil, nil,
            { connection, _, _, bytes, count, _, index, _, _ in
                if index == 0 {
                    ServerFlight.of(connection)?.credentials.sctList = Data(
                        UnsafeBufferPointer(start: bytes, count: count))
                }
                return 1
            }, nil)
        try check(status, "ask for SCTs")
    }

    func receive(_ chain: [ParsedCertificate], on connection: OpaquePointer) -> Bool {
        guard credentials.chain.isEmpty, let leaf = chain.first else { return false }
        credentials.chain = chain
        // An exception for RSA key exchange lowers the connection's level, but asks for no weaker certificates.
        let level: Int32 = SSL_get_security_level(connection)
        let machine: Int32 = (try? MachineSettings.current.get().securityLevel) ?? 0
        credentials.securityLevel = Int(level == 0 ? 0 : max(level, machine))
        // OpenSSL would break off over a weak key before the judge could name it.
        let isWeak: Bool = discardingErrors { EVP_PKEY_get_security_bits(X509_get0_pubkey(leaf.pointer)) } < 112
        let awaitsStaple = SSL_version(connection) < TLS1_3_VERSION && pinlatch_client_asked_for_staple(connection) != 0
        return (awaitsStaple && !isWeak) || settle(on: connection)
    }

    /// The handshake is ending with a fatal alert: ours, if one is given. A chain that still waits is judged now, so
    /// that an impostor is refused and reported as one, whatever else is wrong with its flight.
    func breakOff(on connection: OpaquePointer, sending alert: Int32?) {
        guard isAccepted == nil, pinlatch_client_asked_for_staple(connection) != 0 else { return }
        var bytes: UnsafeMutablePointer<UInt8>?
        let hasStaple = pinlatch_client_get_staple(connection, &bytes) > 0
        let state = SSL_get_state(connection)
        // At TLS 1.3 the staple is read with the certificates, and an empty one counts as an allocation that failed.
        let isAtStaple =
            SSL_version(connection) < TLS1_3_VERSION
            ? state == TLS_ST_CR_CERT_STATUS : state == TLS_ST_CR_CERT && alert == SSL_AD_INTERNAL_ERROR
        if isAtStaple, alert != nil, !hasStaple {
            judge(of: connection)?.negotiationFailed(.staple)
            return
        }
        // A connection that is cut right after the certificates may have had its staple yet to come.
        let isCutEarly = state == TLS_ST_CR_CERT && (alert == nil || alert == SSL_AD_DECODE_ERROR)
        if !credentials.chain.isEmpty, !isCutEarly { _ = settle(on: connection) }
    }

    func settle(on connection: OpaquePointer?) -> Bool {
        if let isAccepted { return isAccepted }
        guard let connection else { return false }
        var bytes: UnsafeMutablePointer<UInt8>?
        let count: Int = pinlatch_client_get_staple(connection, &bytes)
        if let bytes, count > 0 { credentials.ocspResponse = Data(bytes: bytes, count: count) }
        isAccepted = judge(of: connection)?.accepts(credentials, on: ClientConnection(borrowing: connection)) == true
        return isAccepted == true
    }
}
