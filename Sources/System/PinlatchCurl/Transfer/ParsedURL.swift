import CPinlatchCurl

/// A URL in libcurl's own parser.
package final class ParsedURL {
    let pointer: OpaquePointer?

    package init(_ text: String) throws(TransferFailure) {
        pointer = curl_url()
        let code: CURLUcode = curl_url_set(pointer, CURLUPART_URL, text, 0)
        guard code == CURLUE_OK else {
            throw TransferFailure(
                .unavailable, "libcurl can't use the URL: \(String(cString: curl_url_strerror(code)))")
        }
    }

    deinit { curl_url_cleanup(pointer) }

    package func text(withHost host: String) -> String? {
        // Setting a host drops an IPv6 address's zone.
        guard part(CURLUPART_HOST) == host || curl_url_set(pointer, CURLUPART_HOST, host, 0) == CURLUE_OK else {
            return nil
        }
        return part(CURLUPART_URL)
    }

    package func part(_ part: CURLUPart, flags: Int32 = 0) -> String? {
        var text: UnsafeMutablePointer<CChar>?
        guard curl_url_get(pointer, part, &text, UInt32(flags)) == CURLUE_OK, let text else { return nil }
        defer { curl_free(text) }
        return String(cString: text)
    }
}
