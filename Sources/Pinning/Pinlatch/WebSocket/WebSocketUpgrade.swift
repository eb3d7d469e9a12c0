import FoundationEssentials
import PinlatchCurl
import PinlatchSupport

extension PinnedClient {
    /// Opens a WebSocket to a `wss://` or `ws://` URL, under the rules of https or http.
    ///
    /// The request passes through the middleware as a GET of the https or http URL, and so gets the bearer token and
    /// the cookies of that origin. No redirect is followed. The time limits bound the opening, and `idle` each send.
    ///
    /// - Throws: `UnexpectedResponse`, with the status and headers, if the server doesn't switch protocols, and what a
    ///   request throws.
    public func webSocket(_ request: PinnedRequest, options: WebSocketOptions = WebSocketOptions()) async throws
        -> WebSocket
    {
        try options.check()
        var request: PinnedRequest = request
        request.url = try WebSocketUpgrade.httpURL(for: request.url)
        request.followsRedirects = false
        let upgrade = WebSocketUpgrade(options)
        var exchange = try Exchange(request, in: .dials, by: transport)
        exchange.upgrade = upgrade
        let response: StreamedResponse = try await follow(request, in: exchange)
        guard response.status == 101, let session = upgrade.session.withLock({ $0.take() }) else {
            throw UnexpectedResponse(status: response, expected: 101..<102, serverText: response.body.whole ?? Data())
        }
        return WebSocket(session, response: response.map { _ in Data() }, of: self)
    }

    /// Opens a WebSocket with no headers of the app's.
    public func webSocket(_ url: URL, options: WebSocketOptions = WebSocketOptions()) async throws -> WebSocket {
        try await webSocket(PinnedRequest(url), options: options)
    }
}

/// The opening handshake (RFC 6455 §4.1), which takes the transport's place behind the middleware.
final class WebSocketUpgrade: Sendable {
    /// The connection of the last attempt, if the server switched.
    let session: Locked<WebSocketSession?> = .init(nil)
    private let options: WebSocketOptions

    init(_ options: WebSocketOptions) {
        self.options = options
    }

    static func httpURL(for url: URL) throws(RequestError) -> URL {
        let scheme: String = url.scheme?.lowercased() ?? ""
        let rest: Substring = url.absoluteString.dropFirst(scheme.count)
        guard let plain = ["wss": "https", "ws": "http", "https": "https", "http": "http"][scheme],
            let url = URL(string: plain + rest)
        else { throw RequestError("the URL must start with wss:// or ws://") }
        return url
    }

    func send(_ request: PinnedRequest, in exchange: Exchange, by transport: Transport) async throws -> StreamedResponse
    {
        let target = try RequestTarget(request.url)
        let key: String = Data((0..<16).map { _ in .random(in: .min ... .max) }).base64EncodedString()
        let jar: CookieJar? = transport.cookieJar
        let fields: HeaderFields = try fields(
            for: request, to: target.origin, key: key,
            cookies: jar?.header(for: target, at: transport.configuration.now()))
        let dialler = Dialler(
            transport: transport, limits: exchange.limits, deadline: exchange.deadline, protocols: ["http/1.1"])
        exchange.meter?.beginAttempt()
        let opened: Dialler.Opened = try await dialler.open(target.origin.description)
        let idleEnd: ContinuousClock.Instant = .now + exchange.limits.idle
        let (head, rest): (ResponseHead, Data)
        do {
            (head, rest) = try await opened.link.exchange(
                "GET \(target.resource)", fields, readingBy: 16 << 10, until: min(idleEnd, exchange.deadline ?? idleEnd)
            )
        } catch let failure as TransferFailure {
            throw failure.error(for: target.origin.host)
        }
        jar?.store(head.fields.values(for: "set-cookie"), from: target, at: transport.configuration.now())
        var response = StreamedResponse(
            url: request.url, status: head.status, headers: HeaderFields(received: head.fields),
            body: ResponseBody(Data()))
        response.tls = opened.tls
        guard head.status == 101 else { return response }
        if let fault = try fault(in: response.headers, key: key) {
            throw NetworkError(.badResponse, host: target.origin.host, "the server switched protocols, but \(fault)")
        }
        let made = WebSocketSession(
            opened.link, startingWith: rest, to: target.origin.host, options: options, idleLimit: exchange.limits.idle)
        session.withLock { $0 = made }
        return response
    }

    private func fields(for request: PinnedRequest, to origin: Origin, key: String, cookies: String?)
        throws(RequestError) -> HeaderFields
    {
        guard request.method == .get, request.body == nil else {
            throw RequestError("a WebSocket is opened by a GET with no body")
        }
        try request.checkSyntax(of: request.headers, bodyLength: nil)
        let own: String? = request.headers.map { $0.name.lowercased() }.first {
            $0 == "connection" || $0.hasPrefix("sec-websocket-")
        }
        if let own { throw RequestError("the client writes \(own) itself; give subprotocols in the options") }
        var fields: HeaderFields = [
            "Host": String(origin.description.drop { $0 != "/" }.dropFirst(2)), "Upgrade": "websocket",
            "Connection": "Upgrade", "Sec-WebSocket-Key": key, "Sec-WebSocket-Version": "13",
        ]
        if !options.subprotocols.isEmpty {
            fields.add("Sec-WebSocket-Protocol", options.subprotocols.joined(separator: ", "))
        }
        for (name, value) in request.headers { fields.add(name, value) }
        fields.add(cookies: cookies)
        if fields["User-Agent"] == nil { fields.add("User-Agent", "Pinlatch") }
        return fields
    }

    private func fault(in headers: HeaderFields, key: String) throws -> String? {
        let connection: [Substring] = (headers["Connection"] ?? "").lowercased().split { $0 == "," || $0 == " " }
        guard headers["Upgrade"]?.lowercased() == "websocket", connection.contains("upgrade") else {
            return "not to WebSocket"
        }
        guard try headers["Sec-WebSocket-Accept"] == WebSocketFrame.acceptance(ofKey: key) else {
            return "its Sec-WebSocket-Accept doesn't answer the key"
        }
        guard headers["Sec-WebSocket-Extensions"]?.isEmpty != false else {
            return "with an extension that wasn't offered"
        }
        guard headers["Sec-WebSocket-Protocol"].map(options.subprotocols.contains) != false else {
            return "with a subprotocol that wasn't offered"
        }
        return nil
    }
}
