import Foundation
import PinlatchTesting
import PinlatchTrust
import Testing

struct BroadExemptionTests {
    private static let lax: PlistText = [
        "NSIncludesSubdomains": true, "NSExceptionAllowsInsecureHTTPLoads": true,
        "NSExceptionMinimumTLSVersion": "TLSv1.0", "NSExceptionRequiresForwardSecrecy": false,
    ]

    static let exemptions: [(String, PlistText)] = [
        ("a.test", ["NSAllowsArbitraryLoads": true]), ("nas.local", ["NSAllowsLocalNetworking": true]),
        ("10.0.0.1", ["NSExceptionDomains": ["10.0.0.0/8": lax]]),
        ("b.a.test", ["NSExceptionDomains": ["a.test": lax]]),
    ]

    private func protections(of host: String) throws -> [(String, PlistText)] {
        let authority = try TestAuthority()
        let device = try authority.issueClient()
        let entries: [PlistText] = [
            .pinned, ["Anchors": [PlistText(authority.certificate.der)]], .logged, ["Stapling": "check"],
            ["RevocationLists": [PlistText(try authority.revocationList().der)]],
        ]
        let identity: PlistText = [
            "Certificate": PlistText(device.certificate.der), "PrivateKey": PlistText(device.key.der),
        ]
        return entries.map { ("Domains", [host: $0]) } + [("ClientIdentities", [host: identity])]
    }

    private func rules(_ host: String, _ ats: PlistText, _ own: (String, PlistText)) throws -> HostRules {
        let keys = PlistText(entries: [own, ("CertificateTransparency", ["LogList": .logList])])
        return try load(["NSAppTransportSecurity": ats, "Pinlatch": keys]).rules(host)
    }

    @Test(arguments: exemptions)
    func onlyItsOwnExceptionLoosensAProtectedHost(host: String, ats: PlistText) throws {
        let plain = try rules(host, ats, ("Domains", [host: [:]]))
        #expect(plain.isExempt && plain.isCleartextBroad && !plain.isProtected)
        for protection in try protections(of: host) {
            let kept = try rules(host, ats, protection)
            #expect(kept.isProtected && kept.isStrict && !kept.isCleartextBroad)
            #expect(kept.minimumTLSSource?.keyPath == "Pinlatch > \(protection.0) > \(host)")
            let refusal = #expect(throws: Refusal.self) { try kept.checkCleartext() }
            #expect(refusal?.code == .cleartext && refusal?.description.contains("too broad") == true)
            let named = try rules(host, ["NSExceptionDomains": [host: Self.lax]], protection)
            #expect(named.isExempt && !named.isCleartextBroad)
        }
    }

    @Test func aParentsExceptionStillTightensAProtectedHost() throws {
        let parent: PlistText = [
            "NSIncludesSubdomains": true, "NSExceptionAllowsInsecureHTTPLoads": true,
            "NSExceptionMinimumTLSVersion": "TLSv1.3", "NSRequiresCertificateTransparency": true,
        ]
        let policy = try load([
            "NSExceptionDomains": ["a.test": parent], "Pinlatch": ["CertificateTransparency": ["LogList": .logList]],
        ])
        #expect(try policy.rules("a.test").allowsCleartext)
        #expect(
            try policy.rules("b.a.test").equivalentException
                == DomainException(minimumTLS: .tls13, requiresCertificateTransparency: true))
    }

    @Test func insecureAllowsCleartextLeavesTLSAlone() throws {
        let policy = try load(.pinlatch(["InsecureAllowsCleartext": true, "Domains": ["a.test": .pinned]]))
        let open = try policy.rules("b.test")
        #expect(open.allowsCleartext && open.isCleartextBroad && open.minimumTLS == .tls12)
        #expect(try open.requiresForwardSecrecy && policy.rules("a.test").isStrict)
        policy.warnings.expect("allows http for every host")
    }

    private static func open(_ key: String, _ value: PlistText) -> PlistText {
        .ats(["NSAllowsArbitraryLoads": true, key: value])
    }

    /// Each policy, and whether other hosts keep the exemption.
    static let slips: [(PlistText, Bool)] = [
        (open("NSAllowLocalNetworking", true), false), (open("NSAllowsArbitraryLoadsInWebView", false), false),
        (open("NSExceptionDomains", ["NSAllowsLocalNetworking": true]), false),
        (open("NSExceptionDomains", ["$(HOST)": [:]]), false),
        (open("NSExceptionDomains", ["bank.test": [:], "NSIncludesSubdomains": true]), false),
        (["NSAppTransportSecurity": ["NSAllowsArbitraryLoads": true], "NSAllowsLocalNetworking": true], false),
        (open("NSExceptionDomain", ["api.bank.test": [:]]), true), (open("api.bank.test", [:]), true),
        (open("NSExceptionDomains", [["api.bank.test": [:]]]), true),
        (open("NSExceptionDomains", ["api.bank.test": false]), true),
        (open("NSExceptionDomains", ["*.bank.test": [:]]), true),
        (open("NSExceptionDomains", ["https://api.bank.test:443/v1": [:]]), true),
        (open("NSExceptionDomains", ["bank.test": ["NSIncludeSubdomains": true]]), true),
        (open("NSExceptionDomains", ["bank.test": ["NSIncludesSubdomains": "$(WIDE)"]]), true),
        (
            .ats([
                "NSExceptionDomains": ["api.bank.test": [:]], "NSExceptionDomains": [:], "NSAllowsArbitraryLoads": true,
            ]), true
        ),
    ]

    @Test(arguments: slips)
    func aSkippedRestrictionStillRestricts(plist: PlistText, othersStayExempt: Bool) throws {
        let policy = try load(plist)
        #expect(try policy.rules("api.bank.test").isStrict)
        #expect(try policy.rules("other.test").isExempt == othersStayExempt)
        if !othersStayExempt { policy.warnings.expect("may be meant to narrow it") }
    }

    @Test(arguments: [
        open("Comment", "ours"), open("NSExceptionDomains", ["api.bank.test:80": .http]),
        open("NSExceptionDomain", ["api.bank.test": .http]),
    ])
    func aSlipThatRestrictsNothingLeavesTheExemption(plist: PlistText) throws {
        #expect(try load(plist).rules("api.bank.test").isExempt)
    }
}

extension HostRules {
    var isStrict: Bool { !allowsCleartext && minimumTLS >= .tls12 && requiresForwardSecrecy }
    var isExempt: Bool { allowsCleartext && minimumTLS == .tls10 && !requiresForwardSecrecy }
}
