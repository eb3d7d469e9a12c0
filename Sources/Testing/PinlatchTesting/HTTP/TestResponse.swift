import FoundationEssentials
import PinlatchTestOpenSSL

/// What a test server answers. Headers are sent unchecked, so that a bad reply can be tested too.
public struct TestResponse: Sendable {
    /// The status code.
    public var status: Int
    /// The header fields in order. `Content-Length` is added unless it or `Transfer-Encoding` is here.
    public var headers: [(name: String, value: String)]
    /// The body, which is left out for HEAD, 1xx, 204 and 304.
    public var body: Data
    /// Whether the server closes the connection afterwards. It sends no `Connection` header to say so.
    public var closesConnection: Bool = false

    var rawBytes: Data?
    var hold: (gate: ReplyGate, offset: Int, isInBody: Bool)?
    /// With no offset, not even the head is sent.
    var cut: (interruption: Interruption, offset: Int?)?
    var generatedCount: Int?
    var framing: BodyFraming = .length
    var announcesGoAway: Bool = false
    var hasEndlessHeaders: Bool = false
    var renegotiates: Bool = false
    /// Takes the connection over once the head has gone.
    var conversation: TestStream.Handler?

    /// A reply with any bytes as its body.
    public init(status: Int = 200, headers: KeyValuePairs<String, String> = [:], body: Data = Data()) {
        self.status = status
        self.headers = headers.map { ($0.key, $0.value) }
        self.body = body
    }

    /// A reply with UTF-8 text as its body.
    public init(status: Int = 200, headers: KeyValuePairs<String, String> = [:], text: String) {
        self.init(status: status, headers: headers, body: Data(text.utf8))
    }

    /// Status 200 with the body `ok`.
    public static let ok: Self = .init(text: "ok")

    /// Closes the connection without a reply.
    public static let hangUp: Self = raw(Data())

    /// A redirect to a location, which is sent as it is written.
    public static func redirect(to location: String, status: Int = 302) -> Self {
        Self(status: status, headers: ["Location": location])
    }

    /// A redirect to a URL.
    public static func redirect(to url: URL, status: Int = 302) -> Self {
        redirect(to: url.absoluteString, status: status)
    }

    /// Sends exactly these bytes, then closes the connection.
    public static func raw(_ bytes: Data) -> Self {
        var response = Self()
        response.rawBytes = bytes
        response.closesConnection = true
        return response
    }

    /// The same reply, held back until the gate opens or the client leaves. The first `afterBytes` bytes, counted from
    /// the start of the status line, are sent at once. HTTP/2 sends the head whole or not at all.
    public func held(by gate: ReplyGate, afterBytes: Int = 0) -> Self {
        var response: Self = self
        response.hold = (gate, max(afterBytes, 0), false)
        return response
    }

    /// The same reply, sent after asking the client for a new handshake. `TestServer.renegotiations` tells the outcome.
    /// A client that declines gets no reply, since OpenSSL then ends the connection. HTTP/2 forbids
    /// renegotiation, so there this has no effect.
    package func afterRenegotiating() -> Self {
        var response: Self = self
        response.renegotiates = true
        return response
    }

    func hasBody(for method: String) -> Bool {
        rawBytes == nil && !(100..<200).contains(status) && status != 204 && status != 304 && method != "HEAD"
    }

    /// The headers, and the length where one is due.
    var fields: [(name: String, value: String)] {
        let isFramed: Bool = headers.contains {
            ["content-length", "transfer-encoding"].contains($0.name.lowercased())
        }
        return headers
            + (framing == .length && hasBody(for: "GET") && !isFramed ? [("Content-Length", "\(bodyCount)")] : [])
    }

    /// The status line and the fields in HTTP/1.1.
    var head: Data {
        var head: String = "HTTP/1.1 \(status) \(status == 200 ? "OK" : "")\r\n"
        for (name, value) in fields { head += "\(name): \(value)\r\n" }
        if framing == .chunks { head += "Transfer-Encoding: chunked\r\n" }
        return Data((head + "\r\n").utf8)
    }

    /// Negative if the reply is held inside its head.
    var bodyBytesBeforeHold: Int? { hold.map { $0.offset - ($0.isInBody ? 0 : (rawBytes ?? head).count) } }

    /// The last reply on a connection that can't go on.
    static func failure(_ status: Int, _ reason: String) -> Data {
        let response = Self(
            status: status, headers: ["Connection": "close", "Content-Type": "text/plain"], text: reason + "\n")
        return response.head + response.body
    }
}

/// Holds replies back, for tests of cancellation and time limits. See `TestResponse.held(by:afterBytes:)`.
public final class ReplyGate: Sendable {
    let latch: Latch

    /// Makes a closed gate.
    public init() throws(TestKitError) {
        latch = try TestKitError.wrapping { try Latch() }
    }

    /// Lets the held replies go, and all later ones.
    public func open() { latch.set() }
}
