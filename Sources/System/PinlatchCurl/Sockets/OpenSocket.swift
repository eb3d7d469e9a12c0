import CPinlatchCurl
import Glibc
import PinlatchOpenSSL
import PinlatchSupport

/// A socket that tasks read and write themselves, without blocking. The engine's thread only tells them when to.
///
/// Its descriptor is closed with the object, so that no task can use a number that was given anew.
package final class OpenSocket: Wire, Sendable {
    let descriptor: Int32
    private let watch: SocketWatch = .init()
    private let engine: TransferEngine

    /// The descriptor must be non-blocking.
    init(owning descriptor: Int32, on engine: TransferEngine) {
        self.descriptor = descriptor
        self.engine = engine
        engine.loop.watches.add(watch, for: descriptor)
        engine.loop.send(.lookAtSockets(by: .now + SocketWatches.reviewInterval))
    }

    deinit {
        engine.loop.watches.remove(descriptor)
        // Closing with bytes unread would reset the connection, and drop what has yet to go out.
        discardInput()
        close(descriptor)
    }

    package func receive(into buffer: UnsafeMutableRawBufferPointer) -> WireStep {
        let count: Int = recv(descriptor, buffer.baseAddress, buffer.count, 0)
        return count == 0 ? .ended : Self.step(count, needing: .readable)
    }

    package func send(_ bytes: UnsafeRawBufferPointer) -> WireStep {
        Self.step(Glibc.send(descriptor, bytes.baseAddress, bytes.count, Int32(MSG_NOSIGNAL)), needing: .writable)
    }

    package func finishSending() -> WireStep {
        Self.step(Int(shutdown(descriptor, Int32(SHUT_WR))), needing: .writable)
    }

    /// Returns when the socket may be ready, at the deadline, or after `interrupt`. One task may wait for each need.
    package func wait(for need: Readiness, until deadline: ContinuousClock.Instant?)
        async throws(CancellationError)
    {
        watch.waits.update { waits in
            waits.deadlines[need] = .some(deadline)
            engine.loop.watches.arm(descriptor, for: waits.deadlines.keys)
        }
        if let deadline { engine.loop.lookAtSockets(by: deadline) }
        defer { watch.waits.update { $0.deadlines[need] = nil } }
        _ = try await watch.waits.take { $0.isInterrupted || $0.deadlines[need] == nil ? true : nil }
    }

    /// Ends the waits, now and from now on.
    package func interrupt() { watch.waits.update { $0.isInterrupted = true } }

    /// Has the engine's thread call `review` once a second, and when a policy is replaced.
    package func keepUnder(_ review: @escaping @Sendable () -> Void) { watch.review.withLock { $0 = review } }

    /// The bytes that were sent and that the peer has not acknowledged.
    package var unsentCount: Int { Int(pinlatch_unsent_bytes(descriptor)) }

    /// While this is on, TCP sends only full segments.
    package func gathersWrites(_ isOn: Bool) { pinlatch_cork(descriptor, isOn ? 1 : 0) }

    /// Otherwise the kernel goes on sending what it holds.
    package func dropUnsentOnClose() {
        var option = linger(l_onoff: 1, l_linger: 0)
        setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &option, socklen_t(MemoryLayout<linger>.size))
    }

    /// Whether both directions have ended.
    package var hasHungUp: Bool {
        var watched = pollfd(fd: descriptor, events: 0, revents: 0)
        return poll(&watched, 1, 0) > 0
    }

    package func discardInput() {
        withUnsafeTemporaryAllocation(byteCount: 16 << 10, alignment: 1) { buffer in
            for _ in 0..<64 {
                guard case .moved = receive(into: buffer) else { return }
            }
        }
    }

    private static func step(_ count: Int, needing need: Readiness) -> WireStep {
        if count >= 0 { return .moved(count) }
        return errno == EAGAIN || errno == EINTR ? .blocked(need) : .failed(String(errno: errno))
    }
}
