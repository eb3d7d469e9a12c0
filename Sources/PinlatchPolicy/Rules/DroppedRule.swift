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
            + domains.droppedRules(for: host, by: "InsecureDropsParentRules", kinds: \.kinds)
            + exceptions.droppedRules(for: host, by: "NSExceptionDomains") {
                $0.requiresTransparency.value && rules(for: host).transparency == nil ? [.transparency] : []
            }
    }
}

extension DomainTable {
    fileprivate func droppedRules(for host: HostName, by key: String, kinds: (Value) -> [DroppedRule.Kind])
        -> [DroppedRule]
    {
        guard var child = entry(covering: host) else { return [] }
        var met: Set<DroppedRule.Kind> = Set(kinds(child.value))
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
