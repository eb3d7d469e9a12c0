import CPinlatchOpenSSL

/// An `SSL` that libcurl or a `ClientSession` owns. It is good only during the call that hands it over.
package struct ClientConnection {
    let pointer: OpaquePointer

    package init(borrowing pointer: OpaquePointer) {
        self.pointer = pointer
    }

    /// The object that was attached during the handshake.
    package var attachment: AnyObject? { AttachmentSlot.connection.object(on: pointer) }

    /// Keeps an object for as long as the connection lives. It works once.
    package func attach(_ object: AnyObject) -> Bool { AttachmentSlot.connection.attach(object, to: pointer) }

    /// A second place, for what the engine knows of the connection's HTTP/2 streams.
    package var streamNotes: AnyObject? { AttachmentSlot.streams.object(on: pointer) }

    package func attach(streamNotes: AnyObject) -> Bool { AttachmentSlot.streams.attach(streamNotes, to: pointer) }

    /// The negotiated version, as on the wire.
    package var version: Int { Int(SSL_version(pointer)) }

    /// The IANA name of the negotiated suite.
    package var suite: String {
        SSL_CIPHER_standard_name(SSL_get_current_cipher(pointer)).map { String(cString: $0) } ?? "unknown"
    }
}

extension ClientConnection {
    package var isHTTP2: Bool { protocolName.elementsEqual("h2".utf8) }

    /// What ALPN chose (RFC 7301).
    package var chosenProtocol: String? { protocolName.isEmpty ? nil : String(decoding: protocolName, as: UTF8.self) }

    private var protocolName: UnsafeBufferPointer<UInt8> {
        var name: UnsafePointer<UInt8>?
        var length: UInt32 = 0
        SSL_get0_alpn_selected(pointer, &name, &length)
        return UnsafeBufferPointer(start: name, count: Int(length))
    }
}

extension ClientConnection {
    /// The IANA name of the suite in the server's hello. Below TLS 1.3, `suite` knows it only at the handshake's end.
    package var chosenSuite: String {
        SSL_get_pending_cipher(pointer).flatMap { SSL_CIPHER_standard_name($0) }.map { String(cString: $0) } ?? suite
    }
}

/// Tells, after a connection is gone, whether the server ended it with `close_notify`. Anyone on the path can forge a
/// bare TCP close.
package final class ClosureWatch {
    package private(set) var sawCloseNotify: Bool

    /// A connection can be watched once. A watch that could not be set sees nothing.
    package init(on connection: ClientConnection) {
        sawCloseNotify = SSL_get_shutdown(connection.pointer) & SSL_RECEIVED_SHUTDOWN != 0
        guard AttachmentSlot.closure.attach(self, to: connection.pointer) else { return }
        SSL_set_info_callback(connection.pointer) { connection, event, alert in
            guard event == SSL_CB_READ_ALERT, alert & 0xFF == SSL3_AD_CLOSE_NOTIFY else { return }
            (AttachmentSlot.closure.object(on: connection) as? ClosureWatch)?.sawCloseNotify = true
        }
    }
}
