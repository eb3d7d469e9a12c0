import FoundationEssentials
import Glibc

/// A lock that processes share through a file. The kernel releases it when its holder dies.
package final class FileLock: Sendable {
    private let descriptor: Int32
    private let path: String

    package init(_ path: String) throws(UnwritableFile) {
        self.path = path
        descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0o600)
        guard descriptor >= 0 else { throw UnwritableFile(path: path, code: errno) }
    }

    deinit { if descriptor >= 0 { close(descriptor) } }

    /// Polls, so that it blocks no thread and can be cancelled. It gives up after about ten seconds.
    package func acquire() async throws {
        for _ in 0..<500 {
            if flock(descriptor, LOCK_EX | LOCK_NB) == 0 { return }
            guard errno == EWOULDBLOCK || errno == EINTR else { throw UnwritableFile(path: path, code: errno) }
            try await Task.sleep(for: .milliseconds(20))
        }
        throw UnwritableFile(path: path, code: EWOULDBLOCK, reason: "another process holds the lock")
    }

    package func release() { flock(descriptor, LOCK_UN) }
}
