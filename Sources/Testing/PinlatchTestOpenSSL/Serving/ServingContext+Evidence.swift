import CPinlatchOpenSSL
import FoundationEssentials
import PinlatchSupport

/// What one served connection shows beside its chain, and the certificates that its client sent.
final class ServedRecord {
    let sctList: Data?
    let staple: Data?
    /// Noted before they are judged.
    let clientChain: Locked<[Data]> = .init([])

    init(sctList: Data?, staple: Data?) {
        self.sctList = sctList
        self.staple = staple
    }

    static func of(_ ssl: OpaquePointer?) -> ServedRecord? {
        AttachmentSlot.connection.object(on: ssl) as? ServedRecord
    }
}

extension ServingContext {
    /// Each connection sends the SCT list and staple of its record, to a client that asks for them.
    static func serveEvidence(on context: OpaquePointer) throws(OpenSSLError) {
        try check(
            pinlatch_serve_staples(context) { ssl, _ in
                guard let staple = ServedRecord.of(ssl)?.staple else { return SSL_TLSEXT_ERR_NOACK }
                return pinlatch_serve_staple(ssl, [UInt8](staple), staple.count)
            }, "serve staples")
        // TLS 1.2 has the list in the ServerHello, and TLS 1.3 beside the leaf (RFC 8446 §4.4.2).
        let messages: Int32 = SSL_EXT_CLIENT_HELLO | SSL_EXT_TLS1_2_SERVER_HELLO | SSL_EXT_TLS1_3_CERTIFICATE
        try check(
            SSL_CTX_add_custom_ext(
                context, UInt32(TLSEXT_TYPE_signed_certificate_timestamp), UInt32(messages),
                { ssl, _, _, bytes, count, _, position, _, _ in
                    guard position == 0, let list = ServedRecord.of(ssl)?.sctList else { return 0 }
                    guard let copy = pinlatch_served_copy([UInt8](list), list.count) else { return -1 }
                    bytes?.pointee = UnsafePointer(copy)
                    count?.pointee = list.count
                    return 1
                }, { _, _, _, bytes, _ in pinlatch_free(UnsafeMutableRawPointer(mutating: bytes)) }, nil, nil, nil),
            "serve SCTs")
    }
}
