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
    /// Whether a pin failure is reported and let through. A bad chain or name never is. The default is false.
    public var isReportOnly: Bool
    /// Must be true if the entry lacks pins or anchors that a parent's entry would give it. The default is false.
    public var insecureDropsParentRules: Bool

    /// Makes an entry.
    public init(
        pins: [Pin]? = nil, anchors: [Anchor]? = nil, includesSubdomains: Bool = false,
        whenPinsExpire: PinExpiry = .refuse, isReportOnly: Bool = false, insecureDropsParentRules: Bool = false
    ) {
        self.pins = pins
        self.anchors = anchors
        self.includesSubdomains = includesSubdomains
        self.whenPinsExpire = whenPinsExpire
        self.isReportOnly = isReportOnly
        self.insecureDropsParentRules = insecureDropsParentRules
    }
}

/// What happens to a host that has no pin, and that no entry of `Domains` or `TSKPinnedDomains` covers.
public enum UnlistedDomains: String, CaseIterable, Sendable {
    /// It gets ordinary validation.
    case allow
    /// It is refused.
    case refuse
}
