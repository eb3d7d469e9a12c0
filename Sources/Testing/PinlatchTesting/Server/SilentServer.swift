import FoundationEssentials

/// A server on 127.0.0.1 that accepts connections, reads, and never writes. It stops when it is dropped.
///
/// A client is left waiting in its TLS handshake, or, if this is its proxy, for the reply to CONNECT.
public final class SilentServer: Sendable {
    private let service: LoopbackService
    private let hasHeard: Watched<Bool>

    /// Starts the server on a free port.
    public init() throws(TestKitError) {
        let hasHeard = Watched<Bool>(false)
        self.hasHeard = hasHeard
        service = try LoopbackService(address: "127.0.0.1", port: 0) { connection in
            while connection.socket.read() != nil { hasHeard.update { $0 = true } }
        }
    }

    deinit { service.stop() }

    /// How many connections were made.
    public var connectionCount: Int { service.connectionCount }

    /// A URL with the server's port. The host is its address unless one is given.
    public func url(scheme: String = "https", host: String? = nil) throws(TestKitError) -> URL {
        try service.url(scheme: scheme, host: host, path: "")
    }

    /// Waits until a client has sent something. Throws when the time is up.
    package func waitForBytes(timeLimit: Duration = .seconds(30)) async throws {
        try await hasHeard.wait(for: "a client's first bytes", timeLimit: timeLimit) { $0 }
    }

    /// Waits until no connection is open. Throws when the time is up.
    public func waitUntilIdle(timeLimit: Duration = .seconds(30)) async throws {
        try await service.waitUntilIdle(timeLimit: timeLimit)
    }
}
