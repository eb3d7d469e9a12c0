/// Why an HTTP/2 stream or connection is ended (RFC 9113 §7).
public struct HTTP2ErrorCode: RawRepresentable, Hashable, Sendable {
    /// The code's number.
    public let rawValue: UInt32

    /// The code with this number.
    public init(rawValue: UInt32) {
        self.rawValue = rawValue
    }

    /// Nothing went wrong.
    public static let noError: Self = Self(rawValue: 0)
    /// The peer broke the protocol.
    public static let protocolError: Self = Self(rawValue: 1)
    /// The sender broke down.
    public static let internalError: Self = Self(rawValue: 2)
    /// The request was not processed, so it may be sent again.
    public static let refusedStream: Self = Self(rawValue: 7)
    /// The stream is no longer wanted.
    public static let cancel: Self = Self(rawValue: 8)
    /// The request must be made in HTTP/1.1.
    public static let http11Required: Self = Self(rawValue: 13)
}
