import Foundation
import PinlatchPolicy
import Testing

/// Compares the look-up tables with a search of every entry, on random policies over a few labels and addresses.
struct LookUpPropertyTests {
    private struct Entry {
        let name: String
        let includesSubdomains: Bool
        /// Picks the entry's settings, and names its pin.
        let tag: UInt8

        var allowsHTTP: Bool { tag & 1 == 1 }
        var tls: TLSProtocolVersion { tag & 2 == 2 ? .tls13 : .tls11 }

        func isAbove(_ host: String) -> Bool { includesSubdomains && bits(host) == nil && host.hasSuffix("." + name) }

        /// The length of the CIDR prefix, if this is a range that holds the host.
        func prefix(holding host: String) -> Int? {
            let parts: [String] = name.components(separatedBy: "/")
            guard parts.count == 2, let length = Int(parts[1]), let network = bits(parts[0]), let address = bits(host)
            else { return nil }
            return network.prefix(length) == address.prefix(length) ? length : nil
        }
    }

    private static let addresses: [String] = ["10.0.0.1", "10.0.0.129", "10.1.0.1", "11.0.0.1", "192.0.2.1"]
    private static let ranges: [String] = ["0.0.0.0/0", "10.0.0.0/7", "10.0.0.0/15", "10.0.0.128/25", "10.0.0.1/32"]

    @Test(arguments: 1...4 as ClosedRange<UInt64>)
    func rulesAgreeWithASearchOfEveryEntry(seed: UInt64) throws {
        var dice = Dice(seed: seed)
        var inherited: Int = 0
        for round in 0..<100 {
            let exceptions: [Entry] = Self.entries(&dice, others: Self.addresses + Self.ranges)
            let (own, apple): ([Entry], [Entry]) = (Self.entries(&dice), Self.entries(&dice))
            let (allowsLocal, allowsAll): (Bool?, Bool) = (dice.pick([nil, true, false]), dice.flip())
            var settings = AppTransportSecurity(
                allowsLocalNetworking: allowsLocal, allowsArbitraryLoads: allowsAll)
            var domains: DomainEntries<DomainPolicy> = [:]
            for entry in exceptions {
                let rule = DomainException(
                    allowsInsecureHTTPLoads: entry.allowsHTTP, minimumTLS: entry.tls,
                    includesSubdomains: entry.includesSubdomains)
                settings.exceptions.add(rule, for: entry.name)
            }
            for entry in apple {
                let rule = PinnedDomain(
                    leafIdentities: [.of(entry.tag)], includesSubdomains: entry.includesSubdomains)
                settings.pinnedDomains.add(rule, for: entry.name)
            }
            for entry in own {
                let rule = DomainPolicy(
                    pins: [Pin(key: .of(entry.tag))], includesSubdomains: entry.includesSubdomains)
                domains.add(rule, for: dice.flip() ? entry.name : entry.name.uppercased() + ".")
            }
            let policy = try TransportPolicy(
                domains: domains, appTransportSecurity: settings, unlistedDomains: .refuse)

            for host in Self.addresses + (0..<30).map({ _ in Self.name(&dice, labels: 4) }) {
                let nearest: Entry? = Self.nearest(own, to: host)
                let depth: Int = host.split(separator: ".").count
                let pooled: [Entry] =
                    apple.filter { $0.name == host }
                    + apple.filter { $0.isAbove(host) && $0.name.split(separator: ".").count == depth - 1 }
                let sets: [[Entry]] = [pooled, nearest.map { [$0] } ?? []].filter { !$0.isEmpty }

                let named: Entry? = Self.nearest(exceptions, to: host)
                let range: Entry? = exceptions.filter { $0.prefix(holding: host) != nil }
                    .max { $0.prefix(holding: host) ?? 0 < $1.prefix(holding: host) ?? 0 }
                let isLocal: Bool = depth == 1 || host.hasSuffix(".local") || host.hasPrefix("10.")
                let isExempt: Bool = allowsLocal.map { $0 && isLocal } ?? allowsAll
                let isWithheld = !sets.isEmpty && named?.name != host
                let allowsHTTP = ((named ?? range)?.allowsHTTP ?? isExempt) && !isWithheld
                let stated: TLSProtocolVersion = (named ?? range)?.tls ?? (isExempt ? .tls10 : .tls12)
                let tls = isWithheld ? max(stated, .tls12) : stated

                let spelling: String = dice.flip() ? host : host.uppercased() + "."
                let rules: HostRules = try policy.rules(spelling)
                let place: Comment = "\(host) in round \(round)"
                let tags: [[UInt8]] = sets.map { $0.map(\.tag) }
                try #require(try policy.pins(spelling) == tags, place)
                try #require((rules.unlistedRefusal != nil) == sets.isEmpty, place)
                try #require(rules.allowsCleartext == allowsHTTP, place)
                try #require(rules.minimumTLS == tls, place)
                if let nearest, nearest.name != host { inherited += 1 }
            }
        }
        #expect(inherited > 200)
    }

    private static func nearest(_ entries: [Entry], to host: String) -> Entry? {
        entries.filter { $0.name == host || $0.isAbove(host) }.max { $0.name.count < $1.name.count }
    }

    /// One label ends another, which catches a match that ignores the dots.
    private static func name(_ dice: inout Dice, labels: Int) -> String {
        dice.join(1...labels, of: ["a", "b", "ab", "local"], with: ".")
    }

    private static func entries(_ dice: inout Dice, others: [String] = addresses) -> [Entry] {
        var entries: [Entry] = []
        for tag in 0..<dice.number(below: 14) {
            let isName: Bool = dice.number(below: 4) > 0
            let key: String = isName ? name(&dice, labels: 3) : dice.pick(others)
            if entries.contains(where: { $0.name == key }) { continue }
            entries.append(Entry(name: key, includesSubdomains: isName && dice.flip(), tag: UInt8(tag)))
        }
        return entries
    }
}

/// An IPv4 address as 32 digits.
private func bits(_ text: String) -> String? {
    let octets: [Int] = text.split(separator: ".").compactMap { Int($0) }
    return octets.count == 4 ? octets.map { String(String($0 + 256, radix: 2).dropFirst()) }.joined() : nil
}
