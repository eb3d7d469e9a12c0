import Foundation
import PinlatchTrust
import Testing

/// A mistake that could loosen a policy stops it from loading. Any other is a warning.
struct MistakeTests {
    static let badNames: [(name: String, advice: String)] = [
        ("https://example.com", "scheme"), ("example.com:443", "port"), ("example.com/v1", "path"),
        ("*.example.com", "wildcards"), ("$(API_HOST)", "build variable"), ("10.0.0.0/33", "prefix length"),
    ]

    @Test(arguments: badNames)
    func aBadNameFailsWhereItTightensAndWarnsElsewhere(name: String, advice: String) throws {
        for plist in PinningTests.formats(name) + [.exceptions([name: .tls13])] {
            let found: [PolicyFinding] = errors(loading: plist.data)
            #expect(found.count == 1)
            found.expect(advice)
        }
        try load(.exceptions([name: .http])).warnings.expect(advice)
    }

    static let badValues: [Mistake] = [
        Mistake("Pins[0]: \"AQID\" is 3 bytes", .pin("AQID")),
        Mistake("not 32", .trustKit(["a.test": ["TSKPublicKeyHashes": ["AQID"]]])),
        Mistake("not 32", .pinnedDomains(["a.test": ["NSPinnedCAIdentities": [["SPKI-SHA256-BASE64": "AQID"]]]])),
        Mistake("Pins: is empty", .domain(["Pins": []])),
        Mistake("Anchors: is empty", .domain(["Anchors": []])),
        Mistake("is empty", .trustKit(["a.test": ["TSKPublicKeyHashes": []]])),
        Mistake("is empty", .pinnedDomains(["a.test": ["NSPinnedLeafIdentities": []]])),
        Mistake("pins nothing", .pinnedDomains(["a.test": ["NSIncludesSubdomains": true]])),
        Mistake("pins nothing", .trustKit(["a.test": ["TSKEnforcePinning": true]])),
        Mistake("NotAfter: found an impossible date", .pin(["NotAfter": .date("2027-13-01T00:00:00Z")])),
        Mistake("a real date", .pin(["SPKI-SHA256-BASE64": .hash(1), "NotAfter": "2027-02-29"])),
        Mistake("a real date", .trustKit(["a.test": ["TSKPublicKeyHashes": .hashes, "TSKExpirationDate": "1/2/27"]])),
        Mistake(
            "never counts", .pin(["SPKI-SHA256-BASE64": .hash(1), "NotBefore": "2028-01-01", "NotAfter": "2027-06-01"])),
        Mistake("exactly one of", .pin(["Position": "leaf"])),
        Mistake("names no certificate", .domain(["Anchors": [["NotAfter": "2030-01-01"]]])),
        Mistake("format 2 is newer", .pinlatch(["FormatVersion": 2])),
        Mistake("did you mean refuse?", .pinlatch(["UnlistedDomains": "Refuse"])),
        Mistake("build variable", .domain(["Pins": .hashes, "ReportOnly": "$(REPORT)"])),
        Mistake("build variable", .domain(["Anchors": ["$(SRCROOT)/ca.pem"]])),
        Mistake("build variable", .trustKit(["a.test": ["TSKPublicKeyHashes": ["$(PIN)"]]])),
        Mistake(
            "both pinned and excluded",
            .trustKit(["a.test": ["TSKPublicKeyHashes": .hashes, "TSKExcludeSubdomainFromParentPolicy": true]])),
        Mistake(
            "set InsecureDropsParentRules",
            .domains([
                "b.a.test": ["InsecureDropsParentRules": false],
                "a.test": ["Pins": .hashes, "IncludesSubdomains": true],
            ])),
        Mistake("NIAP", .ats(["NSRequiresNIAPTLSPackageVersion": "recommended"])),
        Mistake("NIAP", .exception(["NSExceptionRequiresNIAPTLSPackageVersion": "FCP_v2.1"])),
    ]

