import FoundationEssentials
import PinlatchSupport
import PinlatchTestOpenSSL

/// An accepted connection, with whatever else must end when it does.
final class ServedConnection: Sendable {
    private struct Parts {
        var secured: TLSChannel?
        var upstream: StreamSocket?
        var isClosed: Bool = false
    }

    /// Counts from 0 in the order of arrival.
    let index: Int
    let socket: StreamSocket
    private let parts: Locked<Parts> = .init(Parts())

    init(index: Int, socket: StreamSocket) {
        self.index = index
        self.socket = socket
    }

    /// Makes `close()` say goodbye in TLS.
    func secure(with channel: TLSChannel) {
        parts.withLock { $0.secured = channel }
    }

    /// Connects to the first address that answers.
    func connectUpstream(to addresses: [SocketAddress]) throws -> StreamSocket {
        var failure: any Error = TestKitError("the host has no address")
        for address in addresses {
            do {
                let upstream = try StreamSocket(for: address)
                try adopt(upstream)
                try upstream.connect(to: address)
                // A socket that was not yet connecting when `close()` ran did not notice it.
                try adopt(upstream)
                return upstream
            } catch { failure = error }
        }
        throw failure
    }

    /// Wakes the connection's threads, which then end. Any thread may call it.
    func close() {
        let open: Parts = parts.withLock {
            $0.isClosed = true
            return $0
        }
        open.secured?.finishWriting()
        socket.disconnect()
        open.upstream?.disconnect()
    }

    /// Ends our side, and reads on for a moment. Closing with bytes unread would reset the connection, and the client
    /// could lose the last reply (RFC 9112 §9.6).
    func linger(on channel: any ByteChannel, receiving: (Data) -> Void = { _ in }) {
        channel.finishWriting()
        socket.limitReads(toSeconds: 1)
        let deadline: ContinuousClock.Instant = .now + .seconds(2)
        while .now < deadline, let data = channel.read() { receiving(data) }
    }

    private func adopt(_ upstream: StreamSocket) throws {
        try parts.withLock {
            guard !$0.isClosed else { throw TestKitError("the connection was closed") }
            $0.upstream = upstream
        }
    }
}
