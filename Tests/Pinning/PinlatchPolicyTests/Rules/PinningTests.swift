import Foundation
import PinlatchPolicy
import Testing

struct PinningTests {
    /// A pinned domain and its subdomains, in each of the three formats.
    static func formats(_ name: String) -> [PlistText] {
        [
            .domains([name: ["Pins": .hashes, "IncludesSubdomains": true]]),
            .trustKit([name: ["TSKPublicKeyHashes": .hashes, "TSKIncludeSubdomains": true]]),
            .pinnedDomains([name: ["NSPinnedCAIdentities": .identities(1, 2), "NSIncludesSubdomains": true]]),
        ]
    }

    @Test(arguments: [
        ["example.com", "EXAMPLE.com", "example.com."], ["bücher.test", "BÜCHER.test.", "xn--bcher-kva.test"],
        ["192.0.2.1", "192.0.2.1.", "[::ffff:c000:201]"], ["2001:db8::1", "[2001:DB8:0:0:0:0:0:0001]"],
    ])
    func anySpellingInThePolicyPinsEverySpellingOfTheHost(spellings: [String]) throws {
        for plist in spellings.flatMap({ Self.formats("\n  \($0) ") }) {
            let policy: TransportPolicy = try load(plist)
            #expect(policy.warnings.isEmpty)
            for host in spellings { #expect(try policy.pins(host) == [[1, 2]]) }
        }
    }

    @Test(arguments: formats("domain.com"))
    func aRuleMatchesWholeLabelsAtTheEnd(plist: PlistText) throws {
        let policy: TransportPolicy = try load(plist)
        #expect(try policy.rules("my.domain.com").isPinned)
        for host in ["my-domain.com", "domain.com.other.test", "com"] { #expect(try !policy.rules(host).isPinned) }
    }

    @Test func applesPinsReachOneLevelAndArePooled() throws {
        let policy: TransportPolicy = try load(
            .pinnedDomains([
                "example.com": ["NSIncludesSubdomains": true, "NSPinnedCAIdentities": .identities(1, 2)],
                "a.example.com": [
                    "NSPinnedCAIdentities": .identities(3, 4), "NSPinnedLeafIdentities": .identities(5, 6),
                ],
            ]))
        #expect(try policy.pins("b.example.com") == [[1, 2]])
        #expect(try policy.pins("a.example.com") == [[5, 6], [3, 4, 1, 2]])
        #expect(try policy.rules("a.example.com").pinSets.map { Set($0.pins.map(\.position)) } == [[.leaf], [.ca]])
        #expect(try policy.pins("x.b.example.com").isEmpty && policy.pins("x.a.example.com").isEmpty)
    }

    @Test func eachFormatAddsASetThatMustHold() throws {
        let policy: TransportPolicy = try load([
            "NSAppTransportSecurity": ["NSPinnedDomains": ["a.test": .leafPinned]],
            "TSKConfiguration": ["TSKPinnedDomains": ["a.test": ["TSKPublicKeyHashes": [.hash(3), .hash(4)]]]],
            "Pinlatch": ["Domains": ["a.test": ["Pins": [.hash(5), .hash(6)]]]],
        ])
        #expect(try policy.pins("a.test") == [[1, 2], [3, 4], [5, 6]])
        #expect(try policy.rules("a.test").pinSets.map(\.whenPinsExpire) == [.refuse, .unpin, .refuse])
        #expect(try policy.rules("a.test").pinSets.allSatisfy { !$0.isReportOnly })
        #expect(try policy.pins("b.a.test").isEmpty)
    }

    @Test func theNearestOfOurEntriesDecidesAlone() throws {
        let policy: TransportPolicy = try load(
            .domains([
                "a.test": ["Pins": .hashes, "IncludesSubdomains": true],
                "b.a.test": [
                    "Pins": [.hash(3), .hash(4)], "ReportOnly": true, "WhenPinsExpire": "unpin",
                    "InsecureDropsParentRules": true,
                ],
                "open.a.test": ["InsecureDropsParentRules": true],
            ]))
        #expect(try policy.pins("z.y.x.a.test") == [[1, 2]])
        #expect(try policy.pins("b.a.test") == [[3, 4]])
        #expect(try policy.pins("open.a.test").isEmpty)
        let inherited: PinSet = try #require(policy.rules("c.b.a.test").pinSets.first)
        #expect(inherited.domain.description == "a.test" && inherited.includesSubdomains && !inherited.isReportOnly)
        let own: PinSet = try #require(policy.rules("b.a.test").pinSets.first)
        #expect(own.isReportOnly && own.whenPinsExpire == .unpin)
    }

    @Test func aPinHasAPositionAndAHalfOpenWindow() throws {
        let plist: PlistText = .pin([
            "SPKI-SHA256-BASE64": .hash(1), "Position": "ca", "NotBefore": "2027-01-01",
            "NotAfter": .date("2027-03-01T00:00:00Z"),
        ])
        let pin: Pin = try #require(load(plist).rules("example.com").pinSets.first?.pins.first)
        let end: Date = newYear + 59 * 86_400
        #expect(pin == Pin(key: .of(1), position: .ca, window: ValidityWindow(notBefore: newYear, notAfter: end)))
        #expect([newYear - 1, newYear, end - 1, end].map(pin.window.contains) == [false, true, true, false])
    }

    @Test func trustKitsKeysKeepTheirMeaning() throws {
        let policy: TransportPolicy = try load([
            "TSKConfiguration": [
                "TSKSwizzleNetworkDelegates": true,
                "TSKPinnedDomains": [
                    "a.test": [
                        "TSKPublicKeyHashes": .hashes, "TSKEnforcePinning": false, "TSKExpirationDate": "2028-01-01",
                        "TSKPublicKeyAlgorithms": ["TSKAlgorithmRsa2048"], "TSKDisableDefaultReportUri": true,
                        "TSKReportUris": [],
                    ]
                ],
            ]
        ])
        let set: PinSet = try #require(policy.rules("a.test").pinSets.first)
        #expect(set.isReportOnly && policy.warnings.isEmpty)
        #expect(set.pins.map(\.window.notAfter) == [newYear + 365 * 86_400, newYear + 365 * 86_400])
    }

    @Test(arguments: ["TSKExcludeSubdomainFromParentPolicy", "kSKExcludeSubdomainFromParentPolicy"])
    func onlyATrueExclusionLiftsTheParentsPins(key: String) throws {
        let policy: TransportPolicy = try load(
            .trustKit([
                "a.test": ["TSKPublicKeyHashes": .hashes, "TSKIncludeSubdomains": true],
                "on.a.test": [key: true], "off.a.test": [key: false], "no.a.test": [key: "NO"],
            ]))
        #expect(try policy.pins("on.a.test").isEmpty)
        for host in ["off.a.test", "no.a.test", "x.on.a.test"] { #expect(try policy.pins(host) == [[1, 2]]) }
    }

    @Test func unlistedDomainsRefusesHostsWithNoPinOrEntry() throws {
        let policy: TransportPolicy = try load([
            "NSPinnedDomains": ["apple.test": .leafPinned], "NSExceptionDomains": ["excepted.test": .http],
            "Pinlatch": [
                "FormatVersion": 1, "UnlistedDomains": "refuse",
                "Domains": ["listed.test": [:], "wide.test": ["IncludesSubdomains": true]],
            ],
        ])
        for host in ["apple.test", "listed.test", "a.b.wide.test"] {
            #expect(try policy.rules(host).unlistedRefusal == nil)
        }
        for host in ["other.test", "a.listed.test", "excepted.test"] {
            #expect(try policy.rules(host).unlistedRefusal?.keyPath == "Pinlatch > UnlistedDomains")
        }
    }
}
