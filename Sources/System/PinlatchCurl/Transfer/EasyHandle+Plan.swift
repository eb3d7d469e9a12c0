import CPinlatchCurl

extension EasyHandle {
    /// libcurl runs one callback for a proxy's TLS context and for the origin's, with no flag. This list marks the
    /// proxy's; the judge then replaces it.
    static let proxyMarkerSuite: String = "ECDHE-RSA-AES128-GCM-SHA256"

    func configure(for plan: TransferPlan) throws(TransferFailure) {
        try keepErrorMessages()
        try setSafeguards()
        try setRoute(plan)
        try setMessage(plan)
    }

    private func setSafeguards() throws(TransferFailure) {
        try set(CURLOPT_PROTOCOLS_STR, "http,https")
        try set(CURLOPT_NOSIGNAL, true)
        // A resumed session skips the verification callback.
        try set(CURLOPT_SSL_SESSIONID_CACHE, false)
        // The judge has its own roots. Left set, these make libcurl parse the whole bundle for each connection.
        try clear(CURLOPT_CAINFO)
        try clear(CURLOPT_CAPATH)
        // Not the machine's list, which might equal the proxy's marker. The judge replaces this too.
        try set(CURLOPT_SSL_CIPHER_LIST, "ECDHE-ECDSA-AES128-GCM-SHA256")
        // Otherwise cancelling during a slow DNS look-up blocks the whole loop.
        try set(CURLOPT_QUICK_EXIT, true)
    }

    private func setRoute(_ plan: TransferPlan) throws(TransferFailure) {
        try set(CURLOPT_URL, plan.url)
        try set(CURLOPT_PATH_AS_IS, true)
        try set(CURLOPT_HTTP_VERSION, plan.allowsHTTP2 ? pinlatch_http_2_over_tls : pinlatch_http_1_1)
        try set(CURLOPT_CONNECTTIMEOUT_MS, max(1, plan.connectTimeout.wholeMilliseconds))
        try set(CURLOPT_TCP_KEEPALIVE, true)
        if !plan.addresses.isEmpty { try set(CURLOPT_RESOLVE, list: plan.addresses) }
        // Both are always set, or libcurl would read the environment itself.
        try set(CURLOPT_PROXY, plan.proxy ?? "")
        try set(CURLOPT_NOPROXY, plan.proxyBypass)
        guard plan.proxy != nil else { return }
        try set(CURLOPT_SUPPRESS_CONNECT_HEADERS, true)
        try set(CURLOPT_PROXY_SSL_CIPHER_LIST, Self.proxyMarkerSuite)
        try clear(CURLOPT_PROXY_CAINFO)
        try clear(CURLOPT_PROXY_CAPATH)
    }

    private func setMessage(_ plan: TransferPlan) throws(TransferFailure) {
        var fields: [(name: String, value: String)] = plan.headers
        if let jar = plan.cookies {
            try use(jar)
            // The caller's cookies join the jar's, since a request may have only one such field (RFC 6265 §5.4).
            let own: [String] = fields.filter { $0.name.lowercased() == "cookie" }.map(\.value)
            fields.removeAll { $0.name.lowercased() == "cookie" }
            if !own.isEmpty { try set(CURLOPT_COOKIE, own.joined(separator: "; ")) }
        }
        if plan.decodesResponse { try set(CURLOPT_ACCEPT_ENCODING, "") }
        // `Name;` sends an empty value, and `Name:` keeps libcurl from adding a field of its own.
        var lines: [String] = fields.map { $0.value.isEmpty ? "\($0.name);" : "\($0.name): \($0.value)" }
        if let body = plan.body {
            try set(CURLOPT_POST, true)
            try set(CURLOPT_POSTFIELDSIZE_LARGE, size: body.length ?? -1)
            // After `Expect: 100-continue` and a 417, libcurl would send the request again.
            lines += ["Expect:", "Content-Type:"]
        }
        // libcurl allocates this buffer for each request's head, and freeing its default 64 KiB is slow in glibc. It must
        // be set each time: that frees the last request's buffer, which a reset keeps while it restores the larger size.
        try set(CURLOPT_UPLOAD_BUFFERSIZE, plan.body == nil ? 16 << 10 : 64 << 10)
        if plan.method == "HEAD" { try set(CURLOPT_NOBODY, true) }
        try set(CURLOPT_CUSTOMREQUEST, plan.method)
        try set(CURLOPT_USERAGENT, "Pinlatch")
        if !lines.isEmpty { try set(CURLOPT_HTTPHEADER, list: lines) }
    }
}

extension Duration {
    /// Rounded up, and held to what a C `int` can take.
    var wholeMilliseconds: Int {
        let (seconds, attoseconds): (Int64, Int64) = max(.zero, min(self, .milliseconds(Int32.max))).components
        return Int(seconds * 1000 + (attoseconds + 999_999_999_999_999) / 1_000_000_000_000_000)
    }
}
