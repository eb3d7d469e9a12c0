/// Pins or anchors of a parent domain that a nearer entry takes away from a host.
package struct DroppedRule: Hashable, Sendable {
    /// `pins` or `anchors`.
    package let kind: String
    /// The key that allows it.
    package let key: String
    /// The entry that drops them.
    package let entry: RuleSource
    /// The entry that has them.
    package let parent: RuleSource
}

extension TransportPolicy {
    /// What the host lacks, though the other subdomains of one of its parents have it.
    package func droppedRules(for host: HostName) -> [DroppedRule] {
        var met: Set<Inheritable.Slot> = Set(rules(for: host).inheritable.map(\.slot))
        var dropped: [DroppedRule] = []
        var child: HostName = host
        // `_` stands for a subdomain with no entry of its own.
        while let parent = child.parent, let sibling = try? HostName("_.\(parent)") {
            for rule in rules(for: sibling).inheritable where met.insert(rule.slot).inserted {
                let isTrustKit: Bool = rule.slot.table.keyPath.hasPrefix("TSK")
                dropped.append(
                    DroppedRule(
                        kind: rule.slot.kind,
                        key: isTrustKit ? "TSKExcludeSubdomainFromParentPolicy" : "InsecureDropsParentRules",
                        entry: RuleSource(file: rule.source.file, place: rule.slot.table.key(child.description)),
                        parent: rule.source))
            }
            child = parent
        }
        return dropped
    }
}

/// A rule of a table in which the nearest entry decides alone.
private struct Inheritable {
    struct Slot: Hashable {
        let kind: String
        let table: Place
    }

    let slot: Slot
    let source: RuleSource

    /// Nil for `NSPinnedDomains`, where no entry takes anything from another.
    init?(_ kind: String, from source: RuleSource?) {
        guard let source, case .value(_, let table, _) = source.place, case .value(let name, _, _) = table,
            name == "Domains" || name == "TSKPinnedDomains"
        else { return nil }
        slot = Slot(kind: kind, table: table)
        self.source = source
    }
}

extension HostRules {
    fileprivate var inheritable: [Inheritable] {
        (pinSets.map { Inheritable("pins", from: $0.source) } + [Inheritable("anchors", from: anchors?.source)])
            .compactMap { $0 }
    }
}
