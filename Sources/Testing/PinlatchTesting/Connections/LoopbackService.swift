import FoundationEssentials
import PinlatchSupport
import PinlatchTestOpenSSL

/// Accepts connections on loopback and gives each a thread, so that nothing blocks Swift's cooperative pool.
///
/// Its threads keep it alive, so its owner must call `stop()`.
final class LoopbackService: Sendable {
    private struct Connections {
        var open: [Int: ServedConnection] = [:]
        var count: Int = 0
        var isStopped: Bool = false
    }

    private let listener: LoopbackListener
    private let serve: @Sendable (ServedConnection) -> Void
    private let connections: Watched<Connections> = .init(Connections())

    init(address: String, port: Int, serve: @escaping @Sendable (ServedConnection) -> Void) throws(TestKitError) {
        listener = try TestKitError.wrapping { try LoopbackListener(address: address, port: port) }
        self.serve = serve
        startThread { [self] in
            while listener.waitForConnection() { acceptWaiting() }
        }
    }

    var address: SocketAddress { listener.address }

    var connectionCount: Int {
        acceptWaiting()
        return connections.current.count
    }

    var openConnectionCount: Int {
        acceptWaiting()
        return connections.current.open.count
    }

    func closeConnections() {
        acceptWaiting()
        for connection in connections.current.open.values { connection.close() }
    }

    func stop() {
        acceptWaiting()
        connections.update { $0.isStopped = true }
        listener.stop()
        closeConnections()
    }

    func waitUntilIdle(timeLimit: Duration) async throws {
        acceptWaiting()
        try await connections.wait(for: "all connections to close", timeLimit: timeLimit) { $0.open.isEmpty }
    }

    func url(scheme: String, host: String?, path: String) throws(TestKitError) -> URL {
        let name: String = host ?? address.host
        let authority: String = (name.contains(":") && !name.hasPrefix("[") ? "[\(name)]" : name) + ":\(address.port)"
        let separator: String = path.isEmpty || path.hasPrefix("/") ? "" : "/"
        guard !name.isEmpty, let url = URL(string: "\(scheme)://\(authority)\(separator)\(path)"),
            url.port == address.port
        else { throw TestKitError("the host \(name.debugDescription) and path \(path.debugDescription) make no URL") }
        return url
    }

    /// Also run before each count is read: a connection that is still in the kernel's queue must not pass for none.
    private func acceptWaiting() {
        connections.update { state in
            while !state.isStopped, let socket = listener.accept() {
                let connection = ServedConnection(index: state.count, socket: socket)
                state.count += 1
                state.open[connection.index] = connection
                startThread { [self] in
                    serve(connection)
                    connection.close()
                    connections.update { $0.open[connection.index] = nil }
                }
            }
        }
    }
}
