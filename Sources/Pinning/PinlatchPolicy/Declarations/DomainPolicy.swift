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

/// Entries by host, written as a dictionary literal.
///
/// A `Dictionary` literal traps on a repeated key. This keeps both, and the policy reports them as an error.
public struct DomainEntries<Entry: Sendable>: ExpressibleByDictionaryLiteral, Sendable {
    private(set) var pairs: [(name: String, entry: Entry)]

    /// Takes the entries of a literal.
    public init(dictionaryLiteral elements: (String, Entry)...) {
        pairs = elements
    }

    /// Takes the entries of a computed dictionary.
    public init(_ dictionary: [String: Entry]) {
        pairs = dictionary.sorted { $0.key < $1.key }.map { ($0.key, $0.value) }
    }

    /// Adds an entry.
    public mutating func add(_ entry: Entry, for name: String) {
        pairs.append((name, entry))
    }
}

/// An entry of `Pinlatch > ClientIdentities`: the identity that a host may be shown.
public struct DomainIdentity: Hashable, Sendable {
    /// The certificate and key.
    public var identity: ClientIdentity
    /// Whether subdomains at any depth get it too, unless a nearer entry covers them.
    public var includesSubdomains: Bool

    /// Makes an entry.
    public init(_ identity: ClientIdentity, includesSubdomains: Bool = false) {
        self.identity = identity
        self.includesSubdomains = includesSubdomains
    }
}
