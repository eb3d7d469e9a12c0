import CPinlatchCurl

/// A libcurl easy handle of the engine's own, with the lists and the buffer that it points into.
final class EasyHandle: EasyOptions {
    let pointer: UnsafeMutableRawPointer
    let errorBuffer: ErrorBuffer = .init()
    /// Whom the callbacks reach.
    unowned(unsafe) var transfer: Transfer?

    // What it was last told.
    var route: TransferRoute?
    var addresses: StringList?
    var choice: ConnectionChoice?
    var connectTimeout: Duration?
    var uploadBufferSize: Int?
    var message: Message?
    var headers: StringList?

    init(in multi: MultiHandle) throws(TransferFailure) {
        guard let pointer = curl_easy_init() else { throw TransferFailure(.unavailable, "libcurl is out of memory") }
        self.pointer = pointer
        try use(errorBuffer)
        try connectCallbacks(closingThrough: multi.sockets)
        try setSafeguards(idleLifetime: multi.pool.idleLifetime)
    }

    deinit { curl_easy_cleanup(pointer) }

    var errorMessage: String { errorBuffer.text }
}
