import CPinlatchOpenSSL

/// The client's side of TLS over a wire, for a connection that libcurl doesn't carry. Its handshake is a judge's to
/// decide, exactly as on libcurl's connections.
package final class ClientSession: Wire {
    private let ssl: OpaquePointer
    private let carrier: Carrier
    /// OpenSSL must not be asked again after a fatal error.
    private var failure: String?

    /// `serverName` is nil for an address (RFC 6066 §3). Each of `protocols` must be from 1 to 255 bytes.
    package init(over wire: any Wire, judge: any HandshakeJudge, serverName: String?, protocols: [String])
        throws(OpenSSLError)
    {
        let context: OpaquePointer = try require(SSL_CTX_new(TLS_client_method()), "make a TLS context")
        defer { SSL_CTX_free(context) }
        try ClientContext(borrowing: context).install(judge)
        ssl = try require(SSL_new(context), "make a TLS connection")
        carrier = Carrier(wire)
        let bio: OpaquePointer = try carrier.makeBIO()
        SSL_set_bio(ssl, bio, bio)
        SSL_set_connect_state(ssl)
        pinlatch_client_stream(ssl)
        if let serverName { try check(pinlatch_client_set_name(ssl, serverName), "name the server") }
        let list: [UInt8] = protocols.flatMap { [UInt8(clamping: $0.utf8.count)] + $0.utf8 }
        guard SSL_set_alpn_protos(ssl, list, UInt32(clamping: list.count)) == 0 else {
            throw OpenSSLError("offer the protocols")
        }
    }

    deinit { SSL_free(ssl) }

    package var connection: ClientConnection { ClientConnection(borrowing: ssl) }

    /// `moved` once the handshake is complete.
    package func shakeHands() -> WireStep { step { SSL_do_handshake(ssl) } }

    package func receive(into buffer: UnsafeMutableRawBufferPointer) -> WireStep {
        step { SSL_read(ssl, buffer.baseAddress, Int32(clamping: buffer.count)) }
    }

    package func send(_ bytes: UnsafeRawBufferPointer) -> WireStep {
        step(isFinal: false) { SSL_write(ssl, bytes.baseAddress, Int32(clamping: bytes.count)) }
    }

    /// Sends close_notify, and leaves the wire open: some proxies take a TCP half-close for the end of both directions.
    package func finishSending() -> WireStep {
        step(isFinal: false) { SSL_shutdown(ssl) >= 0 ? 1 : -1 }
    }

    /// A write that the wire refused is not final, since the peer's last words may still be there to read.
    private func step(isFinal: Bool = true, _ call: () -> Int32) -> WireStep {
        if let failure { return .failed(failure) }
        ERR_clear_error()
        carrier.obstacle = nil
        let isOpen: Bool = SSL_is_init_finished(ssl) == 1
        let status: Int32 = call()
        if status > 0 { return .moved(Int(status)) }
        defer { ERR_clear_error() }
        let reason: String
        switch (SSL_get_error(ssl, status), carrier.obstacle) {
        case (SSL_ERROR_ZERO_RETURN, _) where isFinal: return .ended
        case (SSL_ERROR_WANT_READ, .blocked(let need)), (SSL_ERROR_WANT_WRITE, .blocked(let need)):
            return .blocked(need)
        case (_, .failed(let cause)): reason = cause
        case (_, .ended) where !isOpen: reason = "the server hung up in the handshake"
        case (_, .ended): reason = "the connection closed without TLS's close_notify, so it may have been cut"
        default: reason = ERR_reason_error_string(ERR_peek_error()).map { String(cString: $0) } ?? "TLS failed"
        }
        if isFinal { failure = reason }
        return .failed(reason)
    }
}

/// Stands behind a BIO, and remembers why the wire last moved nothing.
private final class Carrier {
    var obstacle: WireStep?
    private let wire: any Wire

    init(_ wire: any Wire) {
        self.wire = wire
    }

    /// `nonisolated(unsafe)`: it is never changed or freed.
    private nonisolated(unsafe) static let method: OpaquePointer? = pinlatch_bio_method(
        { bio, buffer, count in
            Carrier.carry(bio, for: .readable) {
                $0.receive(into: UnsafeMutableRawBufferPointer(start: buffer, count: Int(count)))
            }
        },
        { bio, bytes, count in
            Carrier.carry(bio, for: .writable) { $0.send(UnsafeRawBufferPointer(start: bytes, count: Int(count))) }
        })

    /// The carrier must outlive it.
    func makeBIO() throws(OpenSSLError) -> OpaquePointer {
        let bio: OpaquePointer = try require(Self.method.flatMap(BIO_new), "make a TLS connection")
        BIO_set_data(bio, Unmanaged.passUnretained(self).toOpaque())
        BIO_set_init(bio, 1)
        return bio
    }

    private static func carry(_ bio: OpaquePointer?, for use: Readiness, _ call: (any Wire) -> WireStep) -> Int32 {
        let carrier: Carrier = Unmanaged.fromOpaque(BIO_get_data(bio)).takeUnretainedValue()
        BIO_clear_flags(bio, BIO_FLAGS_READ | BIO_FLAGS_WRITE | BIO_FLAGS_SHOULD_RETRY)
        let step: WireStep = call(carrier.wire)
        if case .moved(let count) = step { return Int32(count) }
        carrier.obstacle = step
        if case .blocked = step {
            BIO_set_flags(bio, (use == .readable ? BIO_FLAGS_READ : BIO_FLAGS_WRITE) | BIO_FLAGS_SHOULD_RETRY)
        }
        return -1
    }
}
