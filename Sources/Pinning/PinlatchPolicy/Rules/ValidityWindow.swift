import FoundationEssentials

/// The time in which a pin or an anchor counts: from `notBefore`, up to but not including `notAfter`.
public struct ValidityWindow: Hashable, Sendable {
    /// The first moment inside the window, or nil if it has no start.
    public let notBefore: Date?
    /// The first moment past the window, or nil if it has no end.
    public let notAfter: Date?

    /// Makes a window. A policy refuses one that ends before it starts.
    public init(notBefore: Date? = nil, notAfter: Date? = nil) {
        self.notBefore = notBefore
        self.notAfter = notAfter
    }

    /// The window with no start and no end.
    public static let always: ValidityWindow = ValidityWindow()

    /// Whether the moment is inside the window.
    public func contains(_ moment: Date) -> Bool {
        (notBefore.map { $0 <= moment } ?? true) && (notAfter.map { moment < $0 } ?? true)
    }
}
