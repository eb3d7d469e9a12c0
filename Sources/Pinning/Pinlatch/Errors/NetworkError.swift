import FoundationEssentials
import PinlatchCurl
import PinlatchSupport

/// A request failed for a reason other than the policy. A rule that was broken is a `Refusal` instead.
public struct NetworkError: PinlatchError, Hashable {
    /// The kind of a failure. Later releases may add kinds.
    public struct Code: NamedCode {
        /// The code's name, such as `timed-out`.
        public let rawValue: String

        /// The code with this name.
        public init(rawValue: String) {
            self.rawValue = rawValue
        }

        /// The host's name has no address.
        public static let hostNotFound: Self = .init(rawValue: "host-not-found")
        /// Nothing accepted the connection.
        public static let cannotConnect: Self = .init(rawValue: "cannot-connect")
        /// The proxy can't be found, or would not open a tunnel.
        public static let proxy: Self = .init(rawValue: "proxy")
        /// The handshake broke down for a reason that is no rule of the policy.
        public static let tls: Self = .init(rawValue: "tls")
        /// The connect, idle or total time limit was passed.
        public static let timedOut: Self = .init(rawValue: "timed-out")
        /// The connection ended before the whole response had come. The server may have acted on the request.
        public static let connectionLost: Self = .init(rawValue: "connection-lost")
        /// The reply is not valid HTTP.
        public static let badResponse: Self = .init(rawValue: "bad-response")
        /// The response headers pass their limit.
        public static let headersTooLarge: Self = .init(rawValue: "headers-too-large")
        /// The response body passes `maximumBodySize`.
        public static let bodyTooLarge: Self = .init(rawValue: "body-too-large")
        /// There were more redirects than the limit.
        public static let tooManyRedirects: Self = .init(rawValue: "too-many-redirects")
        /// A redirect can't be followed: its target is unusable, or it would take the body to another origin.
        public static let badRedirect: Self = .init(rawValue: "bad-redirect")
        /// This machine is out of descriptors, threads or memory, or its libcurl can't be used.
        public static let unavailable: Self = .init(rawValue: "unavailable")
    }

    /// The kind of failure.
    public let code: Code
    /// The host that was being reached, if there was one.
    public let host: HostName?
    /// The cause, in one line. It holds nothing of the request but the host.
    public let reason: String

    /// Makes up an error, as a middleware or a test may.
    public init(_ code: Code, host: HostName? = nil, _ reason: String) {
        self.code = code
        self.host = host
        self.reason = reason.printable
    }

    init(_ failure: TransferFailure, host: HostName?) {
        let code: Code =
            switch failure.kind {
            case .hostNotFound: .hostNotFound
            case .cannotConnect: .cannotConnect
            case .proxy: .proxy
            case .timedOut: .timedOut
            case .connectionLost, .deadConnection: .connectionLost
            case .badResponse, .wrongVersion: .badResponse
            case .headersTooLarge: .headersTooLarge
            case .bodyTooLarge: .bodyTooLarge
            case .tls, .chainTooLarge, .barred, .withdrawn: .tls
            case .unavailable, .cancelled, .badUpload: .unavailable
            }
        self.init(code, host: host, failure.detail)
    }

    /// The code, the host and the cause.
    public var description: String { "failed (\(code)): " + (host.map { "\($0): " } ?? "") + reason }
}

extension TransferFailure {
    /// The error that the app sees.
    func error(for host: HostName) -> any Error {
        switch kind {
        case .cancelled: CancellationError()
        case .badUpload: cause ?? RequestError(detail)
        case .withdrawn: cause ?? NetworkError(self, host: host)
        default: NetworkError(self, host: host)
        }
    }
}
