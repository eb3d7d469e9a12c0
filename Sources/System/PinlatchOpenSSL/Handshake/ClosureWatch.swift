import CPinlatchOpenSSL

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
