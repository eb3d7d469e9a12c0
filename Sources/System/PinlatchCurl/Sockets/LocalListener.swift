import CPinlatchCurl
import Glibc
import PinlatchSupport

/// A Unix socket in the file system that only its owner can connect to.
package final class LocalListener: Sendable {
    package struct Failure: Error {
        package let description: String
    }

    private let socket: OpenSocket
    private let engine: TransferEngine
    private let path: String
    /// The file that was made, until it is removed.
    private let inode: Locked<ino_t?>

    /// It takes the place of a socket that nobody listens on, and of nothing else.
    package init(at path: String, on engine: TransferEngine) throws(Failure) {
        guard (1...107).contains(path.utf8.count), !path.utf8.contains(0) else {
            throw Failure(description: "a socket's path must be from 1 to 107 bytes; choose a shorter one")
        }
        if Self.inode(at: path) != nil {
            guard pinlatch_unix_is_abandoned(path) != 0 else {
                throw Failure(description: "it is in use, or is not a socket; remove it or choose another path")
            }
            unlink(path)
        }
        let descriptor: Int32 = pinlatch_unix_listen(path)
        guard descriptor >= 0 else { throw Failure(description: String(errno: errno)) }
        socket = OpenSocket(owning: descriptor, on: engine)
        inode = Locked(Self.inode(at: path))
        self.engine = engine
        self.path = path
    }

    deinit { removeFile() }

    package func accept() async throws(CancellationError) -> OpenSocket {
        while !Task.isCancelled {
            let descriptor: Int32 = pinlatch_accept(socket.descriptor)
            if descriptor >= 0 { return OpenSocket(owning: descriptor, on: engine) }
            if errno == EAGAIN {
                try await socket.wait(for: .readable, until: nil)
            } else {
                // Out of descriptors, most likely. The connection waits in the kernel's queue.
                try? await Task.sleep(for: .milliseconds(100))
            }
        }
        throw CancellationError()
    }

    /// A file that has taken the socket's place is left alone.
    package func removeFile() {
        if let own = inode.withLock({ $0.take() }), own == Self.inode(at: path) { unlink(path) }
    }

    private static func inode(at path: String) -> ino_t? {
        var status = stat()
        return lstat(path, &status) == 0 ? status.st_ino : nil
    }
}
