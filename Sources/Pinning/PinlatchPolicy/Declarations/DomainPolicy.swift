import FoundationEssentials

/// What one domain must show: an entry of `Pinlatch > Domains`.
public struct DomainPolicy: Hashable, Sendable {
    /// The pins, one of which must match. Nil, the default, means none; an empty list is an error.
    public var pins: [Pin]?
    /// The only certificates trusted. Nil, the default, means the system's roots; an empty list is an error.
    public var anchors: [Anchor]?
    /// Whether the entry covers subdomains at any depth, unless a nearer entry does. The default is false.
    public var includesSubdomains: Bool
    /// What happens once the last pin has ended. The default is to refuse.
    public var whenPinsExpire: PinExpiry
    /// Whether a failure of this entry's pins or Certificate Transparency is reported and let through. A bad chain or
    /// name, or a revocation, never is. The default is false.
    public var isReportOnly: Bool
    /// Must be true if the entry lacks a rule that a parent's entry would give it, or is to weaken one. Otherwise
    /// the parent's rule holds beside `isReportOnly`, after `unpin` and over a lower `stapling`. The default is false.
    public var insecureDropsParentRules: Bool
    /// Whether the certificate must have been logged. The policy then needs a log list. The default is false.
    public var requiresCertificateTransparency: Bool
    /// The CRLs that the path is checked against. Nil, the default, means none; an empty list is an error.
    public var revocationLists: [RevocationList]?
    /// What is made of a stapled OCSP response. The default is to ignore it.
    public var stapling: Stapling
    /// The https URLs to which failures are reported. The default is none.
    public var reportURLs: [URL]

    /// Makes an entry.
    public init(
        pins: [Pin]? = nil, anchors: [Anchor]? = nil, includesSubdomains: Bool = false,
        whenPinsExpire: PinExpiry = .refuse, isReportOnly: Bool = false, insecureDropsParentRules: Bool = false,
        requiresCertificateTransparency: Bool = false, revocationLists: [RevocationList]? = nil,
        stapling: Stapling = .ignore, reportURLs: [URL] = []
    ) {
        self.pins = pins
        self.anchors = anchors
        self.includesSubdomains = includesSubdomains
        self.whenPinsExpire = whenPinsExpire
        self.isReportOnly = isReportOnly
        self.insecureDropsParentRules = insecureDropsParentRules
        self.requiresCertificateTransparency = requiresCertificateTransparency
        self.revocationLists = revocationLists
        self.stapling = stapling
        self.reportURLs = reportURLs
    }
}

/// What happens to a host that has no pin, and that no entry of `Domains` or `TSKPinnedDomains` covers.
public enum UnlistedDomains: String, CaseIterable, Sendable {
    /// It gets ordinary validation.
    case allow
    /// It is refused.
    case refuse
}
