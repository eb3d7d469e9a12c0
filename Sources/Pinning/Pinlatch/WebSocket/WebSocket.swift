import FoundationEssentials
import PinlatchSupport

/// A WebSocket's settings.
public struct WebSocketOptions: Sendable {
    /// The subprotocols to offer, the preferred one first.
    public var subprotocols: [String]
    /// The most bytes of a message that is received. The default is 16 MiB.
    public var maximumMessageSize: Int
    /// A longer message is sent in fragments of this size. The default is 1 MiB.
    public var fragmentSize: Int
    /// After this much silence the server is pinged, and after as much again the socket fails as `timedOut`. The
    /// default is 30 seconds, and nil never pings.
    public var keepAlive: Duration?

    /// Makes the settings. They are checked when a socket is opened.
    public init(
        subprotocols: [String] = [], maximumMessageSize: Int = 16 << 20, fragmentSize: Int = 1 << 20,
        keepAlive: Duration? = .seconds(30)
    ) {
        self.subprotocols = subprotocols
        self.maximumMessageSize = maximumMessageSize
        self.fragmentSize = fragmentSize
        self.keepAlive = keepAlive
    }

    func check() throws(RequestError) {
        guard subprotocols.allSatisfy(PinnedRequest.isToken) else {
            throw RequestError("a subprotocol is not an HTTP token; give each by itself, with no space or comma")
        }
        guard maximumMessageSize > 0, fragmentSize > 0, keepAlive ?? .seconds(1) > .zero else {
            throw RequestError("maximumMessageSize, fragmentSize and keepAlive must be above zero")
        }
    }
}

/// The server's closing of a WebSocket. It is thrown to a receiver unless its code is `normal`, `goingAway` or `unstated`.
public struct WebSocketClosure: PinlatchError, Hashable {
    /// The server's code.
    public let code: WebSocketCloseCode
    /// The server's own words. They are a stranger's text: don't show them as the app's.
    public let serverReason: String

    /// A closure, as a test may make one up.
    public init(code: WebSocketCloseCode, serverReason: String = "") {
        self.code = code
        self.serverReason = serverReason
    }

    /// The code.
    public var description: String { "the server closed the WebSocket with code \(code)" }

    var isOrderly: Bool { [.normal, .goingAway, .unstated].contains(code) }
}

/// An open WebSocket (RFC 6455), and the sequence of the messages that it receives.
///
/// Any task may send while another receives. Pings are answered, and the server is held back while messages wait
/// unread. It stays under the policy as a `PinnedStream` does. Dropping it cuts the connection.
public final class WebSocket: AsyncSequence, Sendable {
    /// The server's answer to the upgrade, with the connection's TLS details.
    public let response: PinnedResponse

    private let session: WebSocketSession
    private let client: PinnedClient

    init(_ session: WebSocketSession, response: PinnedResponse, of client: PinnedClient) {
        self.session = session
        self.response = response
        self.client = client
        session.start()
    }

    deinit { session.abandon() }

    /// The subprotocol that the server chose, if it chose one.
    public var subprotocol: String? { response.headers["Sec-WebSocket-Protocol"] }

    /// The server's code and reason, once it has closed the socket or answered `close`.
    public var closure: WebSocketClosure? { session.closure }

    /// The next message, or nil once the socket has closed in order. A cancelled call loses nothing.
    ///
    /// - Throws: `WebSocketClosure` for a close code that says something went wrong, `Refusal` if the policy ends the
    ///   socket, and `NetworkError` if the connection is cut or the server breaks the protocol or the size limit.
    public func receive() async throws -> WebSocketMessage? { try await session.receive() }

    /// Sends a message, waiting while the server is slow. One that is cancelled half-way ends the socket.
    public func send(_ message: WebSocketMessage) async throws { try await session.send(message) }

    /// Sends a text message.
    public func send(_ text: String) async throws { try await send(.text(text)) }

    /// Sends a binary message.
    public func send(_ data: Data) async throws { try await send(.binary(data)) }

    /// Pings the server, and returns once it has answered. The idle time limit bounds the wait.
    public func ping() async throws { try await session.ping() }

    /// Closes the socket, and waits five seconds for the server to agree, and then for as long as it is taking bytes, or
    /// five more. Messages that had come can still be read; those past 256 KiB of unread ones are dropped.
    ///
    /// - Throws: `RequestError` for a code that can't be sent, or a reason past 123 bytes.
    public func close(code: WebSocketCloseCode = .normal, reason: String = "") async throws(RequestError) {
        guard code.mayBeSent else { throw RequestError("\(code) can't be sent; use .normal, or 4000 to 4999") }
        guard reason.utf8.count <= WebSocketFrame.controlLimit - 2 else {
            throw RequestError("the reason for closing can't pass \(WebSocketFrame.controlLimit - 2) bytes")
        }
        await session.close(with: .close(code, reason: reason))
    }

    /// Reads a WebSocket's messages.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let socket: WebSocket

        /// What `receive` gives.
        public func next() async throws -> WebSocketMessage? { try await socket.receive() }
    }

    /// Starts reading.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(socket: self) }
}
