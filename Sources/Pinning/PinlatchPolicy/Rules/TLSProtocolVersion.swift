/// A version of TLS.
public struct TLSProtocolVersion: Hashable, Comparable, Sendable, CustomStringConvertible {
    /// The number that names the version on the wire (RFC 8446 §4.2.1).
    package let wireValue: Int

    package init(wireValue: Int) {
        self.wireValue = wireValue
    }

    /// TLS 1.0, which only an exception allows.
    public static let tls10: Self = .init(wireValue: 0x0301)
    /// TLS 1.1, which only an exception allows.
    public static let tls11: Self = .init(wireValue: 0x0302)
    /// TLS 1.2, the default minimum.
    public static let tls12: Self = .init(wireValue: 0x0303)
    /// TLS 1.3.
    public static let tls13: Self = .init(wireValue: 0x0304)

    /// Older versions come first.
    public static func < (left: Self, right: Self) -> Bool { left.wireValue < right.wireValue }

    /// The version's number, such as `1.2`.
    public var description: String { "1.\(wireValue - Self.tls10.wireValue)" }
}
