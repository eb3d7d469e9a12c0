import CPinlatchCurl
import Glibc

/// The sockets of one multi handle, from their opening to their close. Only the engine's thread uses it.
final class SocketDirectory {
    private struct Entry {
        /// False for libcurl's others, such as its resolver's, whose close is not heard of.
        var isConnection: Bool = false
        var localPort: Int32?
        /// What the poller was last told.
        var interest: Int32?
        var isWanted: Bool = false
    }

    /// Descriptors are small numbers, so they need no hashing.
    private struct Entries {
        private(set) var all: [Entry?] = []

        subscript(socket: Int32) -> Entry? {
            get { all.indices.contains(Int(socket)) ? all[Int(socket)] : nil }
            set {
                while all.count <= socket { all.append(nil) }
                if socket >= 0 { all[Int(socket)] = newValue }
            }
        }
    }

    /// Fewer wake the server too often, and more keep it waiting.
    private static let requestsInAPacket: Int = 16

    private let poller: Poller
    private var entries: Entries = .init()
    /// Before a request, libcurl names its connection only by the local port.
    private var byLocalPort: [Int32: Int32] = [:]
    /// The HTTP/2 connections that have had requests in this turn of the loop, and how many.
    private var bursts: [(socket: Int32, count: Int)] = []

    init(poller: Poller) {
        self.poller = poller
    }

    deinit {
        for (socket, entry) in entries.all.enumerated() where entry?.interest != nil { poller.forget(Int32(socket)) }
    }

    func noteOpened(_ socket: Int32) { entries[socket] = Entry(isConnection: true) }

    /// Files the one of a transfer's sockets that won the race to connect.
    func noteConnected(oneOf candidates: [Int32], localPort: Int32) {
        guard let socket = candidates.first(where: { entries[$0] != nil && pinlatch_local_port($0) == localPort })
        else { return }
        byLocalPort[localPort] = socket
        entries[socket]?.localPort = localPort
    }

    func close(_ socket: Int32) -> Int32 {
        let entry: Entry? = entries[socket].take()
        if entry?.interest != nil { poller.forget(socket) }
        if let port = entry?.localPort, byLocalPort[port] == socket { byLocalPort[port] = nil }
        bursts.removeAll { $0.socket == socket }
        return Glibc.close(socket)
    }

    func socket(localPort: Int32) -> Int32? { byLocalPort[localPort] }

    /// libcurl 7 takes a connection with an unread `close_notify` for a live one, and finds out by writing the request.
    /// A POST would then have to fail.
    func isClosedByPeer(localPort: Int32) -> Bool {
        socket(localPort: localPort).map { pinlatch_is_closed_by_peer($0) != 0 } ?? false
    }

    // MARK: Watching

    /// A connection stays with the poller between its requests, which saves two system calls for each. A socket that
    /// can't be watched runs into its transfer's time limit: telling libcurl would end every transfer.
    func watch(_ socket: Int32, for interest: Int32) {
        var entry: Entry = entries[socket] ?? Entry()
        entry.isWanted = interest != CURL_POLL_REMOVE
        if entry.isWanted, entry.interest != interest || !entry.isConnection {
            if poller.watch(socket, for: interest, isNew: entry.interest == nil) { entry.interest = interest }
        }
        if !entry.isWanted, !entry.isConnection { poller.forget(socket) }
        entries[socket] = entry.isWanted || entry.isConnection ? entry : nil
    }

    /// Whether libcurl wants to hear that the socket is ready. One that lies idle is now taken from the poller.
    func claims(_ socket: Int32) -> Bool {
        guard let entry = entries[socket] else { return false }
        if !entry.isWanted {
            poller.forget(socket)
            entries[socket]?.interest = nil
        }
        return entry.isWanted
    }

    // MARK: Bursts

    /// libcurl writes each HTTP/2 request by itself. After a turn's first, the kernel is asked to gather them.
    func gatherWrites(localPort: Int32) {
        guard let socket = socket(localPort: localPort) else { return }
        guard let index = bursts.lastIndex(where: { $0.socket == socket }) else { return bursts.append((socket, 1)) }
        if bursts[index].count == 1 { pinlatch_cork(socket, 1) }
        if bursts[index].count.isMultiple(of: Self.requestsInAPacket) { pinlatch_push(socket) }
        bursts[index].count += 1
    }

    /// Call it at the end of each turn.
    func sendGathered() {
        for burst in bursts where burst.count > 1 { pinlatch_cork(burst.socket, 0) }
        bursts.removeAll(keepingCapacity: true)
    }
}
