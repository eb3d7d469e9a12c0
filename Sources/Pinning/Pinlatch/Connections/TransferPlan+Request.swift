import FoundationEssentials
import PinlatchCurl

extension TransferPlan {
    init(_ request: PinnedRequest, to target: RequestTarget, in exchange: Exchange) throws(RequestError) {
        let origin: String = target.origin.description
        self.init(url: origin + target.resource, origin: origin)
        method = request.method.rawValue
        isIdempotent = request.isIdempotent

        // These methods state a length even when it is zero (RFC 9110 §8.6).
        let needsLength: Bool = request.method == .post || request.method == .put || request.method == .patch
        body = try (request.body ?? (needsLength ? .data(Data()) : nil))?.open()
        var fields: HeaderFields = request.headers
        if let type = request.body?.contentType, fields["Content-Type"] == nil { fields.add("Content-Type", type) }
        try request.checkSyntax(of: fields, bodyLength: body.map(\.length) ?? 0)
        // White space around a value is no part of it (RFC 9110 §5.5), and libcurl drops a field that has nothing else.
        headers = fields.filter { !HeaderFields.areEqual($0.name, "Content-Length") }
            .map { ($0.name, $0.value.withoutBlanks) }

        connectTimeout = exchange.limits.connect
        idleTimeout = exchange.limits.idle
        deadline = exchange.deadline
        streamsResponse = exchange.bodyLimit == nil
        bodyLimit = exchange.bodyLimit ?? .max
        // Pausing doesn't bound a decoder's memory, and a range of a compressed body can't be decoded.
        decodesResponse = !streamsResponse && fields["Range"] == nil && fields["Accept-Encoding"] != "identity"
        if let report = request.onProgress { onProgress = { report(TransferProgress($0)) } }
    }

    mutating func route(to origin: Origin, through proxy: ProxyServer?, by configuration: ClientConfiguration) {
        self.proxy = proxy?.text
        proxyBypass = configuration.proxy.bypass
        allowsHTTP2 = configuration.allowsHTTP2
        guard !configuration.addressOverrides.isEmpty else { return }
        addresses = [origin, proxy?.origin].compactMap { origin in
            origin.flatMap { origin in configuration.addressOverrides.lazy.compactMap { $0.entry(for: origin) }.last }
        }
    }
}
