import Foundation
import PinlatchOpenSSL

/// An honest CONNECT proxy, which passes bytes on untouched. It stops when it is dropped.
///
/// It never leaves this machine and looks no name up: a loopback address stands for itself, and every other host for
/// 127.0.0.1. So a `TestServer` can be reached through it under any name.
public final class TunnelProxy: Sendable {
    private let service: LoopbackService
    private let received: Watched<[ReceivedRequest]>

    /// The URL to give a client as its proxy.
    public let url: URL

    /// Starts a proxy on a free port of 127.0.0.1. Its replies to CONNECT carry `replyHeaders`.
    public init(replyHeaders: KeyValuePairs<String, String> = [:]) throws(TestKitError) {
        let received: Watched<[ReceivedRequest]> = Watched([])
        let headers: [(name: String, value: String)] = replyHeaders.map { ($0.key, $0.value) }
        self.received = received
        service = try LoopbackService(address: "127.0.0.1", port: 0) { connection in
            guard let target = connection.readConnect(recording: { request in received.update { $0.append(request) } })
            else { return }
            let address: SocketAddress? = [target.host, "127.0.0.1"]
                .compactMap { SocketAddress(literal: $0, port: target.port) }.first(where: \.isLoopback)
            do {
                let upstream: StreamSocket = try connection.connectUpstream(to: address.map { [$0] } ?? [])
                connection.confirmTunnel(headers: headers)
                connection.relay(connection.socket, upstream)
            } catch {
                connection.refuse(502, "\(error)", on: connection.socket)
            }
        }
        url = try service.url(scheme: "http", host: nil, path: "")
    }

    deinit { service.stop() }

    /// The port that it listens on.
    public var port: Int { service.address.port }

    /// The requests made to the proxy itself, in order. Those other than CONNECT were answered with 405.
    public var requests: [ReceivedRequest] { received.current }

    /// Waits until no connection is open. Throws when the time is up.
    public func waitUntilIdle(timeLimit: Duration = .seconds(30)) async throws {
        try await service.waitUntilIdle(timeLimit: timeLimit)
    }

    /// Stops listening and closes the open tunnels.
    public func stop() { service.stop() }
}
