import CPinlatchCurl

/// A libcurl multi handle: the open connections of one pool. Only the engine's thread uses it.
final class MultiHandle {
    private static let past: ContinuousClock.Instant = .now - .seconds(1)

    let pool: ConnectionPool
    /// When libcurl next wants to be called.
    private(set) var timer: ContinuousClock.Instant?
    let sockets: SocketDirectory
    private let pointer: UnsafeMutableRawPointer

    init(for pool: ConnectionPool, poller: Poller) throws(TransferFailure) {
        guard let pointer = curl_multi_init() else {
            throw TransferFailure(.unavailable, "libcurl is out of memory or file descriptors")
        }
        self.pointer = pointer
        self.pool = pool
        sockets = SocketDirectory(poller: poller)
        let hasCallbacks: Int32 = pinlatch_multi_set_callbacks(
            pointer, Unmanaged.passUnretained(self).toOpaque(),
            { _, socket, interest, owner, _ in
                MultiHandle.owning(owner)?.sockets.watch(socket, for: interest)
                return 0
            },
            { _, milliseconds, owner in
                MultiHandle.owning(owner)?.timer =
                    milliseconds < 0 ? nil : milliseconds == 0 ? MultiHandle.past : .now + .milliseconds(milliseconds)
                return 0
            })
        guard hasCallbacks != 0,
            pinlatch_multi_set_long(pointer, CURLMOPT_PIPELINING, pool.sharesConnections ? CURLPIPE_MULTIPLEX : 0)
                == CURLM_OK,
            pinlatch_multi_set_long(pointer, CURLMOPT_MAX_HOST_CONNECTIONS, pool.connectionsPerHost) == CURLM_OK,
            pinlatch_multi_set_long(pointer, CURLMOPT_MAXCONNECTS, max(256, pool.connectionsPerHost)) == CURLM_OK
        else { throw TransferFailure(.unavailable, "libcurl lacks an option that Pinlatch needs") }
    }

    deinit {
        _ = pinlatch_multi_set_callbacks(pointer, nil, nil, nil)
        curl_multi_cleanup(pointer)
    }

    func add(_ handle: EasyHandle) throws(TransferFailure) {
        let code: CURLMcode = curl_multi_add_handle(pointer, handle.pointer)
        guard code == CURLM_OK else { throw TransferFailure(.unavailable, String(cString: curl_multi_strerror(code))) }
    }

    func remove(_ handle: EasyHandle) { curl_multi_remove_handle(pointer, handle.pointer) }

    /// libcurl closes connections that are past their age only when it looks for one. So this starts a transfer that
    /// belongs to nobody, whose callbacks refuse it a socket.
    func closeIdleConnections() {
        guard let handle = try? EasyHandle(in: self), (try? handle.set(CURLOPT_URL, "http://127.0.0.1:1/")) != nil,
            (try? add(handle)) != nil
        else { return }
        act(on: CURL_SOCKET_TIMEOUT, flags: 0)
        remove(handle)
    }

    func act(on socket: Int32, flags: Int32) {
        var running: Int32 = 0
        curl_multi_socket_action(pointer, socket, flags, &running)
    }

    func fireTimer(ifDueAt now: ContinuousClock.Instant) {
        guard let timer, timer <= now else { return }
        self.timer = nil
        act(on: CURL_SOCKET_TIMEOUT, flags: 0)
    }

    /// The next transfer that libcurl has ended.
    func nextEnded() -> (transfer: Transfer, code: CURLcode)? {
        var remaining: Int32 = 0
        while let message = curl_multi_info_read(pointer, &remaining)?.pointee {
            if message.msg == CURLMSG_DONE, let transfer = Transfer.using(pinlatch_get_owner(message.easy_handle)) {
                return (transfer, message.data.result)
            }
        }
        return nil
    }

    private static func owning(_ owner: UnsafeMutableRawPointer?) -> MultiHandle? {
        owner.map { Unmanaged<MultiHandle>.fromOpaque($0).takeUnretainedValue() }
    }
}
