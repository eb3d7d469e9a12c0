import CPinlatchOpenSSL
import Foundation

/// What a server showed in its handshake. None of it is believed yet.
package struct ServerCredentials {
    package var chain: [ParsedCertificate] = []
    package var sctList: Data?
    package var ocspResponse: Data?
}

/// Gathers a server's credentials, and puts them to the judge once, when they are all there.
///
/// Below TLS 1.3 the staple follows the certificates, so OpenSSL's verification callback is too early. The judge is then
/// asked at the server's request for a certificate, or at the end of the server's flight, whichever comes first. The
/// client has sent nothing but its hello by then. OpenSSL's CT callback is not used: it is skipped for some chains.
final class ServerFlight {
    private var credentials: ServerCredentials = ServerCredentials()
    private var isAccepted: Bool?

    static func of(_ connection: OpaquePointer?) -> ServerFlight? {
        guard let connection else { return nil }
        if let known = AttachmentSlot.flight.object(on: connection) { return known as? ServerFlight }
        let flight: ServerFlight = ServerFlight()
        return AttachmentSlot.flight.attach(flight, to: connection) ? flight : nil
    }

    /// Asks for a staple and SCTs.
    static func requestEvidence(in context: OpaquePointer) throws(OpenSSLError) {
        try check(
            pinlatch_client_request_staple(context) { connection, _ in
                ServerFlight.of(connection)?.settle(on: connection) == true ? 1 : 0
            },
            "ask for a staple")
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
        // OpenSSL would break off over a weak key before the judge could name it.
        let isWeak: Bool = discardingErrors { EVP_PKEY_get_security_bits(X509_get0_pubkey(leaf.pointer)) } < 112
        if pinlatch_client_awaits_staple(connection) != 0, !isWeak { return true }
        return settle(on: connection)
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
