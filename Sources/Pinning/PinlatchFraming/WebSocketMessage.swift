import FoundationEssentials

/// A whole message of a WebSocket.
public enum WebSocketMessage: Hashable, Sendable {
    /// Text, which travels as UTF-8.
    case text(String)
    /// Any bytes.
    case binary(Data)
}

/// Why one side closed a WebSocket (RFC 6455 §7.4).
public struct WebSocketCloseCode: RawRepresentable, Hashable, Sendable, ExpressibleByIntegerLiteral,
    CustomStringConvertible
{
    /// The number. Those from 4000 to 4999 are the app's own.
    public let rawValue: Int

    /// The code with this number.
    public init(rawValue: Int) {
        self.rawValue = rawValue
    }

    /// The code with this number.
    public init(integerLiteral value: Int) {
        rawValue = value
    }

    /// 1000: the work is done.
    public static let normal: Self = 1000
    /// 1001: the server is shutting down, or the app is leaving.
    public static let goingAway: Self = 1001
    /// 1002: the other side broke the protocol.
    public static let protocolError: Self = 1002
    /// 1003: a kind of message that is not taken.
    public static let unsupportedData: Self = 1003
    /// 1005: the peer gave no code. It can't be sent.
    public static let unstated: Self = 1005
    /// 1007: a message that is not what its kind says, such as text that isn't UTF-8.
    public static let invalidPayload: Self = 1007
    /// 1008: a message that breaks the other side's rules.
    public static let policyViolation: Self = 1008
    /// 1009: a message past the limit.
    public static let messageTooBig: Self = 1009
    /// 1011: a fault of the sender's own.
    public static let internalError: Self = 1011

    /// The number.
    public var description: String { "\(rawValue)" }

    /// RFC 6455 §7.4.2, and IANA's registry.
    package var mayBeSent: Bool { [1000...1003, 1007...1014, 3000...4999].contains { $0.contains(rawValue) } }
}
