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
