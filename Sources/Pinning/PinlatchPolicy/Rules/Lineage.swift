import FoundationEssentials

/// An entry of `Domains`, and the entries above it whose rules it may not lift.
///
/// A child's rule replaces its parent's only while it is as binding. Where `ReportOnly`, `unpin` or a lower `Stapling`
/// makes it less so, the parent's holds.
struct Lineage {
    typealias Entry = DomainTable<PolicyTables.Requirements>.Entry

    let own: Entry
    /// The nearest first, up to and including the first that has `InsecureDropsParentRules`.
    private var ancestors: [Entry] = []

    init(of own: Entry, in table: DomainTable<PolicyTables.Requirements>) {
        self.own = own
        var child = own
        while !child.value.dropsParentRules, let parent = table.entry(above: child.domain) {
            ancestors.append(parent)
            child = parent
        }
    }

    /// The ancestors' pins that hold beside the entry's own, or after them.
    var inheritedPins: [PinSet] {
        // The moments until which nearer pins are checked at all, and are enforced.
        var checkedUntil = own.value.pins.map { $0.lapse ?? .distantFuture } ?? .distantPast
        var enforcedUntil = own.value.isReportOnly ? Date.distantPast : checkedUntil
        var inherited: [PinSet] = []
        for var set in ancestors.compactMap(\.value.pins) where enforcedUntil < .distantFuture {
            let start = set.isReportOnly ? checkedUntil : enforcedUntil
            let end = set.lapse ?? .distantFuture
            set.appliesFrom = start == .distantPast ? nil : start
            if start < end { inherited.append(set) }
            checkedUntil = max(checkedUntil, end)
            if !set.isReportOnly { enforcedUntil = max(enforcedUntil, end) }
        }
        return inherited
    }

    /// The entry whose demand for Certificate Transparency counts, if there is one.
    var transparency: Entry? {
        let demands = ([own] + ancestors).filter(\.value.requiresTransparency)
        return demands.first { !$0.value.isReportOnly } ?? demands.first
    }

    /// The nearest entry that passes the test.
    func nearest(where test: (PolicyTables.Requirements) -> Bool) -> Entry? {
        test(own.value) ? own : ancestors.first { test($0.value) }
    }

    /// The nearest entry with the highest `Stapling`.
    var stapling: Entry { ancestors.reduce(own) { $1.value.stapling.strength > $0.value.stapling.strength ? $1 : $0 } }

    /// The entry's own collectors, and those of each ancestor that has a rule in force here.
    var reporting: ReportRule? {
        guard !ancestors.isEmpty else { return own.value.reporting }
        let holders = Set(inheritedPins.map(\.domain) + [transparency?.domain ?? own.domain, stapling.domain])
        return ancestors.filter { holders.contains($0.domain) }.reduce(own.value.reporting) {
            $0?.adding($1.value.reporting) ?? $1.value.reporting
        }
    }

    /// The ancestors' rules that hold although the entry has weaker ones of the same kind.
    var heldRules: [(kind: DroppedRule.Kind, holder: RuleSource)] {
        var held = inheritedPins.map { (kind: DroppedRule.Kind.pins, holder: $0.source) }
        if let entry = transparency, entry.domain != own.domain { held.append((.transparency, entry.source)) }
        if stapling.domain != own.domain { held.append((.stapling, stapling.source)) }
        return held.filter { own.value.kinds.contains($0.kind) }
    }
}

extension Stapling {
    var strength: Int {
        switch self {
        case .ignore: 0
        case .check: 1
        case .require: 2
        }
    }
}
