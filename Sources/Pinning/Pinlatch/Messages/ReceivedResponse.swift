import FoundationEssentials

/// A response with its whole body in memory.
public typealias PinnedResponse = ReceivedResponse<Data>

/// A response whose body may still be coming.
public typealias StreamedResponse = ReceivedResponse<ResponseBody>

/// A response, with its body in one form or another. A status such as 404 or 500 is a response too, not an error.
public struct ReceivedResponse<Body: Sendable>: Sendable {
    /// The URL that answered, after any redirects.
    public let url: URL
    /// The status code.
    public var status: Int
    /// The header fields as they came. After decompression, `Content-Length` is not the body's length.
    public var headers: HeaderFields
    /// The body.
    public var body: Body
    /// The version of HTTP: `1.0`, `1.1` or `2`.
    public internal(set) var httpVersion: String = "1.1"
    /// The connection's version, suite and verified chain. Nil for http, and for a response that the app made up.
    public internal(set) var tls: TLSDetails?
    /// How long the last hop took.
    public internal(set) var timings: TransferTimings = TransferTimings()

    /// Makes up a response, as a middleware or a test may.
    public init(url: URL, status: Int, headers: HeaderFields = [:], body: Body) {
        self.url = url
        self.status = status
        self.headers = headers
        self.body = body
    }

    /// The same response with its body in another form.
    public func map<Other>(_ transform: (Body) throws -> Other) rethrows -> ReceivedResponse<Other> {
        var other: ReceivedResponse<Other> = .init(
            url: url, status: status, headers: headers, body: try transform(body))
        (other.httpVersion, other.tls, other.timings) = (httpVersion, tls, timings)
        return other
    }
}
