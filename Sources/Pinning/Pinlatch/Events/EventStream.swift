import FoundationEssentials
import PinlatchSupport

extension PinnedClient {
    /// The server-sent events of a request, which is sent when the first is asked for.
    ///
    /// When the stream ends or breaks, the request is sent again with `Last-Event-ID`, until the server answers 204.
    /// That is only for a request that `isIdempotent`: a POST goes once, unless the app sets that.
    public func events(_ request: PinnedRequest, options: EventStreamOptions = EventStreamOptions()) -> EventStream {
        EventStream(client: self, request: request, options: options)
    }

    /// The events that a GET of `url` gives.
    public func events(_ url: URL, options: EventStreamOptions = EventStreamOptions()) -> EventStream {
        events(PinnedRequest(url), options: options)
    }
}

/// An event stream's settings.
public struct EventStreamOptions: Sendable {
    /// The most bytes of a line, and of an event's data. The default is 16 MiB.
    public var maximumEventSize: Int
    /// The wait before connecting again, until the server sets another with `retry`. It doubles with each attempt that
    /// fails, up to a minute. The default is 3 seconds.
    public var retry: Duration
    /// How many attempts to connect again may fail in a row. The default is 10, and 0 never connects again.
    public var maximumReconnections: Int

    /// Makes the settings. They are checked when the request is sent.
    public init(maximumEventSize: Int = 16 << 20, retry: Duration = .seconds(3), maximumReconnections: Int = 10) {
        self.maximumEventSize = maximumEventSize
        self.retry = retry
        self.maximumReconnections = maximumReconnections
    }
}

/// Server-sent events. Leaving the loop ends the connection.
///
/// It throws what the first request throws, `UnexpectedResponse` for a reply that is no `text/event-stream`, and a
/// `Refusal` at any time. None of those is tried again.
public struct EventStream: AsyncSequence, Sendable {
    fileprivate let client: PinnedClient
    fileprivate let request: PinnedRequest
    fileprivate let options: EventStreamOptions
    /// Two loops would send a POST twice.
    private let isTaken: Locked<Bool> = .init(false)

    fileprivate init(client: PinnedClient, request: PinnedRequest, options: EventStreamOptions) {
        self.client = client
        self.request = request
        self.options = options
    }

    /// Starts reading. A request that can't be sent again can be read once.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(self) }

    private var isRepeatable: Bool { request.isIdempotent && request.body?.isRepeatable != false }

    /// Reads the events.
    public struct AsyncIterator: AsyncIteratorProtocol {
        private enum Phase {
            case unsent
            case reading(ResponseBody.AsyncIterator, host: HostName?)
            case waiting(failures: Int)
            case ended
        }

        private static let passingFailures: Set<NetworkError.Code> = [
            .hostNotFound, .cannotConnect, .connectionLost, .timedOut, .proxy, .tls,
        ]

        private let source: EventStream
        private var phase: Phase = .unsent
        private var parser: EventStreamParser
        private var retry: Duration

        fileprivate init(_ source: EventStream) {
            self.source = source
            parser = EventStreamParser(
                limit: source.options.maximumEventSize, lastID: source.request.headers["Last-Event-ID"])
            retry = source.options.retry.heldToACentury
        }

        /// The next event, or nil once the stream has ended for good.
        public mutating func next() async throws -> ServerSentEvent? {
            while true {
                let current: Phase = phase
                phase = .ended
                switch current {
                case .unsent:
                    try checkFirstUse()
                    try await connect()
                case .reading(let body, let host):
                    if let event = try await read(body, from: host) { return event }
                case .waiting(let failures):
                    try await reconnect(after: failures)
                case .ended:
                    return nil
                }
            }
        }

        private var reconnects: Bool { source.isRepeatable && source.options.maximumReconnections > 0 }

        private func checkFirstUse() throws(RequestError) {
            let options: EventStreamOptions = source.options
            guard options.maximumEventSize > 0, options.retry >= .zero, options.maximumReconnections >= 0 else {
                throw RequestError("maximumEventSize must be above zero, and the other options can't be negative")
            }
            let wasTaken: Bool = source.isTaken.withLock { isTaken in
                defer { isTaken = true }
                return isTaken
            }
            guard source.isRepeatable || !wasTaken else {
                throw RequestError("these events have been read, and their request is not one to send twice")
            }
        }

        private mutating func connect() async throws {
            var request: PinnedRequest = source.request
            request.headers["Accept"] = request.headers["Accept"] ?? "text/event-stream"
            request.headers["Cache-Control"] = request.headers["Cache-Control"] ?? "no-cache"
            request.headers["Last-Event-ID"] = parser.lastID
            let response: StreamedResponse = try await source.client.stream(request, in: .events)
            guard response.status != 204 else { return }
            guard response.status == 200 else {
                throw UnexpectedResponse(
                    status: response, expected: 200..<201, serverText: try await response.body.excerpt())
            }
            guard MediaType(of: response.headers)?.description == "text/event-stream",
                response.headers["Content-Encoding"]?.lowercased() ?? "identity" == "identity"
            else {
                let start: Data = response.body.whole ?? Data()
                throw UnexpectedResponse(
                    .mediaType, in: response.map { _ in start }, "expected text/event-stream, not compressed",
                    detail: response.headers["Content-Type"])
            }
            parser = EventStreamParser(limit: source.options.maximumEventSize, lastID: parser.lastID)
            phase = .reading(response.body.makeAsyncIterator(), host: response.host)
        }

        private mutating func read(_ body: ResponseBody.AsyncIterator, from host: HostName?) async throws
            -> ServerSentEvent?
        {
            var body: ResponseBody.AsyncIterator = body
            do {
                while true {
                    if !body.isWithdrawn, let event = try parser.next() {
                        phase = .reading(body, host: host)
                        return event
                    }
                    guard let bytes = try await body.next() else { break }
                    parser.add(bytes)
                }
            } catch is EventStreamParser.Overflow {
                let limit: String = source.options.maximumEventSize.byteSize
                throw NetworkError(.bodyTooLarge, host: host, "a line or an event passes the limit of \(limit)")
            } catch let error as NetworkError where reconnects && Self.passingFailures.contains(error.code) {}
            retry = parser.retry ?? retry
            if reconnects { phase = .waiting(failures: 0) }
            return nil
        }

        private mutating func reconnect(after failures: Int) async throws {
            if let id = parser.lastID?.utf8,
                id.count > 8192 || id.contains(where: { $0 == 0x7f || ($0 < 0x20 && $0 != 0x09) })
            {
                throw NetworkError(
                    .badResponse, host: try? RequestTarget(source.request.url).origin.host,
                    "the last event's ID holds a control character or passes 8 KiB, so no header can name it")
            }
            // The floor keeps a server that says `retry: 0` and hangs up from being hammered.
            let first: Duration = Swift.max(retry, .milliseconds(50))
            let grown: Duration = Swift.min(first * (1 << Swift.min(failures, 12)), .seconds(60))
            try await Task.sleep(for: Swift.max(first, grown * Double.random(in: 0.75...1)))
            do { try await connect() } catch let error as NetworkError where Self.passingFailures.contains(error.code) {
                guard failures + 1 < source.options.maximumReconnections else { throw error }
                phase = .waiting(failures: failures + 1)
            }
        }
    }
}
