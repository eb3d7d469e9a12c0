import FoundationEssentials

/// The pins of one policy entry. One of them must match.
public struct PinSet: Hashable, Sendable {
    /// The pins, of which there is at least one.
    public let pins: [Pin]
    /// What happens once the last pin has ended.
    public let whenPinsExpire: PinExpiry
    /// Whether a failure is reported and let through.
    public let isReportOnly: Bool
    /// The name of the entry: the host itself, or a parent of it.
    public let domain: HostName
    /// Whether the entry covers subdomains.
    public let includesSubdomains: Bool
    /// Where the policy says so.
    public let source: RuleSource
    /// Where the entry has its failures reported.
    package internal(set) var reportURLs: [URL] = []
    /// For a parent's pins that take over from a nearer entry's, the moment at which they do. Nil if they always apply.
    public internal(set) var appliesFrom: Date?
    /// The moment from which the set asks nothing more, or nil if it never unpins.
    package internal(set) var lapse: Date?

    /// Whether `appliesFrom` has come.
    package func applies(at now: Date) -> Bool { appliesFrom.map { $0 <= now } ?? true }
}

/// What happens to a host once the last of its pins has ended.
public enum PinExpiry: String, CaseIterable, Sendable {
    /// The host is refused.
    case refuse
    /// The host falls back to the pins of its parent's entry, or with none to ordinary validation.
    case unpin
}
