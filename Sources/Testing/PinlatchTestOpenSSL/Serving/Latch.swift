import CPinlatchOpenSSL
import FoundationEssentials
import Glibc

/// A signal that stays set, and that a thread can wait for together with a socket.
package final class Latch: Sendable {
    let descriptor: Int32

    package init() throws(SocketError) {
        descriptor = eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK))
        guard descriptor >= 0 else { throw SocketError("make an event descriptor", code: errno) }
    }

    deinit { close(descriptor) }

    package func set() { eventfd_write(descriptor, 1) }
}

/// Blocks until some descriptor has its events, or an error, or the time is up. Says which are ready.
func waitForEvents(_ wanted: [(descriptor: Int32, events: Int32)], milliseconds: Int32 = -1) -> [Bool] {
    var entries: [pollfd] = wanted.map { pollfd(fd: $0.descriptor, events: Int16($0.events), revents: 0) }
    while poll(&entries, nfds_t(entries.count), milliseconds) < 0, errno == EINTR {}
    return entries.map { $0.revents != 0 }
}
