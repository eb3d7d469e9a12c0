import CPinlatchCurl
import FoundationEssentials

/// Finds a connection's socket, to tell whether the server has closed it. Only the engine's thread uses it.
///
/// libcurl 7 takes a connection with an unread `close_notify` for a live one, and finds out by writing the request. A
/// POST would then have to fail. Before a request, libcurl names
/// its connection only by the local port, so sockets are filed under that.
final class SocketDirectory {
    private var sockets: [Int32: Int32] = [:]

    /// Files the one of a transfer's sockets that won the race to connect.
    func add(oneOf candidates: [Int32], localPort: Int32) {
        sockets[localPort] = candidates.first { pinlatch_local_port($0) == localPort }
    }

    func socket(localPort: Int32) -> Int32? {
        sockets[localPort].flatMap { pinlatch_local_port($0) == localPort ? $0 : nil }
    }

    func isClosedByPeer(localPort: Int32) -> Bool {
        guard let socket = sockets[localPort] else { return false }
        // The number may have passed to another file since.
        return pinlatch_is_closed_by_peer(socket) != 0 && pinlatch_local_port(socket) == localPort
    }
}
