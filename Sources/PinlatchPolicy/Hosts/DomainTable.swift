/// Entries by host. A search costs one look-up for each label, however many entries there are.
struct DomainTable<Value: Sendable>: Sendable {
    struct Entry: Sendable {
        let domain: HostName
        let includesSubdomains: Bool
        let source: RuleSource
        let value: Value
    }

    private var entries: [HostName: Entry] = [:]

    subscript(host: HostName) -> Entry? { entries[host] }

    /// Adds an entry, and returns the one that it replaces.
    mutating func insert(_ entry: Entry) -> Entry? {
        entries.updateValue(entry, forKey: entry.domain)
    }

    /// The host's own entry, or else the nearest parent's that includes subdomains.
    func entry(covering host: HostName) -> Entry? {
        entries[host] ?? entry(above: host)
    }

    /// The entry that would cover the host if it had none of its own.
    func entry(above host: HostName) -> Entry? {
        if entries.isEmpty { return nil }
        var name: HostName = host
        while let parent = name.parent {
            if let entry = entries[parent], entry.includesSubdomains { return entry }
            name = parent
        }
        return nil
    }
}
