/// A two-way stream of bytes that never blocks: a socket, or TLS over another wire. One thread uses it at a time.
package protocol Wire: AnyObject {
    /// The buffer must not be empty.
    func receive(into buffer: UnsafeMutableRawBufferPointer) -> WireStep

    /// After `blocked`, the next call must offer the same bytes.
    func send(_ bytes: UnsafeRawBufferPointer) -> WireStep

    /// Tells the peer that no more will be sent.
    func finishSending() -> WireStep
}

/// What one call on a wire came to.
package enum WireStep: Equatable, Sendable {
    case moved(Int)
    /// Call again once the socket at the bottom is ready in this way.
    case blocked(Readiness)
    /// The peer ended its side in order.
    case ended
    case failed(String)
}

package enum Readiness: Int, CaseIterable, Sendable {
    case readable
    case writable
}
