import Foundation
import PinlatchTesting
import PinlatchTrust
import Testing

/// A Boolean written as a number or a string counts where it tightens, and never where it loosens.
struct LooseBooleanTests {
    static let yeses: [PlistText] = [1, "YES", "true", "1", PlistText(xml: "<real>1</real>")]
    static let noes: [PlistText] = [0, "NO", "false", "0"]

    @Test(arguments: yeses)
    func aYesRequiresTransparency(yes: PlistText) throws {
        let policy = try load(
            .logging(
                exceptions: ["a.test": ["NSRequiresCertificateTransparency": yes]],
                domains: ["b.test": ["RequiresCertificateTransparency": yes]]))
        #expect(try policy.rules("a.test").transparency != nil && policy.rules("b.test").transparency != nil)
    }

    @Test(arguments: yeses + [true])
    func onlyARealTrueLoosens(yes: PlistText) throws {
        let isReal = yes.xml == "<true/>"
        let open: [PlistText] = [
            .ats(["NSAllowsArbitraryLoads": yes]), .ats(["NSAllowsLocalNetworking": yes]),
            .exceptions(["nas.local": ["NSExceptionAllowsInsecureHTTPLoads": yes]]),
            .pinlatch(["InsecureAllowsCleartext": yes]),
        ]
        for plist in open { #expect(try load(plist).rules("nas.local").allowsCleartext == isReal) }

        let reporting = try load(.domain(["Pins": .hashes, "ReportOnly": yes]))
        #expect(try reporting.rules("example.com").pinSets.map(\.isReportOnly) == [isReal])
        if !isReal { reporting.warnings.expect("can't loosen a policy; write <true/>") }

        let excluding = try load(
            .trustKit([
                "a.test": ["TSKPublicKeyHashes": .hashes, "TSKIncludeSubdomains": true],
                "b.a.test": ["TSKExcludeSubdomainFromParentPolicy": yes],
            ]))
        #expect(try excluding.pins("b.a.test").isEmpty == isReal)

        let dropping = try load(
            .domains([
                "a.test": ["Pins": .hashes, "IncludesSubdomains": true],
                "b.a.test": ["InsecureDropsParentRules": yes],
            ]))
        #expect(try dropping.pins("b.a.test") == (isReal ? [] : [[1, 2]]))

        let device = try TestAuthority().issueClient()
        let identity: PlistText = [
            "Certificate": PlistText(device.certificate.der), "PrivateKey": PlistText(device.key.der),
            "IncludesSubdomains": yes,
        ]
        let showing = try load(.pinlatch(["ClientIdentities": ["a.test": identity]]))
        #expect(try (showing.rules("b.a.test").clientIdentity != nil) == isReal)
        let exempting = try load([
            "Pinlatch": ["ClientIdentities": ["a.test": identity]],
            "NSAppTransportSecurity": ["NSAllowsArbitraryLoads": true],
        ])
        #expect(try !exempting.rules("b.a.test").allowsCleartext && exempting.rules("b.test").allowsCleartext)
    }

    @Test(arguments: noes + [false])
    func onlyARealFalseLoosens(no: PlistText) throws {
        let isReal = no.xml == "<false/>"
        let exchange = try load(.exception(["NSExceptionRequiresForwardSecrecy": no]))
        #expect(try exchange.rules("example.com").requiresForwardSecrecy != isReal)
        let kit = try load(.trustKit(["a.test": ["TSKPublicKeyHashes": .hashes, "TSKEnforcePinning": no]]))
        #expect(try kit.rules("a.test").pinSets.map(\.isReportOnly) == [isReal])
    }

    @Test(arguments: yeses)
    func subdomainsGetOnlyTheStrictHalfOfAnException(yes: PlistText) throws {
        let mixed: PlistText = [
            "NSIncludesSubdomains": yes, "NSExceptionAllowsInsecureHTTPLoads": true,
            "NSExceptionMinimumTLSVersion": "TLSv1.3",
        ]
        let alone = try load(.exceptions(["a.test": mixed]))
        #expect(try alone.rules("a.test").allowsCleartext && !alone.rules("b.a.test").allowsCleartext)
        #expect(try alone.rules("b.a.test").minimumTLS == .tls13)
        alone.warnings.expect("nothing that it allows")

        let open = try load(
            .ats(["NSAllowsArbitraryLoads": true, "NSExceptionDomains": ["a.test": ["NSIncludesSubdomains": yes]]]))
        #expect(try open.rules("b.a.test").isStrict && open.rules("b.test").isExempt)

        let shadowing = try load(
            .exceptions([
                "a.test": ["NSIncludesSubdomains": true, "NSExceptionMinimumTLSVersion": "TLSv1.3"],
                "b.a.test": ["NSIncludesSubdomains": yes],
            ]))
        #expect(try shadowing.rules("b.a.test").minimumTLS == .tls12)
        #expect(try shadowing.rules("c.b.a.test").minimumTLS == .tls13)
    }

    @Test(arguments: yeses)
    func subdomainsGetThePinsAndLoseNothing(yes: PlistText) throws {
        let policy = try load([
            "NSAppTransportSecurity": [
                "NSPinnedDomains": [
                    "apple.test": ["NSPinnedLeafIdentities": .identities(1, 2), "NSIncludesSubdomains": yes],
                    "own.apple.test": ["NSPinnedLeafIdentities": .identities(3, 4)],
                ]
            ],
            "TSKConfiguration": [
                "TSKPinnedDomains": ["kit.test": ["TSKPublicKeyHashes": .hashes, "TSKIncludeSubdomains": yes]]
            ],
            "Pinlatch": [
                "UnlistedDomains": "refuse",
                "Domains": [
                    "a.test": ["Pins": .hashes, "IncludesSubdomains": true],
                    "b.a.test": ["Pins": [.hash(3), .hash(4)], "IncludesSubdomains": yes, "Stapling": "require"],
                ],
            ],
        ])
        for host in ["x.apple.test", "x.kit.test"] {
            #expect(try policy.pins(host) == [[1, 2]] && policy.rules(host).unlistedRefusal != nil)
        }
        #expect(try policy.pins("own.apple.test") == [[3, 4]])
        #expect(try policy.pins("c.b.a.test") == [[1, 2], [3, 4]] && policy.rules("c.b.a.test").stapling == .require)
    }

    @Test func anchorsBindSubdomainsWithoutBeingTrustedForThem() throws {
        let ca = try TestAuthority().certificate
        let policy = try load(.domain(["Anchors": [PlistText(ca.der)], "IncludesSubdomains": "YES"]))
        #expect(try policy.rules("example.com").anchors?.anchors == [Anchor(ca)])
        let below = try policy.rules("a.example.com")
        #expect(below.anchors == nil && below.pinSets.map(\.pins) == [[Pin(key: ca.keyHash)]])
    }
}
