import FoundationEssentials
import PinlatchTestOpenSSL

/// The work of an honest proxy on each connection.
struct TunnelSession: Sendable {
    struct Record {
        var requests: [ReceivedRequest] = []
        var clientCertificates: [X509Certificate] = []
    }

    let record: Watched<Record> = .init(Record())
    let tls: (context: ServingContext, credentials: ServingContext.Credentials)?
    /// The `Proxy-Authorization` that a client must send, if any.
    let authorization: String?
    let replyHeaders: [(name: String, value: String)]

    func serve(_ connection: ServedConnection) {
        guard let client = try? channel(of: connection) else { return connection.linger(on: connection.socket) }
        var offered: String?
        let target: TunnelTarget? = connection.readConnect(on: client) { request in
            offered = request.header("Proxy-Authorization")
            record.update { $0.requests.append(request) }
        }
        guard let target else { return }
        guard authorization == nil || offered == authorization else {
            client.write(
                TestResponse(
                    status: 407, headers: ["Proxy-Authenticate": "Basic realm=\"test\"", "Connection": "close"]
                )
                .head)
            return connection.linger(on: client)
        }
        let address: SocketAddress? = [target.host, "127.0.0.1"]
            .compactMap { SocketAddress(literal: $0, port: target.port) }.first(where: \.isLoopback)
        do {
            let upstream: StreamSocket = try connection.connectUpstream(to: address.map { [$0] } ?? [])
            connection.confirmTunnel(on: client, headers: replyHeaders)
            connection.relay(client, upstream)
        } catch {
            connection.refuse(502, "\(error)", on: client)
        }
    }

    private func channel(of connection: ServedConnection) throws(OpenSSLError) -> any ByteChannel {
        guard let tls else { return connection.socket }
        let channel: TLSChannel = try tls.context.channel(over: connection.socket, showing: tls.credentials)
        connection.secure(with: channel)
        defer { record.update { $0.clientCertificates += channel.clientCertificates } }
        try channel.handshake()
        return channel
    }
}
