import FoundationEssentials

/// How a test server breaks off a reply.
public struct Interruption: Hashable, Sendable {
    enum Kind: Hashable {
        case close
        case drop
        case reset
        case resetStream(HTTP2ErrorCode)
        case goAway(isProcessed: Bool, HTTP2ErrorCode)
    }

    let kind: Kind

    /// Closes the connection in good order, with TLS's close_notify.
    public static let close: Self = .init(kind: .close)
    /// Closes the TCP connection without close_notify, as anyone on the path could.
    public static let drop: Self = .init(kind: .drop)
    /// Sends a TCP reset, which may overtake what was written before.
    public static let reset: Self = .init(kind: .reset)

    /// Sends RST_STREAM, and keeps the connection. HTTP/1.1 closes instead.
    public static func resetStream(_ code: HTTP2ErrorCode) -> Self { Self(kind: .resetStream(code)) }

    /// Sends GOAWAY and closes. HTTP/1.1 only closes.
    ///
    /// Unless `isProcessed`, the frame tells the client that this request was not acted on, so it may be sent again.
    public static func goAway(isProcessed: Bool, code: HTTP2ErrorCode = .noError) -> Self {
        Self(kind: .goAway(isProcessed: isProcessed, code))
    }
}

extension TestResponse {
    /// Resets the TCP connection without a reply.
    public static let reset: Self = interrupted(by: .reset)

    /// Sends header fields until the client leaves, or 64 MiB have gone.
    public static let endlessHeaders: Self = {
        var response = Self()
        response.hasEndlessHeaders = true
        return response
    }()

    /// No reply but the interruption.
    public static func interrupted(by interruption: Interruption) -> Self {
        var response = Self()
        response.cut = (interruption, nil)
        return response
    }

    /// The same reply, broken off after its head and this many bytes of its body.
    ///
    /// If it is also held within those bytes, the cut waits for the gate.
    public func cut(afterBodyBytes: Int, by interruption: Interruption = .close) -> Self {
        var response: Self = self
        response.cut = (interruption, max(afterBodyBytes, 0))
        return response
    }

    /// The same reply, sent after a GOAWAY that covers its request, as in a graceful shutdown. HTTP/1.1 ignores it.
    public func afterGoAway() -> Self {
        var response: Self = self
        response.announcesGoAway = true
        return response
    }

    /// How much of the body goes out in answer to a request with this method.
    func sentCount(for method: String) -> Int { hasBody(for: method) ? min(bodyCount, cut?.offset ?? .max) : 0 }

    /// `endlessHeaders` sends this field `fillerCount` times.
    static let filler: (name: String, value: String) = ("x-filler", String(repeating: "a", count: 1 << 10))
    static let fillerCount: Int = 64 << 10
}
