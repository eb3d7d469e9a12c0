import PinlatchCurl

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
