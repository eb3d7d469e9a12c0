import FoundationEssentials
import PinlatchCurl

/// A request for `PinnedClient` to send.
public struct PinnedRequest: Sendable {
    /// An http or https URL, with no user name or password in it.
    public var url: URL
    /// The method.
    public var method: RequestMethod
    /// The app's header fields. `Host` and the fields that frame a message are the client's to write.
    public var headers: HeaderFields
    /// The body, if there is one.
    public var body: RequestBody?
    /// Time limits in place of the client's.
    public var timeouts: TimeLimits?
    /// The most bytes that `send` collects, after decompression, in place of the client's limit.
    public var maximumBodySize: Int?
    /// Whether to follow redirects, in place of the client's setting.
    public var followsRedirects: Bool?
    /// Whether a 307 or 308 may take the body to another scheme, host or port. By default that is an error.
    public var allowsBodyAcrossOrigins: Bool = false
    /// Called as each body moves, in order and on a thread of its own. A slow handler misses some steps.
    public var onProgress: (@Sendable (TransferProgress) -> Void)?

    /// Whether the request may be sent again when its fate is unknown. It follows the method until it is set, so set
    /// it for a POST that carries an idempotency key.
    public var isIdempotent: Bool {
        get { statedIdempotence ?? method.isIdempotent }
        set { statedIdempotence = newValue }
    }

    /// When the total time limit ends. The client sets it, for middleware to read.
    public internal(set) var deadline: ContinuousClock.Instant?

    private var statedIdempotence: Bool?
    /// The origins whose redirects led to this hop, in order.
    package internal(set) var redirectors: [Origin] = []

    /// Makes a request. Nothing is checked until it is sent.
    public init(_ url: URL, method: RequestMethod = .get, headers: HeaderFields = [:], body: Data? = nil) {
        self.url = url
        self.method = method
        self.headers = headers
        self.body = body.map { .data($0) }
    }

    /// Makes a request with a body of any kind.
    public init(_ url: URL, method: RequestMethod, headers: HeaderFields = [:], body: RequestBody) {
        self.init(url, method: method, headers: headers)
        self.body = body
    }
}

/// How far the bodies of a hop have got. A redirect or a retry starts again from zero.
public struct TransferProgress: Hashable, Sendable {
    /// The bytes of the request's body that have been handed to the connection.
    public let sent: Int64
    /// The length of the request's body, if it is known.
    public let expectedToSend: Int64?
    /// The bytes of the response's body that have come, after any decompression.
    public private(set) var received: Int64
    /// The length of the response's body, if the server gave one that holds for those bytes.
    public private(set) var expectedToReceive: Int64?

    init(_ counts: ByteCounts) {
        sent = counts.sent
        expectedToSend = counts.expectedToSend
        received = counts.received
        expectedToReceive = counts.expectedToReceive
    }

    /// Counted in the whole file, if this is its rest.
    func resumed(from start: Int64, of length: Int64?) -> TransferProgress {
        guard let length, expectedToReceive == length - start else { return self }
        var whole: TransferProgress = self
        whole.received += start
        whole.expectedToReceive = length
        return whole
    }
}
