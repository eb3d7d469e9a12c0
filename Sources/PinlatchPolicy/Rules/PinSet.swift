import Foundation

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
    public internal(set) var reportURLs: [URL] = []
}

/// What happens to a host once the last of its pins has ended.
public enum PinExpiry: String, CaseIterable, Sendable {
    /// The host is refused.
    case refuse
    /// The host gets ordinary validation.
    case unpin
}