    static let badKeysAndTypes: [Mistake] = [
        Mistake("did you mean Domains?", .pinlatch(["Domain": [:]])),
        Mistake("did you mean IncludesSubdomains?", .domain(["Pins": .hashes, "NSIncludesSubdomains": true])),
        Mistake("did you mean NotAfter?", .pin(["SPKI-SHA256-BASE64": .hash(1), "notafter": "2030-01-01"])),
        Mistake("belongs in a domain's entry under Pinlatch > Domains", .pinlatch(["Pins": .hashes])),
        Mistake("the keys here are", .domain(["Comment": "ours"])),
        Mistake("write an <array>", .domain(["Pins": .hash(1)])),
        Mistake("write <true/> or <false/>", .domain(["IncludesSubdomains": "maybe"])),
        Mistake("write a <dict>", .pinlatch([])),
        Mistake("write a <dict>", .domains(["a.test": .hashes])),
        Mistake("write a <dict>", .pinnedDomains([])),
        Mistake("did you mean NSPinnedCAIdentities?", .pinnedDomains(["a.test": ["NSPinnedCAIdentites": []]])),
        Mistake("SPKI-SHA256-BASE64", .pinnedDomains(["a.test": ["NSPinnedCAIdentities": .hashes]])),
        Mistake(
            "write <true/>",
            .pinnedDomains(["a.test": ["NSPinnedCAIdentities": .identities(1, 2), "NSIncludesSubdomains": "Y"]])),
        Mistake(
            "did you mean TSKIncludeSubdomains?",
            .trustKit(["a.test": ["TSKPublicKeyHashes": .hashes, "TSKIncludesSubdomains": true]])),
        Mistake("did you mean TSKPinnedDomains?", ["TSKConfiguration": ["kTSKPinnedDomains": [:]]]),
        Mistake("found none of", ["Name": "App"]),
        Mistake("found none of", [:]),
        Mistake("found none of", ["NSAllowArbitraryLoads": true]),
        Mistake("at the top level", []),
    ]

    static func app(_ key: String, _ value: PlistText) -> PlistText { ["CFBundleIdentifier": "test.app", key: value] }

    static let strayTightening: [Mistake] = [
        Mistake("belongs directly under NSAppTransportSecurity", app("NSPinnedDomains", ["a.test": .leafPinned])),
        Mistake("belongs directly under TSKConfiguration", app("TSKPinnedDomains", ["a.test": .trustKitPinned])),
        Mistake("belongs directly under Pinlatch", app("Domains", ["a.test": .pinned])),
        Mistake("did you mean Pinlatch?", app("PinLatch", [:])),
        Mistake("did you mean TSKConfiguration?", app("TSKConfigration", [:])),
        Mistake("did you mean NSAppTransportSecurity?", app("NSAppTransportSecurty", ["NSPinnedDomains": [:]])),
        Mistake("NSExtension > Pinlatch", app("NSExtension", ["Pinlatch": [:]])),
        Mistake("Scenes[0] > NSAppTransportSecurity", app("Scenes", [.exception(.tls13)])),
        Mistake("belongs at the top level", .ats(["Pinlatch": [:]])),
        Mistake("did you mean NSPinnedDomains?", .ats(["NSPinedDomains": ["a.test": .leafPinned]])),
        Mistake("belongs directly under", .exceptions(["NSPinnedDomains": ["a.test": .leafPinned]])),
        Mistake("NSPinnedDomains", .exception(.leafPinned)),
        Mistake("Pinlatch > Domains", .exception(.pinned)),
        Mistake("belongs in a domain's entry", .ats(["NSRequiresCertificateTransparency": true])),
        Mistake("belongs in a domain's entry", .ats(.tls13)),
        Mistake(
            "did you mean NSRequiresCertificateTransparency?", .exception(["NSRequireCertificateTransparancy": true])),
        Mistake("write <true/>", .exception(["NSRequiresCertificateTransparency": "maybe"])),
        Mistake("did you mean NSExceptionMinimumTLSVersion?", .exception(["NSExceptionMinimumTSLVersion": "TLSv1.3"])),
        Mistake(
            "did you mean NSIncludesSubdomains?",
            .exception(["NSIncludeSubdomains": true, "NSExceptionMinimumTLSVersion": "TLSv1.3"])),
        Mistake(
            "write <true/>", .exception(["NSIncludesSubdomains": "Y", "NSExceptionMinimumTLSVersion": "TLSv1.3"])),
        Mistake("belongs in a domain's entry", .exceptions(["a.test": .tls13, "NSIncludesSubdomains": true])),
        Mistake("write a <dict>", .exceptions([["a.test": .tls13]])),
        Mistake("write a <dict>", .ats([["NSPinnedDomains": [:]]])),
        Mistake("did you mean NSExceptionDomains?", .ats(["NSExceptionDomain": ["a.test": .tls13]])),
    ]

