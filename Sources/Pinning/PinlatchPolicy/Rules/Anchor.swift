import FoundationEssentials

/// A certificate at which a host's chain may end: a root, an intermediate or the server's own.
public struct Anchor: Hashable, Sendable {
    /// The trusted certificate.
    public let certificate: X509Certificate
    /// When it is trusted.
    public let window: ValidityWindow

    /// Makes an anchor.
    public init(_ certificate: X509Certificate, window: ValidityWindow = .always) {
        self.certificate = certificate
        self.window = window
    }
}

/// The only certificates that are trusted for a host.
public struct AnchorSet: Hashable, Sendable {
    /// The anchors, of which there is at least one.
    public let anchors: [Anchor]
    /// Where the policy says so.
    public let source: RuleSource
}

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
    public static let always: ValidityWindow = .init()

    /// Whether the moment is inside the window.
    public func contains(_ moment: Date) -> Bool {
        (notBefore.map { $0 <= moment } ?? true) && (notAfter.map { moment < $0 } ?? true)
    }
}
