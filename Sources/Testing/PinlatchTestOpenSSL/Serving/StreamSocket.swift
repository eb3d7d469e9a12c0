import CPinlatchOpenSSL
import FoundationEssentials
import Glibc

/// A TCP socket. Its descriptor is closed only with the object, so no thread can use a number that was given anew.
package final class StreamSocket: ByteChannel {
    let descriptor: Int32

    init(owning descriptor: Int32) {
        self.descriptor = descriptor
        setOption(Int32(IPPROTO_TCP), TCP_NODELAY, Int32(1))
    }

    /// An unconnected socket of the address's family.
    package convenience init(for address: SocketAddress, flags: Int32 = 0) throws(SocketError) {
        let descriptor: Int32 = socket(address.family, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue) | flags, 0)
        guard descriptor >= 0 else { throw SocketError("open a socket for \(address.authority)", code: errno) }
        self.init(owning: descriptor)
    }

    deinit { close(descriptor) }

    /// Blocks for at most ten seconds.
    package func connect(to address: SocketAddress) throws(SocketError) {
        let flags: Int32 = fcntl(descriptor, F_GETFL)
        _ = fcntl(descriptor, F_SETFL, flags | O_NONBLOCK)
        defer { _ = fcntl(descriptor, F_SETFL, flags) }
        var code: Int32 = address.call { Glibc.connect(descriptor, $0, $1) == 0 ? 0 : errno }
        if code == EINPROGRESS {
            code = ETIMEDOUT
            var length = socklen_t(MemoryLayout<Int32>.size)
            if waitForEvents([(descriptor, POLLOUT)], milliseconds: 10_000)[0] {
                getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &code, &length)
            }
        }
        guard code == 0 else { throw SocketError("connect to \(address.authority)", code: code) }
    }

    package func read() -> Data? {
        withUnsafeTemporaryAllocation(byteCount: 32 << 10, alignment: 1) { buffer in
            while true {
                let count: Int = recv(descriptor, buffer.baseAddress, buffer.count, 0)
                if count > 0 { return Data(buffer[..<count]) }
                if count == 0 || errno != EINTR { return nil }
            }
        }
    }

    @discardableResult
    package func write(_ data: Data) -> Bool { write(data, flags: 0) }

    func write(_ data: Data, flags: Int32) -> Bool {
        data.withUnsafeBytes { bytes in
            var offset: Int = 0
            while let start = bytes.baseAddress, offset < bytes.count {
                let count: Int = send(descriptor, start + offset, bytes.count - offset, flags | Int32(MSG_NOSIGNAL))
                if count < 0, errno != EINTR { return false }
                offset += max(count, 0)
            }
            return true
        }
    }

    package func finishWriting() { shutdown(descriptor, Int32(SHUT_WR)) }

    /// Ends both directions, which wakes every thread that is blocked on the socket.
    package func disconnect() { shutdown(descriptor, Int32(SHUT_RDWR)) }

    /// Aborts the connection with a TCP reset.
    package func reset() {
        setOption(SOL_SOCKET, SO_LINGER, linger(l_onoff: 1, l_linger: 0))
        // Only closing sends the reset. An unconnected socket takes the descriptor's number, so that it stays ours.
        let stand: Int32 = socket(AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
        guard stand >= 0 else { return disconnect() }
        defer { close(stand) }
        // A thread that is blocked in a read would keep the connection open.
        shutdown(descriptor, Int32(SHUT_RD))
        _ = pinlatch_dup3(stand, descriptor, O_CLOEXEC)
    }

    /// Makes a read give up, as if the stream had ended, after this long without a byte.
    package func limitReads(toSeconds seconds: Int) {
        setOption(SOL_SOCKET, SO_RCVTIMEO, timeval(tv_sec: seconds, tv_usec: 0))
    }

    /// Keeps the kernel from taking in much more than has been read.
    package func limitReceiveBuffer(to bytes: Int32) { setOption(SOL_SOCKET, SO_RCVBUF, bytes) }

    /// Blocks until the latch is set, and returns true, or until the connection ends.
    package func wait(for latch: Latch) -> Bool {
        !waitForEvents([(descriptor, Self.peerHungUp), (latch.descriptor, POLLIN)])[0]
    }

    func setOption(_ level: Int32, _ name: Int32, _ value: some BitwiseCopyable) {
        _ = withUnsafeBytes(of: value) { setsockopt(descriptor, level, name, $0.baseAddress, socklen_t($0.count)) }
    }

    /// POLLRDHUP, which glibc declares only under `_GNU_SOURCE`.
    private static let peerHungUp: Int32 = 0x2000
}

/// A blocking two-way stream of bytes. One thread may read while another writes.
package protocol ByteChannel: AnyObject, Sendable {
    /// The next bytes, or nil once the stream has ended or broken.
    func read() -> Data?
    /// Returns false if the peer is gone.
    @discardableResult func write(_ data: Data) -> Bool
    /// Tells the peer that no more will be written. Never blocks.
    func finishWriting()
}
