import Foundation
import PinlatchTrust
import Testing

/// A child entry of `Domains` weakens its parent's rule only with `InsecureDropsParentRules`.
struct ParentRuleTests {
    struct Level: Sendable {
        var isReportOnly = false
        /// The day on which its pins end and unpin.
        var end: Double?
        var drops = false

        static let firm = Level()
        static let reporting = Level(isReportOnly: true)
    }

    private static let names = ["c.b.a.test", "b.a.test", "a.test"]

    /// The levels run from the child up. Each expected pair is a level, and the day from which its pins apply.
    static let lineages: [([Level], [[Double?]])] = [
        ([.firm, .firm], [[0, nil]]),
        ([.reporting, .firm], [[0, nil], [1, nil]]),
        ([Level(end: 100), .firm], [[0, nil], [1, 100]]),
        ([Level(isReportOnly: true, end: 100), .firm], [[0, nil], [1, nil]]),
        ([Level(isReportOnly: true, drops: true), .firm], [[0, nil]]),
        ([Level(end: 100, drops: true), .firm], [[0, nil]]),
        ([.reporting, .reporting], [[0, nil]]),
        ([Level(end: 100), .reporting], [[0, nil], [1, 100]]),
        ([Level(end: 100), Level(end: 100)], [[0, nil]]),
        ([.reporting, .firm, .firm], [[0, nil], [1, nil]]),
        ([.reporting, .reporting, .firm], [[0, nil], [2, nil]]),
        ([.reporting, Level(isReportOnly: true, drops: true), .firm], [[0, nil]]),
        ([.reporting, Level(drops: true), .firm], [[0, nil], [1, nil]]),
        ([Level(end: 100), Level(end: 200), .firm], [[0, nil], [1, 100], [2, 200]]),
        ([Level(end: 200), Level(end: 100), .firm], [[0, nil], [2, 200]]),
        ([Level(end: 100), .reporting, .firm], [[0, nil], [1, 100], [2, 100]]),
    ]

    @Test(arguments: lineages)
    func aParentsPinsHoldWhereTheChildsDoNot(levels: [Level], expected: [[Double?]]) throws {
        var domains: DomainEntries<DomainPolicy> = [:]
        for (index, level) in levels.enumerated() {
            let window = ValidityWindow(notAfter: level.end.map { newYear + $0 * 86_400 })
            let entry = DomainPolicy(
                pins: [Pin(key: .of(UInt8(index)), window: window), Pin(key: .of(9), window: window)],
                includesSubdomains: true, whenPinsExpire: level.end == nil ? .refuse : .unpin,
                isReportOnly: level.isReportOnly, insecureDropsParentRules: level.drops)
            domains.add(entry, for: Self.names[index])
        }
        let policy = try TransportPolicy(domains: domains, at: newYear)
        for host in ["c.b.a.test", "x.c.b.a.test"] {
            let found: [[Double?]] = try policy.rules(host).pinSets.map { set in
                [
                    Self.names.firstIndex(of: set.domain.description).map(Double.init),
                    set.appliesFrom.map { $0.timeIntervalSince(newYear) / 86_400 },
                ]
            }
            #expect(found == expected)
        }
        let warnings = policy.warnings.filter { $0.keyPath.hasSuffix("c.b.a.test") }
        #expect(warnings.count == expected.count - 1)
        #expect(warnings.allSatisfy { $0.message.contains("set InsecureDropsParentRules") })
    }

    private func family(_ parent: [(String, PlistText)], _ child: [(String, PlistText)], drops: Bool) throws
        -> TransportPolicy
    {
        let wide: [(String, PlistText)] = [("IncludesSubdomains", true)]
        return try load(
            .logging(domains: [
                "a.test": PlistText(entries: parent + wide + [("ReportURLs", ["https://r.test/"])]),
                "b.a.test": PlistText(entries: child + wide + [("InsecureDropsParentRules", drops ? true : false)]),
                "c.b.a.test": PlistText(entries: child),
            ]))
    }

    @Test(arguments: [false, true], ["b.a.test", "c.b.a.test"])
    func transparencyHoldsBesideAReportOnlyChild(drops: Bool, host: String) throws {
        let logged: [(String, PlistText)] = [("RequiresCertificateTransparency", true)]
        let policy = try family(logged, logged + [("ReportOnly", true)], drops: drops)
        let rules = try policy.rules(host)
        #expect(rules.transparency?.isReportOnly == drops && policy.warnings.isEmpty == drops)
        #expect(rules.transparency?.source.keyPath == "Pinlatch > Domains > \(drops ? host : "a.test")")
        #expect(rules.reporting?.urls.map(\.absoluteString) == (drops ? nil : ["https://r.test/"]))
        #expect(policy.droppedRules(for: rules.host).map(\.kind) == (drops ? [.transparency] : []))
    }

    @Test(arguments: [false, true], ["b.a.test", "c.b.a.test"])
    func theHigherStaplingHolds(drops: Bool, host: String) throws {
        let policy = try family([("Stapling", "require")], [("Stapling", "check")], drops: drops)
        let rules = try policy.rules(host)
        #expect(rules.stapling == (drops ? .check : .require) && policy.warnings.isEmpty == drops)
        #expect(policy.droppedRules(for: rules.host).map(\.kind) == (drops ? [.stapling] : []))
    }

    @Test func aTrustKitChildDecidesAlone() throws {
        let policy = try load(
            .trustKit([
                "a.test": ["TSKPublicKeyHashes": .hashes, "TSKIncludeSubdomains": true],
                "b.a.test": ["TSKPublicKeyHashes": [.hash(3), .hash(4)], "TSKEnforcePinning": false],
            ]))
        #expect(try policy.pins("b.a.test") == [[3, 4]] && policy.warnings.isEmpty)
    }
}
