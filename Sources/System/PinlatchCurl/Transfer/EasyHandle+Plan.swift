import CPinlatchCurl

/// Which of an origin's connections a transfer may take or open.
struct ConnectionChoice: Equatable {
    var generation: Int = 0
    var offersHTTP2: Bool = false
    /// Whether HTTP/2 was left out by preference alone.
    var couldOfferHTTP2: Bool = false
    /// When a shared connection has closed, one transfer opens the next and the others wait for it.
    var waitsToShare: Bool = false
    var watchesStreams: Bool = false

    init() {}

    init(for plan: TransferPlan, to origin: OriginState, watchesStreams: Bool) {
        let isAllowed: Bool = plan.route.allowsHTTP2 && origin.version != .http1
        generation = origin.generation
        offersHTTP2 = isAllowed && (!plan.prefersHTTP1 || origin.version == .http2)
        couldOfferHTTP2 = isAllowed && !offersHTTP2
        waitsToShare = origin.sharing == .multiplexed
        self.watchesStreams = watchesStreams && offersHTTP2
    }
}

/// A handle is set up once, and after that told only what differs from its last transfer.
extension EasyHandle {
    func setSafeguards(idleLifetime: Duration) throws(TransferFailure) {
        try setConnectionSafeguards()
        try set(CURLOPT_PROTOCOLS_STR, "http,https")
        try set(CURLOPT_NOSIGNAL, true)
        // Otherwise cancelling during a slow DNS look-up blocks the whole loop.
        try set(CURLOPT_QUICK_EXIT, true)
        try set(CURLOPT_TCP_KEEPALIVE, true)
        try set(CURLOPT_MAXAGE_CONN, max(1, idleLifetime.wholeMilliseconds / 1000))
        try set(CURLOPT_USERAGENT, "Pinlatch")
    }

    func configure(for plan: TransferPlan, _ choice: ConnectionChoice) throws(TransferFailure) {
        errorBuffer.clear()
        try set(CURLOPT_REQUEST_TARGET, plan.target)
        if plan.route !== route {
            try aim(at: plan.route.origin)
            try set(CURLOPT_PROXY, plan.route.proxy ?? "")
            addresses = try StringList(plan.route.addresses)
            route = plan.route
            try set(CURLOPT_RESOLVE, list: addresses)
        } else if addresses != nil {
            // libcurl reads the list once after it is set, and its entries may age.
            try set(CURLOPT_RESOLVE, list: addresses)
        }
        // Neither of these kinds of transfer ever succeeds, so its handle is not used again.
        if plan.onlyConnects {
            try set(CURLOPT_CONNECT_ONLY, true)
            try set(CURLOPT_HTTPPROXYTUNNEL, true)
        }
        if !plan.offersALPN { try set(CURLOPT_SSL_ENABLE_ALPN, false) }
        if choice != self.choice { try setChoice(choice) }
        if plan.connectTimeout != connectTimeout {
            try set(CURLOPT_CONNECTTIMEOUT_MS, max(1, plan.connectTimeout.wholeMilliseconds))
            connectTimeout = plan.connectTimeout
        }
        try sizeUploadBuffer(for: plan)
        let message = Message(of: plan)
        if message != self.message { try setMessage(message) }
    }

    func setWatching(_ watches: Bool) throws(TransferFailure) {
        try set(CURLOPT_VERBOSE, watches)
        choice?.watchesStreams = watches
    }

    private func setChoice(_ choice: ConnectionChoice) throws(TransferFailure) {
        try setGeneration(choice.generation)
        try set(CURLOPT_HTTP_VERSION, choice.offersHTTP2 ? pinlatch_http_2_over_tls : pinlatch_http_1_1)
        try set(CURLOPT_PIPEWAIT, choice.waitsToShare)
        try set(CURLOPT_VERBOSE, choice.watchesStreams)
        self.choice = choice
    }

    /// What libcurl needs to write a request, apart from its target.
    struct Message: Equatable {
        let method: String
        let lines: [String]
        /// Nil with no body, and -1 for a body of unknown length.
        let length: Int64?
        let decodes: Bool

        init(of plan: TransferPlan) {
            method = plan.method
            lines = plan.headerLines
            length = plan.body.map { $0.length ?? -1 }
            decodes = plan.libcurlDecodes
        }
    }

    private func setMessage(_ message: Message) throws(TransferFailure) {
        try set(CURLOPT_HTTPGET, true)
        if let length = message.length {
            try set(CURLOPT_POST, true)
            try set(CURLOPT_POSTFIELDSIZE_LARGE, size: length)
        }
        if message.method == "HEAD" { try set(CURLOPT_NOBODY, true) }
        try set(CURLOPT_CUSTOMREQUEST, message.method)
        if message.decodes { try set(CURLOPT_ACCEPT_ENCODING, "") } else { try clear(CURLOPT_ACCEPT_ENCODING) }
        // After `Expect: 100-continue` and a 417, libcurl would send the request again.
        headers = try StringList(message.lines + (message.length == nil ? [] : ["Expect:", "Content-Type:"]))
        try set(CURLOPT_HTTPHEADER, list: headers)
        self.message = message
    }

    /// libcurl 7 never sends the part of a bodiless request's head that doesn't fit this buffer. It allocates one for
    /// each request, and freeing its default 64 KiB is slow in glibc.
    private func sizeUploadBuffer(for plan: TransferPlan) throws(TransferFailure) {
        let head: Int = plan.headerLines.reduce(plan.target.utf8.count + 4096) { $0 + $1.utf8.count + 2 }
        let size: Int = max(head, plan.body == nil ? 16 << 10 : 64 << 10)
        guard size != uploadBufferSize else { return }
        try set(CURLOPT_UPLOAD_BUFFERSIZE, size)
        uploadBufferSize = size
    }
}

extension Duration {
    /// Rounded up, and held to what a C `int` can take.
    var wholeMilliseconds: Int {
        let (seconds, attoseconds): (Int64, Int64) = max(.zero, min(self, .milliseconds(Int32.max))).components
        return Int(seconds * 1000 + (attoseconds + 999_999_999_999_999) / 1_000_000_000_000_000)
    }
}
