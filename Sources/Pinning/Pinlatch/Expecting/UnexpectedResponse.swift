import FoundationEssentials
import PinlatchSupport

/// The server passed the policy and answered, but not as the caller expected.
///
/// `description` and `reason` are the library's words and the caller's, and are fit to show. What the server wrote is
/// only in `headers` and the properties whose names start with `server`.
public struct UnexpectedResponse: PinlatchError, Hashable {
    /// The expectation that failed. Later releases may add kinds.
    public struct Code: NamedCode {
        /// The code's name, such as `media-type`.
        public let rawValue: String

        /// The code with this name.
        public init(rawValue: String) {
            self.rawValue = rawValue
        }

        /// The status is outside the range.
        public static let status: Self = .init(rawValue: "status")
        /// `Content-Type` is missing, malformed, or none of the media types.
        public static let mediaType: Self = .init(rawValue: "media-type")
        /// The body is too large, after decompression.
        public static let size: Self = .init(rawValue: "size")
        /// The body doesn't start as a file of its media type does.
        public static let signature: Self = .init(rawValue: "signature")
        /// A download's SHA-256 is not the one that was expected.
        public static let digest: Self = .init(rawValue: "digest")
        /// The body is not the text or the JSON that was expected.
        public static let decoding: Self = .init(rawValue: "decoding")
    }

    /// The most bytes that `serverBody` holds: 16 KiB.
    package static let serverBodyLimit: Int = 16 << 10
    private static let serverDetailLimit: Int = 1 << 10

    /// The expectation that failed.
    public let code: Code
    /// The host that answered.
    public let host: HostName?
    /// The status, or nil if the transfer was stopped for its size.
    public let status: Int?
    /// The response's header fields, such as `WWW-Authenticate` or `Retry-After`. They are the server's words too.
    public let headers: HeaderFields
    /// What was expected, in one line.
    public let reason: String
    /// The start of the body, as it came. An API's own error document can be decoded from it.
    public let serverBody: Data
    /// The header value or the decoder's complaint behind the failure: at most 1 KiB, then escaped as `serverText` is.
    public let serverDetail: String?

    /// Makes up an error, as a middleware or a test may.
    public init(
        _ code: Code, host: HostName? = nil, status: Int?, headers: HeaderFields = [:], _ reason: String,
        body: Data = Data(), detail: String? = nil
    ) {
        self.headers = headers
        self.code = code
        self.host = host
        self.status = status
        self.reason = reason.printable
        // A copy, since a slice would keep the whole body alive.
        serverBody = Data([UInt8](body.prefix(Self.serverBodyLimit)))
        serverDetail = detail.map { String(decoding: $0.utf8.prefix(Self.serverDetailLimit), as: UTF8.self).printable }
    }

    init(_ code: Code, in response: PinnedResponse, _ reason: String, detail: String? = nil) {
        self.init(
            code, host: response.host, status: response.status, headers: response.headers, reason, body: response.body,
            detail: detail)
    }

    package init(status response: ReceivedResponse<some Sendable>, expected: Range<Int>, serverText: Data) {
        let wanted: String =
            switch (expected.first, expected.last) {
            case (let first?, let last?): first == last ? "\(first)" : "\(first) to \(last)"
            default: "none"
            }
        self.init(
            .status, host: response.host, status: response.status, headers: response.headers,
            "the status is \(response.status); expected \(wanted)", body: serverText)
    }

    /// `serverBody` as text for a log, with control characters escaped. It is a stranger's text: don't show it as the
    /// app's own.
    public var serverText: String { String(decoding: serverBody, as: UTF8.self).printable }

    /// The code, the host and the reason.
    public var description: String { "unexpected response (\(code)): " + (host.map { "\($0): " } ?? "") + reason }
}

extension ReceivedResponse {
    var host: HostName? { try? RequestTarget(url).origin.host }
}
