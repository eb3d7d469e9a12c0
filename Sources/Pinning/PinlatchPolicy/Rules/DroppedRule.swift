/// A rule of a parent domain that a nearer entry takes away from a host.
package struct DroppedRule: Hashable, Sendable {
    /// The rules that an entry can lose.
    package enum Kind: String, CaseIterable, Sendable {
        case pins = "Pins"
        case anchors = "Anchors"
        case transparency = "RequiresCertificateTransparency"
        case revocationLists = "RevocationLists"
        case stapling = "Stapling"
    }

    package let kind: Kind
    /// The key that allows it.
    package let key: String
    /// The entry that drops it.
    package let entry: RuleSource
    /// The entry that has it.
    package let parent: RuleSource
}

extension PolicyTables {
    /// What the host lacks, though an entry above the one that decides for it has it.
    func droppedRules(for host: HostName) -> [DroppedRule] {
        trustKitDomains.droppedRules(for: host, by: "TSKExcludeSubdomainFromParentPolicy", kinds: \.kinds)
            + domains.droppedRules(for: host, by: "InsecureDropsParentRules", kinds: \.kinds).filter { rule in
                domains.entry(covering: host).flatMap {
                    Lineage(of: $0, in: domains).nearest { $0.kinds.contains(rule.kind) }
                } == nil
            } + softenedRules(for: host)
            + exceptions.droppedRules(for: host, by: "NSExceptionDomains") {
                $0.requiresTransparency.value && rules(for: host).transparency == nil ? [.transparency] : []
            }
    }

    /// What the host has only in a weaker form, because an entry says `InsecureDropsParentRules`.
    private func softenedRules(for host: HostName) -> [DroppedRule] {
        var next = domains.entry(covering: host)
        while let entry = next, !entry.value.dropsParentRules { next = domains.entry(above: entry.domain) }
        guard let own = domains.entry(covering: host), let flagged = next else { return [] }
        var unflagged = flagged.value
        unflagged.dropsParentRules = false
        var table = domains
        _ = table.insert(
            DomainTable.Entry(
                domain: flagged.domain, includesSubdomains: flagged.includesSubdomains, source: flagged.source,
                value: unflagged))
        let held = Lineage(of: own, in: domains).heldRules
        return Lineage(of: table[own.domain] ?? own, in: table).heldRules
            .filter { rule in !held.contains { $0 == rule } }
            .map {
                DroppedRule(kind: $0.kind, key: "InsecureDropsParentRules", entry: flagged.source, parent: $0.holder)
            }
    }
}

extension DomainTable {
    fileprivate func droppedRules(for host: HostName, by key: String, kinds: (Value) -> [DroppedRule.Kind])
        -> [DroppedRule]
    {
        guard var child = entry(covering: host) else { return [] }
        var met = Set<DroppedRule.Kind>(kinds(child.value))
        var dropped: [DroppedRule] = []
        while let parent = entry(above: child.domain) {
            for kind in kinds(parent.value) where met.insert(kind).inserted {
                dropped.append(DroppedRule(kind: kind, key: key, entry: child.source, parent: parent.source))
            }
            child = parent
        }
        return dropped
    }
}
