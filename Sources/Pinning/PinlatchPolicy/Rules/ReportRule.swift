import FoundationEssentials

/// Where a host's failures are reported.
package struct ReportRule: Hashable, Sendable {
    /// The https URLs, of which there is at least one. If `Domains` and `TSKPinnedDomains` both give some, all of them.
    package let urls: [URL]
    /// The name of the entry that asks for reports: the host itself, or a parent of it.
    package let domain: HostName
    /// Whether that entry covers subdomains.
    package let includesSubdomains: Bool

    func adding(_ other: ReportRule?) -> ReportRule {
        guard let other else { return self }
        return ReportRule(
            urls: (urls + other.urls).withoutRepeats, domain: domain, includesSubdomains: includesSubdomains)
    }
}

extension Array where Element: Hashable {
    var withoutRepeats: [Element] {
        var seen: Set<Element> = []
        return filter { seen.insert($0).inserted }
    }
}
