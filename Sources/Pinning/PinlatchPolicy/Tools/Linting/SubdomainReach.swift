/// The entries that pin a domain with its subdomains, which may be more hosts than their author meant, or fewer.
struct SubdomainReach {
    private let tables: PolicyTables
    /// From `NSPinnedDomains`.
    private let oneLevel: [Placed<HostName>]
    /// From `Domains` and `TSKPinnedDomains`.
    private let anyDepth: [Placed<HostName>]

    init(of tables: PolicyTables, readFrom root: PlistValue) {
        self.tables = tables
        let apple: [HostName] =
            root.hosts(under: "NSAppTransportSecurity", "NSPinnedDomains") + root.hosts(under: "NSPinnedDomains")
        oneLevel = tables.identities.parents(among: apple) { _ in true }
        anyDepth =
            tables.domains.parents(among: root.hosts(under: "Pinlatch", "Domains"), where: \.isPinning)
            + tables.trustKitDomains.parents(
                among: root.hosts(under: "TSKConfiguration", "TSKPinnedDomains"), where: \.isPinning)
    }

    var domains: [HostName] { (oneLevel + anyDepth).map(\.value) }

    func warn(of suffixes: PublicSuffixList, in log: FindingLog) {
        for entry in oneLevel + anyDepth where suffixes.contains(entry.value) {
            log.warning(
                at: entry.place,
                "\(entry.value) is a public suffix, so pinning its subdomains pins other people's sites; "
                    + "name your own domain below it")
        }
    }

    func warnOfOneLevelPins(in log: FindingLog) {
        for entry in oneLevel where !isPinnedAtAnyDepth(entry.value) {
            log.warning(
                at: entry.place,
                "NSIncludesSubdomains reaches one level here, so these pins cover a.\(entry.value) but not "
                    + "b.a.\(entry.value); for every depth, pin it under Pinlatch > Domains with IncludesSubdomains")
        }
    }

    private func isPinnedAtAnyDepth(_ domain: HostName) -> Bool {
        [tables.domains, tables.trustKitDomains].contains { table in
            let own: DomainTable<PolicyTables.Requirements>.Entry? = table[domain]
            return (own?.includesSubdomains == true ? own : table.entry(above: domain))?.value.isPinning ?? false
        }
    }
}

extension PolicyTables.Requirements {
    fileprivate var isPinning: Bool { pins != nil || anchors != nil }
}

extension DomainTable {
    /// Each of the hosts, once, whose own entry includes subdomains. An address has none.
    fileprivate func parents(among hosts: [HostName], where counts: (Value) -> Bool) -> [Placed<HostName>] {
        var seen: Set<HostName> = []
        return hosts.compactMap { host in
            guard !host.isIPAddress, seen.insert(host).inserted, let entry = self[host], entry.includesSubdomains,
                counts(entry.value)
            else { return nil }
            return Placed(host, at: entry.source.place)
        }
    }
}

extension PlistValue {
    /// The keys of the dictionary at the end of the path, in the file's order. One past the limit is not read.
    func hosts(under path: String...) -> [HostName] {
        let found: [Entry] = path.reduce(entries ?? []) { level, key in
            level.filter { $0.key == key }.compactMap(\.value.entries).filter { $0.count <= PolicyLimits.domains }
                .flatMap(\.self)
        }
        return found.compactMap { try? HostName($0.key.trimmed) }
    }
}
