import CPinlatchOpenSSL
import FoundationEssentials
import Glibc
import PinlatchSupport

/// An `SSL` object over a socket.
///
/// OpenSSL sees only memory buffers. So it never blocks under a lock, one thread can read while another writes, and no
/// write raises SIGPIPE.
///
/// `@unchecked Sendable`: `engineLock` guards `ssl` and its buffers.
package final class TLSChannel: ByteChannel, @unchecked Sendable {
    private let ssl: OpaquePointer
    private let socket: StreamSocket
    private let engineLock: Monitor = .init()
    /// Keeps records in order between OpenSSL and the socket. Taken before `engineLock`.
    private let sendingLock: Monitor = .init()

    init(
        context: OpaquePointer, socket: StreamSocket, configure: (OpaquePointer) throws(OpenSSLError) -> Void
    ) throws(OpenSSLError) {
        ssl = try require(SSL_new(context), "make a TLS connection")
        self.socket = socket
        SSL_set0_rbio(ssl, try require(BIO_new(BIO_s_mem()), "allocate a buffer"))
        SSL_set0_wbio(ssl, try require(BIO_new(BIO_s_mem()), "allocate a buffer"))
        try configure(ssl)
    }

    deinit { SSL_free(ssl) }

    package func handshake() throws(OpenSSLError) {
        try drive("complete the TLS handshake", SSL_do_handshake)
    }

    package func read() -> Data? {
        var buffer = [UInt8](repeating: 0, count: 16 << 10)
        guard let count = try? drive("read", { SSL_read($0, &buffer, Int32(buffer.count)) }) else { return nil }
        return Data(buffer[..<Int(count)])
    }

    @discardableResult
    package func write(_ data: Data) -> Bool {
        stride(from: data.startIndex, to: data.endIndex, by: Self.batchSize).allSatisfy { start in
            sendingLock.withLock {
                let records: Data? = withEngine { ssl in
                    let status: Int32 = data[start...].prefix(Self.batchSize).withUnsafeBytes {
                        SSL_write(ssl, $0.baseAddress, Int32($0.count))
                    }
                    return status > 0 ? takeRecords() : nil
                }
                return records.map { socket.write($0) } ?? false
            }
        }
    }

    /// Sends close_notify if that can be done at once. Without it, a client would forget the session.
    package func finishWriting() {
        sendingLock.ifFree(before: Date(timeIntervalSinceNow: 0.05)) {
            let records: Data = withEngine { ssl in
                if SSL_is_init_finished(ssl) == 1, SSL_get_shutdown(ssl) & SSL_SENT_SHUTDOWN == 0 { SSL_shutdown(ssl) }
                return takeRecords()
            }
            _ = socket.write(records, flags: Int32(MSG_DONTWAIT))
        }
        socket.finishWriting()
    }

    func withEngine<Result>(_ body: (OpaquePointer) -> Result) -> Result {
        engineLock.withLock {
            ERR_clear_error()
            defer { ERR_clear_error() }
            return body(ssl)
        }
    }

    /// Repeats a call, carrying records to and from the socket, until it returns a positive status.
    @discardableResult
    func drive(_ action: String, _ call: (OpaquePointer) -> Int32) throws(OpenSSLError) -> Int32 {
        while true {
            let (status, failure, hasOutput): (Int32, OpenSSLError?, Bool) = withEngine { ssl in
                let status: Int32 = call(ssl)
                let hasFailed: Bool = status <= 0 && SSL_get_error(ssl, status) != SSL_ERROR_WANT_READ
                return (status, hasFailed ? error(of: action) : nil, BIO_ctrl_pending(SSL_get_wbio(ssl)) > 0)
            }
            if hasOutput { sendingLock.withLock { _ = socket.write(withEngine { _ in takeRecords() }) } }
            if let failure { throw failure }
            if status > 0 { return status }
            guard let records = socket.read() else { throw OpenSSLError("\(action): the peer hung up") }
            let stored: Int32 = withEngine { ssl in
                records.withUnsafeBytes { BIO_write(SSL_get_rbio(ssl), $0.baseAddress, Int32($0.count)) }
            }
            try check(stored, action)
        }
    }

    private func error(of action: String) -> OpenSSLError {
        let verdict: Int = SSL_get_verify_result(ssl)
        let detail: String = verdict == X509_V_OK ? "" : ": " + String(cString: X509_verify_cert_error_string(verdict))
        return OpenSSLError(action + detail)
    }

    private func takeRecords() -> Data {
        var records = Data(count: BIO_ctrl_pending(SSL_get_wbio(ssl)))
        _ = records.withUnsafeMutableBytes { BIO_read(SSL_get_wbio(ssl), $0.baseAddress, Int32($0.count)) }
        return records
    }

    private static let batchSize: Int = 256 << 10
}
