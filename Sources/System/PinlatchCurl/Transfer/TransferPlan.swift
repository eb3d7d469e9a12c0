import PinlatchOpenSSL

/// The way to one origin, worked out once for all its requests.
package final class TransferRoute: Sendable {
    /// The scheme, host and port. Requests to one origin wait in one line.
    package let origin: String
    /// Nil connects directly, whatever the environment says.
    package let proxy: String?
    /// Entries of the form `HOST:PORT:ADDRESS`.
    package let addresses: [String]
    package let allowsHTTP2: Bool

    package init(origin: String, proxy: String?, addresses: [String], allowsHTTP2: Bool) {
        self.origin = origin
        self.proxy = proxy
        self.addresses = addresses
        self.allowsHTTP2 = allowsHTTP2
    }
}

/// Everything that libcurl is told about one request. The texts are checked before they get here.
package struct TransferPlan: Sendable {
    package let route: TransferRoute
    /// What stands in the request line. libcurl sends it unread, so it changes no escape, and finds no host in it.
    package var target: String = "/"
    package var method: String = "GET"
    /// Whether the request may go out again when its fate is unknown.
    package var isIdempotent: Bool = true
    /// As libcurl takes them: `Name: value`, or `Name;` for an empty value.
    package var headerLines: [String] = []
    package var body: UploadSource?
    /// Whether HTTP/2 is offered only to a server that insists on it.
    package var prefersHTTP1: Bool = false

    var onlyConnects: Bool = false
    /// Whether the gate is asked once a second, even while nothing moves.
    package var isLongLived: Bool = false
    /// Only a probe offers no protocol at all.
    package var offersALPN: Bool = true

    package var connectTimeout: Duration = .seconds(10)
    package var idleTimeout: Duration = .seconds(60)
    package var deadline: ContinuousClock.Instant?

    /// Whether the result comes with the head, and the body after it.
    package var streamsResponse: Bool = false
    /// Whether libcurl undoes the content coding.
    package var libcurlDecodes: Bool = false
    /// For a body that is collected.
    package var bodyLimit: Int = .max
    package var onProgress: (@Sendable (ByteCounts) -> Void)?

    package var isRepeatable: Bool { isIdempotent && body?.isRepeatable != false }

    package init(along route: TransferRoute) {
        self.route = route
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

    /// Called once, just before `perform` returns. What the gate has recorded by now is the caller's to read.
    func settle()
}
