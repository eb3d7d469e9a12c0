import Foundation
import PinlatchPolicy
import Testing

struct PolicyInCodeTests {
    let pins: [Pin] = [Pin(key: .of(1)), Pin(key: .of(2))]

    @Test func codeAndAPropertyListGiveTheSameRules() throws {
        let code = try TransportPolicy(
            domains: DomainEntries(["A.test": DomainPolicy(pins: pins, includesSubdomains: true)]),
            appTransportSecurity: AppTransportSecurity(
                exceptions: ["old.test": DomainException(allowsInsecureHTTPLoads: true, minimumTLS: .tls13)],
                allowsLocalNetworking: true, allowsArbitraryLoads: true,
                pinnedDomains: ["leaf.test": PinnedDomain(leafIdentities: [.of(1), .of(2)])]),
            unlistedDomains: .refuse)
        let file: TransportPolicy = try load([
            "NSAppTransportSecurity": [
                "NSExceptionDomains": [
                    "old.test": ["NSExceptionAllowsInsecureHTTPLoads": true, "NSExceptionMinimumTLSVersion": "TLSv1.3"]
                ],
                "NSAllowsLocalNetworking": true, "NSAllowsArbitraryLoads": true,
                "NSPinnedDomains": ["leaf.test": .leafPinned],
            ],
            "Pinlatch": [
                "UnlistedDomains": "refuse", "Domains": ["A.test": ["Pins": .hashes, "IncludesSubdomains": true]],
            ],
        ])
        for host in ["x.a.test", "old.test", "leaf.test", "localhost", "other.test"] {
            let (left, right): (HostRules, HostRules) = (try code.rules(host), try file.rules(host))
            #expect(left.allowsCleartext == right.allowsCleartext && left.minimumTLS == right.minimumTLS)
            #expect(left.pinSets.map(\.pins) == right.pinSets.map(\.pins))
            #expect(left.pinSets.map(\.source.keyPath) == right.pinSets.map(\.source.keyPath))
            #expect(left.unlistedRefusal?.keyPath == right.unlistedRefusal?.keyPath)
        }
        #expect(code.warnings.map(\.message) == file.warnings.map(\.message))
        #expect(try code.pins("x.a.test") == [[1, 2]])
    }

    @Test func everyMistakeIsReportedAndNoneTraps() throws {
        let inverted = ValidityWindow(notBefore: newYear, notAfter: newYear)
        let undefined = ValidityWindow(notAfter: Date(timeIntervalSince1970: .nan))
        let error: PolicyError? = #expect(throws: PolicyError.self) {
            try TransportPolicy(
                domains: [
                    "https://a.test": DomainPolicy(pins: pins), "b.test": DomainPolicy(pins: [], anchors: []),
                    "c.test": DomainPolicy(pins: pins), "c.test": DomainPolicy(),
                    "d.test": DomainPolicy(pins: pins, includesSubdomains: true), "x.d.test": DomainPolicy(),
                    "e.test": DomainPolicy(pins: [
                        Pin(key: .of(1), window: inverted), Pin(key: .of(2), window: undefined),
                    ]),
                ],
                appTransportSecurity: AppTransportSecurity(
                    exceptions: ["f.test": DomainException(), "F.test": DomainException()],
                    pinnedDomains: ["g.test": PinnedDomain()]))
        }
        for words in [
            "without a scheme", "b.test > Pins: is empty", "b.test > Anchors: is empty", "c.test: names the same host",
            "x.d.test: drops the Pins", "Pins[0]: never counts", "Pins[1]: has an impossible date",
            "F.test: names the same host", "g.test: pins nothing",
        ] {
            try #require(error).findings.filter { $0.severity == .error }.expect(words)
        }
    }
}
