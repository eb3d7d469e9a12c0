import FoundationEssentials
import PinlatchTestOpenSSL

/// An HTTP server on loopback, with real TLS, that records what it receives. It stops when it is dropped.
///
///     let server = try TestServer(identity: authority.issue(for: "localhost")) { _ in TestResponse(text: "hello") }
///     let url = try server.url(host: "localhost", path: "/greeting")
///
/// It offers session resumption, and serves weak keys, suites and versions when asked to.
public final class TestServer: Sendable {
    /// Answers a request, on a thread that may block. A thrown error becomes a 500 reply.
    public typealias Handler = @Sendable (ReceivedRequest) throws -> TestResponse

    let service: LoopbackService
    let state: Watched<ServerState>

    /// Starts a server.
    ///
    /// - Parameters:
    ///   - identity: The key and chain to show, or nil for plain HTTP.
    ///   - versions: The TLS versions to accept.
    ///   - cipherSuites: The only suites to accept, by OpenSSL's names (`AES128-SHA`, `TLS_AES_128_GCM_SHA256`). A
    ///     version for which none is listed is not served. Nil means OpenSSL's defaults.
    ///   - allowsHTTP2: Whether to speak HTTP/2 with clients that offer it by ALPN. Others get HTTP/1.1.
    ///   - clientCertificates: Whether to ask clients for a certificate.
    ///   - uploads: Whether to keep request bodies, and how fast to read them.
    ///   - address: A loopback address. Any other is an error.
    ///   - port: The port, or 0 for a free one.
    ///   - handler: Makes the replies. By default each is `TestResponse.ok`.
    /// - Throws: If the identity or a suite can't be served, or the address can't be listened on.
    public convenience init(
        identity: TestIdentity?, versions: ClosedRange<TLSProtocolVersion> = .tls12 ... .tls13,
        cipherSuites: [String]? = nil, allowsHTTP2: Bool = false, clientCertificates: ClientCertificateDemand = .none,
        uploads: UploadHandling = .keep, address: String = "127.0.0.1", port: Int = 0,
        handler: @escaping Handler = { _ in .ok }
    ) throws(TestKitError) {
        try self.init(
            identity: identity, versions: versions, cipherSuites: cipherSuites, allowsHTTP2: allowsHTTP2, alpn: [],
            clientCertificates: clientCertificates, address: address, port: port
        ) { connection, state, context in
            ServerSession(connection: connection, state: state, uploads: uploads, handler: handler).run(
                context: context)
        }
    }

    init(
        identity: TestIdentity?, versions: ClosedRange<TLSProtocolVersion>, cipherSuites: [String]? = nil,
        allowsHTTP2: Bool = false, alpn: [String], clientCertificates: ClientCertificateDemand,
        address: String = "127.0.0.1", port: Int = 0,
        serve: @escaping @Sendable (ServedConnection, Watched<ServerState>, ServingContext?) -> Void
    ) throws(TestKitError) {
        let state = Watched<ServerState>(ServerState())
        let context: ServingContext? = try TestKitError.wrapping {
            guard let identity else { return nil }
            let credentials: ServingContext.Credentials = try identity.credentials()
            state.update { $0.identity = (identity, credentials) }
            return try ServingContext(
                versions: versions.lowerBound.wireValue...versions.upperBound.wireValue, suites: cipherSuites,
                clients: clientCertificates.clients, allowsHTTP2: allowsHTTP2, alpn: alpn)
        }
        self.state = state
        service = try LoopbackService(address: address, port: port) { serve($0, state, context) }
    }

    deinit { service.stop() }

    /// The address that it listens on.
    public var address: String { service.address.host }

    /// The port that it listens on.
    public var port: Int { service.address.port }

    /// What new connections are shown, or nil for plain HTTP.
    public var identity: TestIdentity? { state.current.identity?.given }

    /// A URL with the server's scheme and port. The host is its address unless one is given, and the path may have a
    /// query. The client must be told to resolve a made-up host to `address`.
    public func url(host: String? = nil, path: String = "/") throws(TestKitError) -> URL {
        try service.url(scheme: identity == nil ? "http" : "https", host: host, path: path)
    }

    /// Shows another key and chain to new connections. Open ones go on, and earlier sessions can still be resumed.
    public func replaceIdentity(_ identity: TestIdentity) throws(TestKitError) {
        guard self.identity != nil else { throw TestKitError("a plain HTTP server has no identity to replace") }
        let credentials: ServingContext.Credentials = try identity.credentials()
        state.update { $0.identity = (identity, credentials) }
    }

    /// Closes the open connections in good order, and goes on listening.
    public func closeConnections() { service.closeConnections() }

    /// Stops listening and closes the open connections. The records can still be read.
    public func stop() { service.stop() }
}

extension TestIdentity {
    func credentials() throws(TestKitError) -> ServingContext.Credentials {
        try TestKitError.wrapping {
            try ServingContext.Credentials(chain: chain.map(\.der), key: key.material, sctList: sctList, staple: staple)
        }
    }
}

/// Whether a test server asks clients for a certificate.
public struct ClientCertificateDemand: Sendable {
    let clients: ServingContext.Clients

    /// It doesn't ask.
    public static let none: Self = .init(clients: .unasked)

    /// It asks, and goes on with any certificate or none.
    public static let request: Self = .init(clients: .asked)

    /// It fails the handshake unless the client shows a valid chain under one of these roots.
    public static func require(_ roots: [X509Certificate]) -> Self {
        Self(clients: .required(roots: roots.map(\.der)))
    }
}

extension TLSChannel {
    var clientCertificates: [X509Certificate] { clientChain.compactMap { try? X509Certificate(der: $0) } }
}
