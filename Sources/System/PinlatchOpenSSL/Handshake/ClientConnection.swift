import CPinlatchOpenSSL

/// An `SSL` that libcurl owns. It is good only during the call that hands it over.
package struct ClientConnection {
    let pointer: OpaquePointer

    package init(borrowing pointer: OpaquePointer) {
        self.pointer = pointer
    }

    /// The object that was attached during the handshake.
    package var attachment: AnyObject? { AttachmentSlot.connection.object(on: pointer) }

    /// Keeps an object for as long as the connection lives. It works once.
    package func attach(_ object: AnyObject) -> Bool { AttachmentSlot.connection.attach(object, to: pointer) }

    /// The negotiated version, as on the wire.
    package var version: Int { Int(SSL_version(pointer)) }

    /// The IANA name of the negotiated suite.
    package var suite: String {
        SSL_CIPHER_standard_name(SSL_get_current_cipher(pointer)).map { String(cString: $0) } ?? "unknown"
    }
}
