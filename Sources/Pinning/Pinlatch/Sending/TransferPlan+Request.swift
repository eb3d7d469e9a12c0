import FoundationEssentials
import PinlatchCurl
import PinlatchSupport

extension TransferPlan {
    init(
        _ request: PinnedRequest, to destination: Destination, resource: String, in exchange: Exchange,
        streamsPreferHTTP1: Bool, cookies: String?, handlers: HandlerQueue?
    ) throws(RequestError) {
        self.init(along: destination.transferRoute)
        // An HTTP proxy is asked for the whole URL.
        let isRelayed: Bool = !destination.origin.isSecure && route.proxy?.hasPrefix("http") == true
        target = isRelayed ? route.origin + resource : resource
        // libcurl 7 brackets the host as it did the last one on the same connection to the proxy.
        defer { if isRelayed { headerLines.append("Host: " + route.origin.dropFirst("http://".count)) } }
        method = request.method.rawValue
        isIdempotent = request.isIdempotent
        connectTimeout = exchange.limits.connect
        idleTimeout = exchange.limits.idle
        deadline = exchange.deadline
        streamsResponse = exchange.bodyLimit == nil
        isLongLived = exchange.lane == .events
        bodyLimit = exchange.bodyLimit ?? .max
        // A stream has a connection to itself anyway, and HTTP/1.1's framing shows a cut where libcurl's HTTP/2 may not.
        prefersHTTP1 = streamsResponse && streamsPreferHTTP1
        if request.onProgress != nil || exchange.meter != nil {
            onProgress = { [report = request.onProgress, meter = exchange.meter] counts in
                meter?.note(counts)
                if let report { handlers?.report(TransferProgress(counts), to: report) }
            }
        }

        guard request.method != .get || request.body != nil || !request.headers.isEmpty || cookies != nil else {
            headerLines = streamsResponse ? Self.noCoding : Self.ownCodings
            return
        }
        // These methods state a length even when it is zero (RFC 9110 §8.6).
        let needsLength: Bool = request.method == .post || request.method == .put || request.method == .patch
        body = try (request.body ?? (needsLength ? .data(Data()) : nil))?.open()
        var fields: HeaderFields = request.headers
        if let type = request.body?.contentType, fields["Content-Type"] == nil { fields.add("Content-Type", type) }
        try request.checkSyntax(of: fields, bodyLength: body.map(\.length) ?? 0)
        fields["Content-Length"] = nil
        fields.add(cookies: cookies)
        // libcurl drops a field that is written with a colon and no value.
        headerLines = fields.map { name, value in
            let value: String = value.withoutBlanks
            return value.isEmpty ? name + ";" : name + ": " + value
        }
        let decoding: PinnedRequest.Decoding = streamsResponse ? .none : request.decoding
        libcurlDecodes = decoding == .libcurl
        // With no such field, a server may choose any coding (RFC 9110 §12.5.3).
        if fields["Accept-Encoding"] == nil { headerLines += decoding == .own ? Self.ownCodings : Self.noCoding }
    }

    private static let ownCodings: [String] = ["Accept-Encoding: gzip, deflate"]
    private static let noCoding: [String] = ["Accept-Encoding: identity"]
}

extension PinnedRequest {
    /// Who undoes the content coding of a collected reply.
    enum Decoding {
        case own
        /// For the codings that the app asks for and zlib lacks.
        case libcurl
        case none
    }

    /// A range of a compressed body can't be decoded.
    var decoding: Decoding {
        guard headers["Range"] == nil else { return .none }
        guard let asked = headers["Accept-Encoding"]?.lowercased() else { return .own }
        return asked == "identity" ? .none : asked.contains("br") || asked.contains("zstd") ? .libcurl : .own
    }
}