    static let repeats: [Mistake] = [
        Mistake("same host", .domains(["a.test": .pinned, "A.test.": .pinned])),
        Mistake("same host", .trustKit(["a.test": .trustKitPinned, "a.test": .trustKitPinned])),
        Mistake("same host", .pinnedDomains(["192.0.2.1": .leafPinned, "::ffff:192.0.2.1": .leafPinned])),
        Mistake("same host", .exceptions(["a.test": .tls13, "A.test": .http])),
        Mistake("same host", .exceptions(["10.0.0.0/8": .tls13, "10.1.0.0/8": .http])),
        Mistake("appears twice", .domain(["Pins": .hashes, "Pins": .hashes])),
        Mistake("appears again", ["Pinlatch": ["Domains": ["a.test": .pinned]], "Pinlatch": [:]]),
        Mistake("appears again", .ats(["NSPinnedDomains": ["a.test": .leafPinned], "NSPinnedDomains": [:]])),
        Mistake("appears again", .exceptions(["a.test": .tls13, "a.test": .http])),
        Mistake(
            "appears again",
            ["NSAppTransportSecurity": ["NSPinnedDomains": ["a.test": .leafPinned]], "NSAppTransportSecurity": [:]]),
        Mistake(
            "NSExceptionMinimumTLSVersion wins",
            .exception(["NSTemporaryExceptionMinimumTLSVersion": "TLSv1.3", "NSExceptionMinimumTLSVersion": "TLSv1.2"])),
    ]

    @Test(arguments: badValues + badKeysAndTypes + strayTightening + repeats)
    func aMistakeThatCouldLoosenFails(mistake: Mistake) {
        errors(loading: mistake.plist.data).expect(mistake.words)
    }

