import CPinlatchCurl

/// A libcurl easy handle of the engine's own, with the lists and the buffer that it points into.
final class EasyHandle: EasyOptions {
    let pointer: UnsafeMutableRawPointer
    let errorBuffer: ErrorBuffer = .init()
    /// The origin as libcurl has parsed it.
    private var origin: ParsedURL?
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

    /// A URL that is given as text would be parsed and written out again for each request.
    func aim(at text: String) throws(TransferFailure) {
        let parsed = try ParsedURL(text)
        // libcurl 7 keeps a text of the last one.
        try clear(CURLOPT_URL)
        try set(CURLOPT_CURLU, object: parsed.pointer)
        origin = parsed
    }

    var errorMessage: String { errorBuffer.text }
}
