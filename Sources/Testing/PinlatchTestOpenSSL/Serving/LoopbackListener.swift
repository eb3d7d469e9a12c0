import CPinlatchOpenSSL
import FoundationEssentials
import Glibc
import PinlatchSupport

/// A listening socket that only this machine can reach.
package final class LoopbackListener: Sendable {
    private let socket: StreamSocket
    private let stopped: Latch
    package let address: SocketAddress

    /// Port 0 means any free port.
    package init(address host: String, port: Int, backlog: Int32 = SOMAXCONN) throws(SocketError) {
        let action: String = "listen on \(host.printable) port \(port)"
        guard (0...65_535).contains(port) else {
            throw SocketError(action, reason: "a port is from 1 to 65535, or 0 for any")
        }
        guard let wanted = SocketAddress(literal: host, port: port), wanted.isLoopback else {
            throw SocketError(action, reason: "only a loopback address is allowed, such as 127.0.0.1 or ::1")
        }
        stopped = try Latch()
        socket = try StreamSocket(for: wanted, flags: Int32(SOCK_NONBLOCK.rawValue))
        if port != 0 { socket.setOption(SOL_SOCKET, SO_REUSEADDR, Int32(1)) }
        let descriptor: Int32 = socket.descriptor
        let code: Int32 = wanted.call {
            bind(descriptor, $0, $1) == 0 && listen(descriptor, backlog) == 0 ? 0 : errno
        }
        guard code == 0, let bound = SocketAddress(boundTo: descriptor) else { throw SocketError(action, code: code) }
        address = bound
    }

    /// Blocks until a connection is waiting, and returns true, or until `stop()`.
    package func waitForConnection() -> Bool {
        !waitForEvents([(stopped.descriptor, POLLIN), (socket.descriptor, POLLIN)])[0]
    }

    /// A waiting connection, if there is one.
    package func accept() -> StreamSocket? {
        let descriptor: Int32 = pinlatch_accept4(socket.descriptor, nil, nil, Int32(SOCK_CLOEXEC.rawValue))
        if descriptor >= 0 { return StreamSocket(owning: descriptor) }
        // Out of descriptors, the connection stays in the queue, and asking again at once would spin.
        if errno == EMFILE || errno == ENFILE { _ = waitForEvents([(stopped.descriptor, POLLIN)], milliseconds: 10) }
        return nil
    }

    /// From now on, connections are refused.
    package func stop() {
        stopped.set()
        socket.disconnect()
    }
}
