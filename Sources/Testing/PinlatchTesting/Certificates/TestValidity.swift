import FoundationEssentials

/// The dates of a certificate, to the second. They may be in any order.
public struct TestValidity: Hashable, Sendable {
    /// The first moment at which the certificate is valid.
    public var notBefore: Date
    /// The last second in which it is valid.
    public var notAfter: Date

    /// Exact dates.
    public init(notBefore: Date, notAfter: Date) {
        self.notBefore = notBefore
        self.notAfter = notAfter
    }

    /// Dates in days from now; negative ones are in the past.
    public static func days(from start: Double, to end: Double) -> Self {
        Self(notBefore: Date(timeIntervalSinceNow: start * 86_400), notAfter: Date(timeIntervalSinceNow: end * 86_400))
    }

    /// From yesterday until a year from now: the default for a leaf.
    public static var current: Self { days(from: -1, to: 365) }
    /// From ten years ago until twenty years from now: the default for an authority.
    public static var longLived: Self { days(from: -3650, to: 7300) }
    /// Ended yesterday.
    public static var expired: Self { days(from: -90, to: -1) }
    /// Begins tomorrow.
    public static var notYetValid: Self { days(from: 1, to: 90) }
}
