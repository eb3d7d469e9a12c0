import CPinlatchCurl
import FoundationEssentials
import Glibc
import PinlatchOpenSSL

extension Transfer {
    /// Routes the handle's callbacks here. The pool keeps the transfer alive for as long as the handle is in use.
    func connect(to handle: EasyHandle) throws(TransferFailure) {
        let status: Int32 = pinlatch_set_callbacks(
            handle.pointer, Unmanaged.passUnretained(self).toOpaque(),
            { _, context, owner in prepareContext(context, owner) },
            { owner, _, _, _, localPort in beforeRequest(owner, localPort: localPort) },
            { owner, _, address in openSocket(address, owner) },
            { buffer, size, count, owner in
                Transfer.owning(owner)?.fill(UnsafeMutableRawBufferPointer(start: buffer, count: size * count)) ?? 0
            },
            // The body starts over in `mayRequest`, which runs before each attempt.
            { _, offset, _ in offset == 0 ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK },
            { bytes, size, count, owner in
                let line = UnsafeRawBufferPointer(start: bytes, count: size * count)
                return Transfer.owning(owner)?.receive(header: line) == true ? line.count : Int(CURL_WRITEFUNC_ERROR)
            },
            { bytes, size, count, owner in
                Transfer.owning(owner)?.receive(body: UnsafeRawBufferPointer(start: bytes, count: size * count))
                    ?? Int(CURL_WRITEFUNC_ERROR)
            })
        guard status != 0 else { throw TransferFailure(.unavailable, "libcurl lacks a callback that Pinlatch needs") }
    }

    static func owning(_ owner: UnsafeMutableRawPointer?) -> Transfer? {
        owner.map { Unmanaged<Transfer>.fromOpaque($0).takeUnretainedValue() }
    }
}

private func prepareContext(_ context: UnsafeMutableRawPointer?, _ owner: UnsafeMutableRawPointer?) -> CURLcode {
    guard let context, Transfer.owning(owner)?.prepare(ClientContext(borrowing: OpaquePointer(context))) == true else {
        return CURLE_ABORTED_BY_CALLBACK
    }
    return CURLE_OK
}

private func beforeRequest(_ owner: UnsafeMutableRawPointer?, localPort: Int32) -> Int32 {
    guard let transfer = Transfer.owning(owner), let handle = transfer.handle else { return CURL_PREREQFUNC_ABORT }
    return transfer.mayRequest(on: handle.connection, localPort: localPort) ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT
}

/// libcurl's own sockets would be inherited by the app's child processes.
private func openSocket(_ address: UnsafeMutablePointer<curl_sockaddr>?, _ owner: UnsafeMutableRawPointer?) -> Int32 {
    guard let address = address?.pointee, Transfer.owning(owner)?.mayTryAgain() == true else { return CURL_SOCKET_BAD }
    let descriptor: Int32 = socket(address.family, address.socktype | Int32(SOCK_CLOEXEC.rawValue), address.protocol)
    let code: Int32 = errno
    Transfer.owning(owner)?.note(socket: descriptor, errno: code)
    return descriptor
}
