import CPinlatchCurl

/// libcurl's cookie engine, in memory.
///
/// `@unchecked Sendable`: a jar serves one engine, and only that engine's thread attaches it to handles.
package final class CookieJar: @unchecked Sendable {
    let pointer: UnsafeMutableRawPointer

    package init() throws(TransferFailure) {
        if let fault = CurlLibrary.fault { throw TransferFailure(.unavailable, fault) }
        guard let pointer = curl_share_init() else { throw TransferFailure(.unavailable, "libcurl is out of memory") }
        self.pointer = pointer
        guard pinlatch_share_cookies(pointer) == CURLSHE_OK else {
            throw TransferFailure(.unavailable, "this libcurl was built without cookies")
        }
    }

    deinit { curl_share_cleanup(pointer) }
}
