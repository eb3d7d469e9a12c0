import CPinlatchCurl
import Glibc
import PinlatchOpenSSL

extension EasyHandle {
    /// Routes libcurl's callbacks to whichever transfer has the handle. With none, each of them refuses.
    func connectCallbacks(closingThrough sockets: SocketDirectory) throws(TransferFailure) {
        let status: Int32 = pinlatch_set_callbacks(
            pointer, Unmanaged.passUnretained(self).toOpaque(),
            { _, context, owner in prepareContext(context, owner) },
            { owner, _, _, _, localPort in beforeRequest(owner, localPort: localPort) },
            { owner, _, address in openSocket(address, owner) },
            { buffer, size, count, owner in
                Transfer.using(owner)?.fill(UnsafeMutableRawBufferPointer(start: buffer, count: size * count)) ?? 0
            },
            // libcurl rewinds before it starts over, and is stopped only after that.
            { _, offset, _ in offset == 0 ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK },
            { bytes, size, count, owner in
                let line = UnsafeRawBufferPointer(start: bytes, count: size * count)
                return Transfer.using(owner)?.receive(header: line) == true ? line.count : Int(CURL_WRITEFUNC_ERROR)
            },
            { bytes, size, count, owner in
                Transfer.using(owner)?.receive(body: UnsafeRawBufferPointer(start: bytes, count: size * count))
                    ?? Int(CURL_WRITEFUNC_ERROR)
            },
            { _, kind, text, count, owner in
                if kind == CURLINFO_TEXT, let news = StreamNews(UnsafeRawBufferPointer(start: text, count: count)) {
                    Transfer.using(owner)?.hear(news)
                }
                return 0
            })
        // A connection keeps this one, and may outlive the handle.
        let closing: Int32 = pinlatch_set_closing(pointer, Unmanaged.passUnretained(sockets).toOpaque()) {
            owner, socket in
            owner.map { Unmanaged<SocketDirectory>.fromOpaque($0).takeUnretainedValue().close(socket) } ?? close(socket)
        }
        guard status != 0, closing != 0 else {
            throw TransferFailure(.unavailable, "libcurl lacks a callback that Pinlatch needs")
        }
    }
}

extension Transfer {
    static func using(_ handle: UnsafeMutableRawPointer?) -> Transfer? {
        handle.flatMap { Unmanaged<EasyHandle>.fromOpaque($0).takeUnretainedValue().transfer }
    }
}

private func prepareContext(_ context: UnsafeMutableRawPointer?, _ owner: UnsafeMutableRawPointer?) -> CURLcode {
    guard let context, Transfer.using(owner)?.prepare(ClientContext(borrowing: OpaquePointer(context))) == true else {
        return CURLE_ABORTED_BY_CALLBACK
    }
    return CURLE_OK
}

private func beforeRequest(_ owner: UnsafeMutableRawPointer?, localPort: Int32) -> Int32 {
    guard let transfer = Transfer.using(owner), let handle = transfer.handle else { return CURL_PREREQFUNC_ABORT }
    return transfer.mayRequest(on: handle.connection, localPort: localPort) ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT
}

/// libcurl's own sockets would be inherited by the app's child processes.
private func openSocket(_ address: UnsafeMutablePointer<curl_sockaddr>?, _ owner: UnsafeMutableRawPointer?) -> Int32 {
    guard let address = address?.pointee, Transfer.using(owner)?.mayConnect() == true else { return CURL_SOCKET_BAD }
    let descriptor: Int32 = socket(address.family, address.socktype | Int32(SOCK_CLOEXEC.rawValue), address.protocol)
    let code: Int32 = errno
    Transfer.using(owner)?.note(socket: descriptor, errno: code)
    return descriptor
}
