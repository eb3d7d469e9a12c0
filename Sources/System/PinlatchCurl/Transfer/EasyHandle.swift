import CPinlatchCurl
import PinlatchOpenSSL

/// A libcurl easy handle, with the lists and the buffer that it points into.
final class EasyHandle {
    let pointer: UnsafeMutableRawPointer
    private let errorBuffer: UnsafeMutablePointer<CChar>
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
        errorBuffer = .allocate(capacity: Int(CURL_ERROR_SIZE))
        errorBuffer.initialize(repeating: 0, count: Int(CURL_ERROR_SIZE))
        try Self.check(pinlatch_set_pointer(pointer, CURLOPT_ERRORBUFFER, errorBuffer), CURLOPT_ERRORBUFFER)
        try connectCallbacks(closingThrough: multi.sockets)
        try setSafeguards(idleLifetime: multi.pool.idleLifetime)
    }

    deinit {
        curl_easy_cleanup(pointer)
        errorBuffer.deallocate()
    }

    func clearErrorMessage() { errorBuffer.pointee = 0 }

    /// The outermost TLS of the connection. It is good only within a callback.
    var connection: ClientConnection? { OpaquePointer(pinlatch_get_ssl(pointer)).map(ClientConnection.init) }

    var errorMessage: String { String(cString: errorBuffer) }

    func set(_ option: CURLoption, _ value: Int) throws(TransferFailure) {
        try Self.check(pinlatch_set_long(pointer, option, value), option)
    }

    func set(_ option: CURLoption, _ value: Bool) throws(TransferFailure) {
        try set(option, value ? 1 : 0)
    }

    func set(_ option: CURLoption, size: Int64) throws(TransferFailure) {
        try Self.check(pinlatch_set_size(pointer, option, curl_off_t(size)), option)
    }

    func set(_ option: CURLoption, _ text: String) throws(TransferFailure) {
        try Self.check(pinlatch_set_text(pointer, option, text), option)
    }

    func clear(_ option: CURLoption) throws(TransferFailure) {
        try Self.check(pinlatch_set_pointer(pointer, option, nil), option)
    }

    /// The list must outlive its use.
    func set(_ option: CURLoption, list: StringList?) throws(TransferFailure) {
        try Self.check(pinlatch_set_pointer(pointer, option, list?.pointer), option)
    }

    func number(_ info: CURLINFO) -> Int { pinlatch_get_long(pointer, info) }

    func time(_ info: CURLINFO) -> Duration { .microseconds(pinlatch_get_size(pointer, info)) }

    /// An option that didn't take may be a safeguard, so none is passed over.
    private static func check(_ code: CURLcode, _ option: CURLoption) throws(TransferFailure) {
        guard code != CURLE_OK else { return }
        let name: String = curl_easy_option_by_id(option).map { String(cString: $0.pointee.name) } ?? "an option"
        throw TransferFailure(.unavailable, "libcurl can't set \(name): \(String(cString: curl_easy_strerror(code)))")
    }
}

/// A `curl_slist`.
final class StringList {
    fileprivate var pointer: UnsafeMutablePointer<curl_slist>?

    init?(_ items: [String]) throws(TransferFailure) {
        guard !items.isEmpty else { return nil }
        for item in items {
            guard let longer = curl_slist_append(pointer, item) else {
                throw TransferFailure(.unavailable, "libcurl is out of memory")
            }
            pointer = longer
        }
    }

    deinit { curl_slist_free_all(pointer) }
}
