/// Entries by host. A search costs one look-up for each label, however many entries there are.
struct DomainTable<Value: Sendable>: Sendable {
    struct Entry: Sendable {
        let domain: HostName
        let includesSubdomains: Bool
        let source: RuleSource
        let value: Value
    }

    private var entries: [HostName: Entry] = [:]
    /// The lengths of the names that include subdomains. A parent of any other length needs no look-up.
    private var parentLengths: Set<Int> = []

    /// The entries that include subdomains only by a doubtful value, such as the number 1.
    var doubtful: Set<HostName> = []
    /// Whether those entries are read as covering their own host alone.
    var ignoresDoubtful = false

    subscript(host: HostName) -> Entry? { entries[host] }

    /// Adds an entry, and returns the one that it replaces.
    mutating func insert(_ entry: Entry) -> Entry? {
        if entry.includesSubdomains { parentLengths.insert(entry.domain.description.utf8.count) }
        return entries.updateValue(entry, forKey: entry.domain)
    }

    /// The host's own entry, or else the nearest parent's that includes subdomains.
    func entry(covering host: HostName) -> Entry? {
        entries[host] ?? entry(above: host)
    }

    func reachesSubdomains(from domain: HostName) -> Bool { !ignoresDoubtful || !doubtful.contains(domain) }

    /// The entry that would cover the host if it had none of its own.
    func entry(above host: HostName) -> Entry? {
        if parentLengths.isEmpty { return nil }
        var length: Int = host.description.utf8.count
        for byte in host.description.utf8 {
            length -= 1
            guard byte == .ascii("."), parentLengths.contains(length), let parent = host.parent(length: length),
                let entry = entries[parent], entry.includesSubdomains, reachesSubdomains(from: parent)
            else { continue }
            return entry
        }
        return nil
    }
}
