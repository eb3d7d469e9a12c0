import PinlatchCurl

/// How far the bodies of a hop have got. A redirect or a retry starts again from zero.
public struct TransferProgress: Hashable, Sendable {
    /// The bytes of the request's body that have been handed to the connection.
    public let sent: Int64
    /// The length of the request's body, if it is known.
    public let expectedToSend: Int64?
    /// The bytes of the response's body that have come, after any decompression.
    public let received: Int64
    /// The length of the response's body, if the server gave one that holds for those bytes.
    public let expectedToReceive: Int64?

    init(_ counts: ByteCounts) {
        (sent, expectedToSend) = (counts.sent, counts.expectedToSend)
        (received, expectedToReceive) = (counts.received, counts.expectedToReceive)
    }
}
