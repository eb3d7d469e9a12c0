import FoundationEssentials
import PinlatchSupport
import PinlatchTestOpenSSL

/// The work of a rogue proxy on each connection: forge, decrypt, record, relay.
final class Interceptor: Sendable {
    struct Record {
        var requests: [ReceivedRequest] = []
        var events: [InterceptionEvent] = []
        var size: Int = 0
        var omittedCount: Int = 0

        /// Whether one more entry fits. A proxy may be left running for days.
        mutating func admits(byteCount: Int) -> Bool {
            let fits: Bool = omittedCount == 0 && size + byteCount + 256 <= 64 << 20
            if fits { size += byteCount + 256 } else { omittedCount += 1 }
            return fits
        }
    }

    let record: Locked<Record> = .init(Record())
    private let authority: TestAuthority
    private let leafKey: TestKey
    private let serving: ServingContext
    private let upstream: UpstreamContext
    private let addresses: [TunnelTarget: SocketAddress]
    private let observer: @Sendable (InterceptionEvent) -> Void
    private let forgeries: Locked<[String: ServingContext.Credentials]> = .init([:])
    private let observerLock: Monitor = .init()

    init(
        authority: TestAuthority, upstreamRoots: [X509Certificate]?, resolve: [String: String],
        observer: @escaping @Sendable (InterceptionEvent) -> Void
    ) throws {
        self.authority = authority
        self.observer = observer
        leafKey = try TestKey()
        serving = try ServingContext(
            versions: TLSProtocolVersion.tls12.wireValue...TLSProtocolVersion.tls13.wireValue, suites: nil)
        upstream = try UpstreamContext(roots: upstreamRoots?.map(\.der))
        addresses = try TunnelTarget.addresses(resolve)
    }

    func serve(_ connection: ServedConnection) {
        guard let target = connection.readConnect(on: connection.socket, recording: keep) else { return }
        let report: @Sendable (InterceptionEvent.Kind, Data) -> Void = { [self] kind, data in
            publish(
                InterceptionEvent(
                    kind: kind, connection: connection.index, host: target.host, port: target.port, data: data))
        }
        let client: TLSChannel
        do { client = try serving.channel(over: connection.socket, showing: forgery(for: target.host)) } catch {
            return connection.refuse(500, "\(error)", on: connection.socket)
        }
        connection.confirmTunnel(on: connection.socket)
        connection.secure(with: client)
        do { try client.handshake() } catch {
            report(.refused, Data(error.description.utf8))
            return connection.linger(on: connection.socket)
        }
        report(.intercepted, Data())

        // The real server hears of a client only once that client has sent something.
        guard let opening = client.read() else { return }
        report(.request, opening)
        do {
            let server: TLSChannel = try reach(target, for: connection)
            server.write(opening)
            connection.relay(
                client, server, fromClient: { report(.request, $0) }, fromServer: { report(.response, $0) })
        } catch {
            report(.upstreamFailed, Data("\(error)".utf8))
            client.write(TestResponse.failure(502, "\(error)"))
            connection.linger(on: client) { report(.request, $0) }
        }
    }

    private func reach(_ target: TunnelTarget, for connection: ServedConnection) throws -> TLSChannel {
        let socket: StreamSocket = try connection.connectUpstream(
            to: addresses[target].map { [$0] } ?? SocketAddress.resolve(target.host, port: target.port))
        let server: TLSChannel = try upstream.channel(over: socket, to: target.host)
        socket.limitReads(toSeconds: 30)
        try server.handshake()
        socket.limitReads(toSeconds: 0)
        return server
    }

    private func forgery(for host: String) throws -> ServingContext.Credentials {
        try forgeries.withLock { known in
            if let credentials = known[host] { return credentials }
            if known.count >= 1024 { known.removeAll() }
            let credentials: ServingContext.Credentials = try authority.issue(for: host, key: leafKey).credentials()
            known[host] = credentials
            return credentials
        }
    }

    private func keep(_ request: ReceivedRequest) {
        let size: Int = request.headers.reduce(request.target.utf8.count + request.body.count) {
            $0 + $1.name.utf8.count + $1.value.utf8.count
        }
        record.withLock { if $0.admits(byteCount: size) { $0.requests.append(request) } }
    }

    private func publish(_ event: InterceptionEvent) {
        observerLock.withLock {
            record.withLock { if $0.admits(byteCount: event.data.count) { $0.events.append(event) } }
            observer(event)
        }
    }
}
