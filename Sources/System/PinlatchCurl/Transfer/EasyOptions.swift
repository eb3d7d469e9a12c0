import CPinlatchCurl
import PinlatchOpenSSL

/// Whatever holds a libcurl easy handle, its own or another's.
package protocol EasyOptions: AnyObject {
    var pointer: UnsafeMutableRawPointer { get }
}

extension EasyOptions {
    package func set(_ option: CURLoption, _ value: Int) throws(TransferFailure) {
        try check(pinlatch_set_long(pointer, option, value), option)
    }

    package func set(_ option: CURLoption, _ value: Bool) throws(TransferFailure) {
        try set(option, value ? 1 : 0)
    }

    func set(_ option: CURLoption, size: Int64) throws(TransferFailure) {
        try check(pinlatch_set_size(pointer, option, curl_off_t(size)), option)
    }

    package func set(_ option: CURLoption, _ text: String) throws(TransferFailure) {
        try check(pinlatch_set_text(pointer, option, text), option)
    }

    /// The object must outlive its use.
    func set(_ option: CURLoption, object: OpaquePointer?) throws(TransferFailure) {
        try check(pinlatch_set_pointer(pointer, option, UnsafeMutableRawPointer(object)), option)
    }

    func clear(_ option: CURLoption) throws(TransferFailure) { try set(option, object: nil) }

    /// The list must outlive its use.
    package func set(_ option: CURLoption, list: StringList?) throws(TransferFailure) {
        try check(pinlatch_set_pointer(pointer, option, list?.pointer), option)
    }

    /// The buffer must outlive its use. libcurl empties it whenever the handle starts.
    package func use(_ buffer: ErrorBuffer) throws(TransferFailure) {
        try check(pinlatch_set_pointer(pointer, CURLOPT_ERRORBUFFER, buffer.pointer), CURLOPT_ERRORBUFFER)
    }

    package func number(_ info: CURLINFO) -> Int { pinlatch_get_long(pointer, info) }

    package func text(_ info: CURLINFO) -> String? { pinlatch_get_text(pointer, info).map { String(cString: $0) } }

    func time(_ info: CURLINFO) -> Duration { .microseconds(pinlatch_get_size(pointer, info)) }

    /// The outermost TLS of the connection. It is good only within a callback.
    package var connection: ClientConnection? { OpaquePointer(pinlatch_get_ssl(pointer)).map(ClientConnection.init) }

    /// An option that didn't take may be a safeguard, so none is passed over.
    private func check(_ code: CURLcode, _ option: CURLoption) throws(TransferFailure) {
        guard code != CURLE_OK else { return }
        let name: String = curl_easy_option_by_id(option).map { String(cString: $0.pointee.name) } ?? "an option"
        throw TransferFailure(.unavailable, "libcurl can't set \(name): \(String(cString: curl_easy_strerror(code)))")
    }
}

/// Where libcurl says why a transfer failed.
package final class ErrorBuffer {
    fileprivate let pointer: UnsafeMutablePointer<CChar> = .allocate(capacity: Int(CURL_ERROR_SIZE))

    package init() { pointer.initialize(repeating: 0, count: Int(CURL_ERROR_SIZE)) }

    deinit { pointer.deallocate() }

    package var text: String { String(cString: pointer) }

    func clear() { pointer.pointee = 0 }
}

/// A `curl_slist`.
package final class StringList {
    fileprivate var pointer: UnsafeMutablePointer<curl_slist>?

    package init?(_ items: [String]) throws(TransferFailure) {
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
