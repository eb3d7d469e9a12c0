import PinlatchOpenSSL

/// Everything that libcurl is told about one request. The texts are checked before they get here.
package struct TransferPlan: Sendable {
    package var url: String
    /// The scheme, host and port. Requests to one origin wait in one line.
    package var origin: String
    package var method: String = "GET"
    /// Whether the request may go out again when a pooled connection dies under it.
    package var isIdempotent: Bool = true
    package var headers: [(name: String, value: String)] = []
    package var body: UploadSource?
    package var cookies: CookieJar?

    /// Nil connects directly, whatever the environment says.
    package var proxy: String?
    /// Hosts that bypass the proxy, as in `no_proxy`.
    package var proxyBypass: String = ""
    /// Entries of the form `HOST:PORT:ADDRESS`.
    package var addresses: [String] = []
    package var allowsHTTP2: Bool = true

    package var connectTimeout: Duration = .seconds(10)
    package var idleTimeout: Duration = .seconds(60)
    package var deadline: ContinuousClock.Instant?

    /// Whether the result comes with the head, and the body after it.
    package var streamsResponse: Bool = false
    /// Whether to ask for compression and undo it.
    package var decodesResponse: Bool = false
    /// For a body that is collected.
    package var bodyLimit: Int = .max
    package var onProgress: (@Sendable (ByteCounts) -> Void)?

    var isRepeatable: Bool { isIdempotent && body?.isRepeatable != false }

    package init(url: String, origin: String) {
        self.url = url
        self.origin = origin
    }
}

/// Decides which connections a transfer may use. It is called on the engine's thread.
package protocol TransferGate: AnyObject, Sendable {
    /// The judge for a new TLS connection to the origin, or to an https proxy. Nil ends the transfer.
    func judge(forProxy: Bool) -> (any HandshakeJudge)?

    /// Asked before each request is written, on a new or a pooled connection. Nil stands for no TLS.
    func admits(_ connection: ClientConnection?) -> Bool

    /// Why a transfer that was admitted may not go on. Asked before each piece of a request or a response moves.
    func objection() -> (any Error)?
}

extension TransferGate {
    package func objection() -> (any Error)? { nil }
}
