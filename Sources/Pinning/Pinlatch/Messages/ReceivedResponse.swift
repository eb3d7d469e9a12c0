import FoundationEssentials
import PinlatchCurl
import PinlatchOpenSSL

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
    public internal(set) var timings: TransferTimings = .init()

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
        other.httpVersion = httpVersion
        other.tls = tls
        other.timings = timings
        return other
    }
}

extension StreamedResponse {
    init(_ result: TransferResult, url: URL, tls: TLSDetails?, body: ResponseBody) {
        self.url = url
        status = result.head.status
        headers = HeaderFields(received: result.head.fields)
        self.body = body
        httpVersion = result.head.version
        self.tls = tls
        timings = TransferTimings(of: result)
    }
}

/// The TLS connection that a response came over.
public struct TLSDetails: Sendable {
    /// Every response on a connection has the same.
    private final class Shared: Sendable {
        let version: TLSProtocolVersion
        let cipherSuite: String
        let chain: ValidatedChain

        init(of connection: ClientConnection, chain: ValidatedChain) {
            version = TLSProtocolVersion(wireValue: connection.version)
            cipherSuite = connection.suite
            self.chain = chain
        }
    }

    private let shared: Shared

    /// The version that was negotiated.
    public var version: TLSProtocolVersion { shared.version }
    /// The suite's IANA name, such as `TLS_AES_128_GCM_SHA256`.
    public var cipherSuite: String { shared.cipherSuite }
    /// The path that passed the policy.
    public var chain: ValidatedChain { shared.chain }

    init(of connection: ClientConnection, chain: ValidatedChain) {
        shared = Shared(of: connection, chain: chain)
    }
}

/// When each stage of a hop ended, counted from when it had its turn. On a pooled connection the first three are zero.
public struct TransferTimings: Hashable, Sendable {
    /// The host's address was known.
    public private(set) var nameLookup: Duration = .zero
    /// The TCP connection was open.
    public private(set) var connect: Duration = .zero
    /// The TLS handshake was done, and with it the verdict. Zero for http.
    public private(set) var handshake: Duration = .zero
    /// The status and headers had come.
    public private(set) var responseHead: Duration = .zero
    /// The whole body had come. Nil for a streamed response.
    public private(set) var total: Duration?
    /// Whether the connection was opened for this request.
    public private(set) var isNewConnection: Bool = false
}

extension TransferTimings {
    init(of result: TransferResult) {
        self.init(
            nameLookup: result.times.nameLookup, connect: result.times.connect, handshake: result.times.handshake,
            responseHead: result.times.head, total: result.times.total, isNewConnection: result.isNewConnection)
    }
}
