extension TestServer {
    /// The whole requests that were received, in order. Each is here before its reply is sent.
    public var requests: [ReceivedRequest] { state.current.requests }

    /// How many bytes arrived above TLS, whether or not they made a request.
    ///
    /// To prove that a client sent nothing, call `waitUntilIdle()` first, or bytes may still be on their way.
    public var receivedByteCount: Int { state.current.receivedByteCount }

    /// How many bytes of reply bodies have been written. It stops growing while a client doesn't read.
    public var sentBodyByteCount: Int { state.current.sentBodyByteCount }

    /// Every certificate that clients sent, in failed handshakes too.
    public var clientCertificatesSeen: [X509Certificate] { state.current.clientCertificates }

    /// The code of each RST_STREAM that clients sent.
    package var streamResets: [HTTP2ErrorCode] { state.current.streamResets }

    /// How many connections were made.
    public var connectionCount: Int { service.connectionCount }

    /// How many of them are still being served.
    package var openConnectionCount: Int { service.openConnectionCount }

    /// The completed handshakes, resumed ones included.
    public var handshakes: [TestHandshake] { state.current.handshakes }

    /// How many handshakes resumed a session.
    package var resumedHandshakeCount: Int { handshakes.count(where: \.isResumed) }

    /// OpenSSL's reason for each handshake that failed.
    package var handshakeFailures: [String] { state.current.handshakeFailures }

    /// The names that clients sent by SNI, in failed handshakes too.
    package var serverNames: [String] { state.current.serverNames }

    /// The outcome of each reply that was marked `afterRenegotiating()`.
    package var renegotiations: [RenegotiationOutcome] { state.current.renegotiations }

    /// Waits until at least `count` requests have been received, and returns them all. Throws when the time is up.
    @discardableResult
    public func waitForRequests(_ count: Int, timeLimit: Duration = .seconds(30)) async throws -> [ReceivedRequest] {
        try await state.wait(for: "\(count) requests", timeLimit: timeLimit) { $0.requests.count >= count }
        return requests
    }

    /// Waits until `receivedByteCount` reaches `count`. Throws when the time is up.
    package func waitForReceivedBytes(_ count: Int, timeLimit: Duration = .seconds(30)) async throws {
        try await state.wait(for: "\(count) bytes", timeLimit: timeLimit) { $0.receivedByteCount >= count }
    }

    /// Waits until clients have reset `count` streams. Throws when the time is up.
    package func waitForStreamResets(_ count: Int, timeLimit: Duration = .seconds(30)) async throws {
        try await state.wait(for: "\(count) stream resets", timeLimit: timeLimit) { $0.streamResets.count >= count }
    }

    /// Waits until no connection is open, after which the records are complete. Throws when the time is up.
    public func waitUntilIdle(timeLimit: Duration = .seconds(30)) async throws {
        try await service.waitUntilIdle(timeLimit: timeLimit)
    }
}
