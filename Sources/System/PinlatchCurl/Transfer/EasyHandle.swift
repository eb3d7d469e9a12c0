import CPinlatchCurl
import PinlatchOpenSSL

/// A libcurl easy handle, with the lists and the buffer that it points into.
final class EasyHandle {
    let pointer: UnsafeMutableRawPointer
    private let errorBuffer: UnsafeMutablePointer<CChar>
    private var lists: [UnsafeMutablePointer<curl_slist>] = []
    private var cookies: CookieJar?

    init() throws(TransferFailure) {
        guard let pointer = curl_easy_init() else { throw TransferFailure(.unavailable, "libcurl is out of memory") }
        self.pointer = pointer
        errorBuffer = .allocate(capacity: Int(CURL_ERROR_SIZE))
        errorBuffer.initialize(repeating: 0, count: Int(CURL_ERROR_SIZE))
    }

    deinit {
        curl_easy_cleanup(pointer)
        for list in lists { curl_slist_free_all(list) }
        errorBuffer.deallocate()
    }

    /// Forgets the last transfer, so that the handle can serve another.
    func reset() {
        if let jar = cookies.take() {
            // A reset keeps the jar, and in libcurl 7.88 it leaks the list of cookie files.
            try? clear(CURLOPT_COOKIEFILE)
            withExtendedLifetime(jar) { try? clear(CURLOPT_SHARE) }
        }
        curl_easy_reset(pointer)
        while let list = lists.popLast() { curl_slist_free_all(list) }
        errorBuffer.pointee = 0
    }

    func keepErrorMessages() throws(TransferFailure) {
        try Self.check(pinlatch_set_pointer(pointer, CURLOPT_ERRORBUFFER, errorBuffer), CURLOPT_ERRORBUFFER)
    }

    func use(_ jar: CookieJar) throws(TransferFailure) {
        cookies = jar
        try Self.check(pinlatch_set_pointer(pointer, CURLOPT_SHARE, jar.pointer), CURLOPT_SHARE)
        // An empty name reads no file, and starts the engine.
        try set(CURLOPT_COOKIEFILE, "")
    }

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

    func set(_ option: CURLoption, list items: [String]) throws(TransferFailure) {
        var list: UnsafeMutablePointer<curl_slist>?
        defer { if let list { lists.append(list) } }
        for item in items {
            guard let longer = curl_slist_append(list, item) else { return try Self.check(CURLE_OUT_OF_MEMORY, option) }
            list = longer
        }
        try Self.check(pinlatch_set_pointer(pointer, option, list), option)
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
