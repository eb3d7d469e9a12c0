import CPinlatchCurl
import FoundationEssentials
import Glibc
import PinlatchSupport

/// An epoll instance that another thread can wake.
final class Poller: Sendable {
    private let epoll: Int32
    private let alarm: Int32

    init() throws(TransferFailure) {
        epoll = epoll_create1(Int32(EPOLL_CLOEXEC))
        alarm = eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK))
        // Edge-triggered, so that it need never be read.
        var event = epoll_event(events: EPOLLIN.rawValue | EPOLLET.rawValue, data: epoll_data_t(fd: alarm))
        guard epoll >= 0, alarm >= 0, epoll_ctl(epoll, EPOLL_CTL_ADD, alarm, &event) == 0 else {
            throw TransferFailure(.unavailable, "can't start the event loop: \(String(errno: errno))")
        }
    }

    deinit {
        for descriptor in [epoll, alarm] where descriptor >= 0 { close(descriptor) }
    }

    func wake() { eventfd_write(alarm, 1) }

    /// Takes libcurl's `CURL_POLL_` values. With `once`, one event is reported.
    func watch(_ descriptor: Int32, for interest: Int32, isNew: Bool, once: Bool = false) -> Bool {
        var event = epoll_event(events: once ? EPOLLONESHOT.rawValue : 0, data: epoll_data_t(fd: descriptor))
        if interest & CURL_POLL_IN != 0 { event.events |= EPOLLIN.rawValue }
        if interest & CURL_POLL_OUT != 0 { event.events |= EPOLLOUT.rawValue }
        // A number may have passed to another socket unannounced, so the other operation is tried too.
        return epoll_ctl(epoll, isNew ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, descriptor, &event) == 0
            || epoll_ctl(epoll, isNew ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, descriptor, &event) == 0
    }

    func forget(_ descriptor: Int32) { epoll_ctl(epoll, EPOLL_CTL_DEL, descriptor, nil) }

    /// Waits, for ever if `timeout` is nil, and reports each ready socket with libcurl's `CURL_CSELECT_` flags.
    ///
    /// - Returns: False if the time ran out.
    @discardableResult
    func wait(timeout: Duration?, ready: (Int32, Int32) -> Void) -> Bool {
        withUnsafeTemporaryAllocation(of: epoll_event.self, capacity: 64) { events in
            guard let first = events.baseAddress else { return false }
            let count: Int32 = epoll_wait(epoll, first, Int32(events.count), Int32(timeout?.wholeMilliseconds ?? -1))
            for event in events.prefix(max(0, Int(count))) {
                guard event.data.fd != alarm else { continue }
                // Always a write too: after a handshake, libcurl 7 would otherwise send a request's head without its
                // body, and it drops an HTTP/2 answer that comes with a reset before the body has gone.
                var flags: Int32 = CURL_CSELECT_OUT
                // A hang-up or an error is a read: what the peer sent before it still counts.
                if event.events & ~EPOLLOUT.rawValue != 0 { flags |= CURL_CSELECT_IN }
                ready(event.data.fd, flags)
            }
            return count > 0
        }
    }
}
