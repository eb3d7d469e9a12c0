import FoundationEssentials
import PinlatchTestOpenSSL

/// An honest CONNECT proxy, which passes bytes on untouched. It stops when it is dropped.
///
/// It never leaves this machine and looks no name up: a loopback address stands for itself, and every other host for
/// 127.0.0.1. So a `TestServer` can be reached through it under any name.
public final class TunnelProxy: Sendable {
    private let service: LoopbackService
    private let record: Watched<TunnelSession.Record>

    /// The URL to give a client as its proxy. It holds no credentials.
    public let url: URL

    /// Starts a proxy on a free port of 127.0.0.1.
    ///
    /// - Parameters:
    ///   - identity: Makes it an https proxy. It then asks each client for a certificate, and needs none.
    ///   - credentials: What a client must send by Basic authentication. Anything else is answered with 407.
    ///   - replyHeaders: Sent in its replies to CONNECT.
    /// - Throws: If the identity can't be served.
    public init(
        identity: TestIdentity? = nil, credentials: (user: String, password: String)? = nil,
        replyHeaders: KeyValuePairs<String, String> = [:]
    ) throws(TestKitError) {
        let session: TunnelSession = try TestKitError.wrapping {
            TunnelSession(
                tls: try identity.map {
                    (
                        try ServingContext(
                            versions: TLSProtocolVersion.tls12.wireValue...TLSProtocolVersion.tls13.wireValue,
                            suites: nil, clients: .asked), try $0.credentials()
                    )
                },
                authorization: credentials.map {
                    "Basic " + Data("\($0.user):\($0.password)".utf8).base64EncodedString()
                },
                replyHeaders: replyHeaders.map { ($0.key, $0.value) })
        }
        record = session.record
        service = try LoopbackService(address: "127.0.0.1", port: 0, serve: session.serve)
        url = try service.url(scheme: identity == nil ? "http" : "https", host: nil, path: "")
    }

    deinit { service.stop() }

    /// The port that it listens on.
    public var port: Int { service.address.port }

    /// The requests made to the proxy itself, in order. Those other than CONNECT were answered with 405.
    public var requests: [ReceivedRequest] { record.current.requests }

    /// Every certificate that clients showed to the proxy itself.
    public var clientCertificatesSeen: [X509Certificate] { record.current.clientCertificates }

    /// How many connections were made.
    public var connectionCount: Int { service.connectionCount }

    /// Waits until no connection is open. Throws when the time is up.
    public func waitUntilIdle(timeLimit: Duration = .seconds(30)) async throws {
        try await service.waitUntilIdle(timeLimit: timeLimit)
    }

    /// Stops listening and closes the open tunnels.
    public func stop() { service.stop() }
}
