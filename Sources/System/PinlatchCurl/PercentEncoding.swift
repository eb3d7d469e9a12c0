import CPinlatchCurl

extension String {
    /// The text with all but letters, digits and `-._~` percent-encoded as UTF-8 (RFC 3986 §2.3).
    package var percentEncoded: String {
        let bytes: [CChar] = utf8.map { CChar(truncatingIfNeeded: $0) }
        // libcurl limits what one call may take, and within that fails only when memory has run out.
        return stride(from: 0, to: bytes.count, by: 1 << 20).map { start in
            bytes[start...].prefix(1 << 20).withUnsafeBufferPointer { piece in
                guard let encoded = curl_easy_escape(nil, piece.baseAddress, Int32(piece.count)) else {
                    preconditionFailure("out of memory")
                }
                defer { curl_free(encoded) }
                return String(cString: encoded)
            }
        }.joined()
    }

    /// The text with its percent-escapes undone. Nil if one is broken, which libcurl would pass over, or is not UTF-8.
    package var percentDecoded: String? {
        let escapes = split(separator: "%", omittingEmptySubsequences: false).dropFirst()
        var count: Int32 = 0
        guard escapes.allSatisfy({ $0.prefix(2).count(where: \.isHexDigit) == 2 }),
            let decoded = curl_easy_unescape(nil, self, 0, &count)
        else { return nil }
        defer { curl_free(decoded) }
        return String(validating: UnsafeRawBufferPointer(start: decoded, count: Int(count)), as: UTF8.self)
    }
}
