import FoundationEssentials

/// A blocking two-way stream of bytes. One thread may read while another writes.
package protocol ByteChannel: AnyObject, Sendable {
    /// The next bytes, or nil once the stream has ended or broken.
    func read() -> Data?
    /// Returns false if the peer is gone.
    @discardableResult func write(_ data: Data) -> Bool
    /// Tells the peer that no more will be written. Never blocks.
    func finishWriting()
}