    static let harmless: [Mistake] = [
        Mistake("no backup pin", .domain(["Pins": [.hash(1)]])),
        Mistake("no backup pin", .trustKit(["a.test": ["TSKPublicKeyHashes": [.hash(1), .hash(1)]]])),
        Mistake("no backup pin", .pinnedDomains(["a.test": ["NSPinnedCAIdentities": .identities(1, 1)]])),
        Mistake("hash of empty input", .pin("47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=")),
        Mistake("within 30 days", .pin(["SPKI-SHA256-BASE64": .hash(1), "NotAfter": "2027-01-30"])),
        Mistake(
            "has ended", .trustKit(["a.test": ["TSKPublicKeyHashes": .hashes, "TSKExpirationDate": "2020-01-01"]])),
        Mistake("it has neither", .domain(["ReportOnly": true])),
        Mistake("did you mean NSAllowsArbitraryLoads?", .ats(["NSAllowArbitraryLoads": true])),
        Mistake("did you mean NSIncludesSubdomains?", .exception(["NSIncludeSubdomains": true])),
        Mistake("belongs in a domain's entry", .ats(.http)),
        Mistake("belongs in a domain's entry", .ats(["NSRequiresCertificateTransparency": false])),
        Mistake("belongs directly under", app("NSExceptionDomains", ["transparency.test": .http])),
        Mistake("write <true/>", .ats(["NSAllowsArbitraryLoads": "YES"])),
        Mistake("write a <dict>", .ats("YES")),
        Mistake("write a <dict>", .exceptions(["a.test": true])),
        Mistake("for every host", .ats(["NSAllowsArbitraryLoads": true])),
        Mistake("allows TLS 1.1", .exception(["NSExceptionMinimumTLSVersion": "TLSv1.1"])),
        Mistake("appears again", .exceptions(["a.test": .http, "a.test": .tls13])),
        Mistake("appears again", ["NSAppTransportSecurity": [:], "NSAppTransportSecurity": [:]]),
        Mistake("the keys here are", ["TSKConfiguration": ["TSKPinnedDomains": [:], "Comment": "ours"]]),
        Mistake("found none of", app("Name", "App")),
        Mistake("did you mean NSAllowsArbitraryLoads", app("NSAllowArbitraryLoads", true)),
    ]

    @Test(arguments: harmless)
    func aMistakeThatCannotLoosenWarns(mistake: Mistake) throws {
        try load(mistake.plist).warnings.expect(mistake.words)
    }

    @Test(
        arguments: [
            .pin(["SPKI-SHA256-BASE64": .hash(1), "NotAfter": "2027-02-01"]), .domains([:]),
            .ats(["NSRequiresNIAPTLSPackageVersion": "none", "NSAllowsArbitraryLoads": false]),
            .exception(["NSRequiresCertificateTransparency": false]),
            [
                "Pinlatch": [:], "PinMatch": true, "Pins": ["a"], "Domains": ["a.test"], "Serial": 4, "Name": "$(A)",
                "Name": .date("never"), "Map": ["Anchors": [1]],
            ],
        ] as [PlistText])
    func soundPoliciesAndTheAppsOwnKeysRaiseNothing(plist: PlistText) throws {
        #expect(try load(plist).warnings.isEmpty)
    }

    @Test(
        arguments: [
            "1.3", "TLS1.3", "tlsv1.3", "TLSv13", "TLSv1.3 ", "$(TLS)", 772, PlistText(xml: "<real>1.3</real>"),
        ] as [PlistText])
    func anUnreadableMinimumThatMayMeanTLS13Fails(value: PlistText) {
        errors(loading: PlistText.exception(["NSExceptionMinimumTLSVersion": value]).data).expect("or TLSv1.3")
    }

    @Test(arguments: ["1.0", "TLSv1", "SSLv3", "", true] as [PlistText])
    func anyOtherUnreadableMinimumLeavesTLS12(value: PlistText) throws {
        let policy: TransportPolicy = try load(.exception(["NSExceptionMinimumTLSVersion": value]))
        policy.warnings.expect("or TLSv1.3")
        #expect(try policy.rules("example.com").minimumTLS == .tls12)
    }

    @Test func allFindingsComeAtOnceWithTheirLines() throws {
        let plist: PlistText = [
            "NSAppTransportSecurity": ["NSAllowsArbitraryLoads": true],
            "Pinlatch": ["Domains": ["a.test": ["Pins": [.hash(1), "AQID"], "Report\u{1b}Only": true]]],
        ]
        let error: PolicyError = try #require(throws: PolicyError.self) { try load(plist) }
        #expect(error.findings.map(\.severity) == [.warning, .error, .error])
        #expect(error.findings.map(\.line) == [6, 13, 15])
        #expect(
            error.findings.last?.description
                == "line 15: error: Pinlatch > Domains > a.test > Report\\u{1b}Only: unknown key; did you mean ReportOnly?"
        )
        #expect(error.localizedDescription.split(separator: "\n").count == 3)
    }
}
