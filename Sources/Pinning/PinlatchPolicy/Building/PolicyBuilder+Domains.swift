import FoundationEssentials

extension PolicyBuilder {
    /// Adds an entry of `Pinlatch > Domains`. If it `mayLackRules`, those that it leaves out are its parent's.
    func addDomain(_ name: String, _ policy: DomainPolicy, mayLackRules: Bool = false, at place: Place) {
        if policy.pins == nil, policy.whenPinsExpire == .unpin {
            log.warning(at: place, "WhenPinsExpire applies to Pins, and the entry has none; remove it")
        }
        if policy.pins == nil, !policy.requiresCertificateTransparency, policy.isReportOnly {
            log.warning(
                at: place,
                "ReportOnly applies to the entry's own Pins and RequiresCertificateTransparency, and it has neither; remove it"
            )
        }
        if policy.requiresCertificateTransparency { transparencyDemands.append(place) }
        guard let entry = entry(name, policy, at: place) else { return }
        refuseRepeat(of: tables.domains.insert(entry)?.source, at: place)
        if !policy.insecureDropsParentRules, !mayLackRules { heirs.append(entry.domain) }
    }

    /// Adds an entry of `TSKPinnedDomains`, which owes nothing to its parent.
    func addTrustKitDomain(_ name: String, _ policy: DomainPolicy, at place: Place) {
        guard let entry = entry(name, policy, at: place) else { return }
        refuseRepeat(of: tables.trustKitDomains.insert(entry)?.source, at: place)
    }

    /// Adds an entry of `NSPinnedDomains`.
    func addPinnedDomain(
        _ name: String, leaf: Placed<[Pin]>?, ca: Placed<[Pin]>?, includesSubdomains: Bool, at place: Place
    ) {
        if leaf == nil, ca == nil {
            log.error(at: place, "pins nothing; add NSPinnedLeafIdentities or NSPinnedCAIdentities")
        }
        guard let domain = pinnedHost(name, at: place) else { return }
        func set(_ pins: Placed<[Pin]>) -> PinSet {
            PinSet(
                pins: pins.value, whenPinsExpire: .refuse, isReportOnly: false, domain: domain,
                includesSubdomains: includesSubdomains, source: tables.source(pins.place))
        }
        let entry: DomainTable<PolicyTables.Identities>.Entry = DomainTable.Entry(
            domain: domain, includesSubdomains: includesSubdomains, source: tables.source(place),
            value: PolicyTables.Identities(leaf: leaf.map(set), authority: ca.map(set)))
        refuseRepeat(of: tables.identities.insert(entry)?.source, at: place)
    }

    /// A child that leaves a rule out would silently switch it off. One that only weakens it is held to it.
    func checkInheritance() {
        for host in heirs {
            guard let child = tables.domains[host], let parent = tables.domains.entry(above: host) else { continue }
            let lost: [String] = parent.value.kinds.filter { !child.value.kinds.contains($0) }.map(\.rawValue)
            for rule in Lineage(of: child, in: tables.domains).heldRules {
                log.warning(
                    at: child.source.place,
                    "is weaker than the \(rule.kind.rawValue) of \(rule.holder.keyPath), so that rule still holds here; "
                        + "make this entry as strict, or set InsecureDropsParentRules to true")
            }
            if lost.isEmpty { continue }
            log.error(
                at: child.source.place,
                "drops the \(lost.joined(separator: " and ")) of \(parent.domain), since an entry inherits nothing; "
                    + "give it its own, or set InsecureDropsParentRules to true")
        }
    }

    func pinnedHost(_ name: String, at place: Place) -> HostName? {
        do { return try HostName(name.trimmed) } catch {
            log.error(at: place, error.description)
            return nil
        }
    }

    private func entry(_ name: String, _ policy: DomainPolicy, at place: Place)
        -> DomainTable<PolicyTables.Requirements>.Entry?
    {
        guard let domain = pinnedHost(name, at: place) else { return nil }
        let source: RuleSource = tables.source(place)
        let urls: [URL] = policy.reportURLs.withoutRepeats
        let pins: PinSet? = policy.pins.map { pins in
            let ends = pins.compactMap(\.window.notAfter)
            return PinSet(
                pins: pins, whenPinsExpire: policy.whenPinsExpire, isReportOnly: policy.isReportOnly, domain: domain,
                includesSubdomains: policy.includesSubdomains, source: source, reportURLs: urls,
                lapse: policy.whenPinsExpire == .unpin && ends.count == pins.count ? ends.max() : nil)
        }
        let anchors: AnchorSet? = policy.anchors.map { AnchorSet(anchors: $0, source: source) }
        let reporting: ReportRule? =
            urls.isEmpty ? nil : ReportRule(urls: urls, domain: domain, includesSubdomains: policy.includesSubdomains)
        return DomainTable.Entry(
            domain: domain, includesSubdomains: policy.includesSubdomains, source: source,
            value: PolicyTables.Requirements(
                pins: pins, anchors: anchors, requiresTransparency: policy.requiresCertificateTransparency,
                isReportOnly: policy.isReportOnly, revocationLists: policy.revocationLists, stapling: policy.stapling,
                reporting: reporting, dropsParentRules: policy.insecureDropsParentRules))
    }

    private func refuseRepeat(of earlier: RuleSource?, at place: Place) {
        guard let earlier else { return }
        log.error(at: place, "names the same host as \(earlier.keyPath), whose rules would be lost; merge the two")
    }
}
