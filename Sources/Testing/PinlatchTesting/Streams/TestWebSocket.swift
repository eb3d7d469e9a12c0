import FoundationEssentials

extension TestResponse {
    /// Switches to WebSocket, and runs `handler` on the connection's thread. Returning closes the socket with the code
    /// `normal`, and throwing cuts it. The default sends back each message. A request that is no upgrade gets a 400.
    public static func webSocket(
        subprotocol: String? = nil, _ handler: @escaping @Sendable (TestWebSocket) throws -> Void = TestWebSocket.echo
    ) -> Self {
        var response = Self(status: 101, headers: ["Upgrade": "websocket", "Connection": "Upgrade"])
        if let subprotocol { response.headers.append(("Sec-WebSocket-Protocol", subprotocol)) }
        response.conversation = { stream in
            let socket = TestWebSocket(over: stream)
            try handler(socket)
            try socket.close()
        }
        return response
    }

    /// With the answer to the request's key, unless a test has given one.
    func accepting(_ request: ReceivedRequest) -> Self {
        guard request.header("Upgrade")?.lowercased() == "websocket", let key = request.header("Sec-WebSocket-Key"),
            let answer = try? WebSocketFrame.acceptance(ofKey: key)
        else { return Self(status: 400, text: "this is a WebSocket") }
        var response: Self = self
        if !headers.contains(where: { $0.name == "Sec-WebSocket-Accept" }) {
            response.headers.append(("Sec-WebSocket-Accept", answer))
        }
        return response
    }
}

/// The server's end of a WebSocket. Its calls block.
public final class TestWebSocket {
    /// The connection, for bytes that are no proper frame.
    public let stream: TestStream
    /// The client's code and reason, once it has closed the socket.
    public private(set) var clientClosure: (code: WebSocketCloseCode, reason: String)?
    /// The payloads of the client's pongs, so far as `receive` has read.
    public private(set) var pongs: [Data] = []

    private var reader: WebSocketReader = .init(messageLimit: RequestReader.bodyLimit, expectsMasks: true)
    private var hasSentClose: Bool = false

    fileprivate init(over stream: TestStream) {
        self.stream = stream
    }

    /// Sends back each message, until the client closes.
    @Sendable public static func echo(_ socket: TestWebSocket) throws {
        while let message = try socket.receive() { try socket.send(message) }
    }

    /// The next message, or nil once the client has closed. Pings are answered on the way. It throws if the client goes
    /// without closing, or breaks the protocol.
    public func receive() throws(TestKitError) -> WebSocketMessage? {
        while clientClosure == nil {
            let event: WebSocketReader.Event?
            do { event = try reader.next() } catch { throw TestKitError(error.reason) }
            switch event {
            case .message(let message): return message
            case .ping(let payload): try write(WebSocketFrame(.pong, payload))
            case .pong(let payload): pongs.append(payload)
            case .close(let code, let reason):
                clientClosure = (code, reason)
                try close(code: code)
            case nil:
                guard let bytes = stream.read() else { throw TestKitError("the client went without closing") }
                reader.add(bytes)
            }
        }
        return nil
    }

    /// Sends a message, in fragments of `fragmentSize` bytes if it is longer.
    public func send(_ message: WebSocketMessage, fragmentSize: Int = .max) throws(TestKitError) {
        for frame in WebSocketFrame.frames(of: message, size: max(fragmentSize, 1)) { try write(frame) }
    }

    /// Sends a text message.
    public func send(_ text: String) throws(TestKitError) { try send(.text(text)) }

    /// Sends a ping.
    public func ping(_ payload: Data = Data()) throws(TestKitError) { try write(WebSocketFrame(.ping, payload)) }

    /// Sends a close frame, unless one has been sent, and reads on until the client's.
    public func close(code: WebSocketCloseCode = .normal, reason: String = "") throws(TestKitError) {
        guard !hasSentClose else { return }
        try write(.close(code, reason: reason))
        hasSentClose = true
        while try receive() != nil {}
    }

    private func write(_ frame: WebSocketFrame) throws(TestKitError) {
        if !hasSentClose { try stream.write(frame.encoded(masked: false)) }
    }
}
