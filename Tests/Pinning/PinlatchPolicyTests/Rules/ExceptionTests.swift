import PinlatchPolicy
import Testing

struct ExceptionTests {
    @Test func theDefaultsAreStrictEvenForLocalHosts() throws {
        for policy in [TransportPolicy(), try load(.ats([:]))] {
            let rules: HostRules = try policy.rules("localhost")
            #expect(!rules.allowsCleartext && rules.minimumTLS == .tls12 && rules.requiresForwardSecrecy)
            #expect(!rules.isPinned && rules.unlistedRefusal == nil && rules.cleartextSource == nil)
            #expect(policy.warnings.isEmpty)
        }
    }

    @Test func theNearestEntryDecidesAndInheritsNothing() throws {
        let policy: TransportPolicy = try load(
            .exceptions([
                "example.com": ["NSIncludesSubdomains": true, "NSExceptionAllowsInsecureHTTPLoads": true],
                "old.example.com": ["NSIncludesSubdomains": true, "NSExceptionMinimumTLSVersion": "TLSv1.0"],
                "rsa.example.com": ["NSExceptionRequiresForwardSecrecy": false],
            ]))
        #expect(try policy.rules("a.b.example.com").allowsCleartext)
        #expect(try policy.rules("example.com").minimumTLS == .tls12)
        let old: HostRules = try policy.rules("a.b.old.example.com")
        #expect(!old.allowsCleartext && old.minimumTLS == .tls10 && old.requiresForwardSecrecy)
        #expect(
            old.minimumTLSSource?.keyPath
                == "NSAppTransportSecurity > NSExceptionDomains > old.example.com > NSExceptionMinimumTLSVersion")
        #expect(try !policy.rules("rsa.example.com").requiresForwardSecrecy)
        #expect(try !policy.rules("rsa.example.com").allowsCleartext)
        #expect(try policy.rules("a.rsa.example.com").requiresForwardSecrecy)
        #expect(try policy.rules("a.rsa.example.com").allowsCleartext)
    }

    @Test(arguments: [
        ("10.1.2.3", TLSProtocolVersion.tls13), ("10.1.2.4", .tls11), ("10.1.127.255", .tls11), ("10.1.128.0", .tls10),
        ("::ffff:10.1.2.3", .tls13), ("11.0.0.0", .tls12), ("[2001:db8::5]", .tls13), ("2001:db9::", .tls12),
        ("a00::", .tls12), ("192.0.2.9", .tls10), ("10.example", .tls12),
    ])
    func anAddressTakesItsOwnEntryThenTheLongestPrefix(host: String, minimum: TLSProtocolVersion) throws {
        let key: String = "NSExceptionMinimumTLSVersion"
        let policy: TransportPolicy = try load(
            .exceptions([
                "10.0.0.0/8": [key: "TLSv1.0"], "10.1.2.3": .tls13, "10.1.0.9/17": [key: "TLSv1.1"],
                "2001:DB8::/32": .tls13, "::ffff:192.0.2.0/120": [key: "TLSv1.0"],
            ]))
        #expect(try policy.rules(host).minimumTLS == minimum)
    }

    @Test(arguments: [
        ("localhost", true), ("printer", true), ("nas.local", true), ("127.8.0.1", true), ("::1", true),
        ("169.254.1.1", true), ("fe80::1", true), ("10.0.0.1", true), ("172.16.0.1", true), ("172.31.255.255", true),
        ("192.168.0.1", true), ("fd00::1", true), ("::ffff:10.0.0.1", true), ("172.32.0.1", false),
        ("100.64.0.1", false), ("192.0.2.1", false), ("2001:db8::1", false), ("fec0::1", false),
        ("local.example", false), ("a.notlocal", false), ("10.0.0.1.example", false),
    ])
    func localNetworkingExemptsOnlyLocalHosts(host: String, isExempt: Bool) throws {
        let rules: HostRules = try load(.ats(["NSAllowsLocalNetworking": true])).rules(host)
        #expect(rules.allowsCleartext == isExempt)
        #expect(rules.requiresForwardSecrecy != isExempt)
        #expect(rules.minimumTLS == (isExempt ? .tls10 : .tls12))
    }

    @Test func arbitraryLoadsExemptHostsWithoutAnEntry() throws {
        let policy: TransportPolicy = try load(
            .ats(["NSAllowsArbitraryLoads": true, "NSExceptionDomains": ["example.com": [:]]]))
        #expect(try policy.rules("other.test").allowsCleartext)
        #expect(try policy.rules("other.test").cleartextSource?.keyPath.hasSuffix("NSAllowsArbitraryLoads") == true)
        #expect(try !policy.rules("example.com").allowsCleartext)
    }

    @Test(
        arguments: [
            "NSAllowsLocalNetworking", "NSAllowsArbitraryLoadsInWebContent", "NSAllowsArbitraryLoadsForMedia",
            "NSAllowsArbitraryLoadsInMedia",
        ], [true, false, "YES"] as [PlistText])
    func aFinerKeyCancelsArbitraryLoadsWhateverItsValue(key: String, value: PlistText) throws {
        let policy: TransportPolicy = try load(.ats(["NSAllowsArbitraryLoads": true, key: value]))
        #expect(try !policy.rules("example.com").allowsCleartext)
        policy.warnings.expect("no effect, because \(key)")
    }

    @Test(arguments: ["NSThirdParty", "NSTemporary", "NSTemporaryThirdParty"])
    func anOldKeyIsReadUnlessTheModernOneIsThere(prefix: String) throws {
        let old: String = prefix + "ExceptionAllowsInsecureHTTPLoads"
        let modern: String = "NSExceptionAllowsInsecureHTTPLoads"
        let policy: TransportPolicy = try load(.exception([old: true]))
        #expect(try policy.rules("example.com").allowsCleartext)
        policy.warnings.expect("write \(modern)")
        for keys in [[old: true, modern: false], [modern: false, old: true]] as [PlistText] {
            #expect(try !load(.exception(keys)).rules("example.com").allowsCleartext)
        }
    }

    @Test func aPinnedHostUsesHTTPOnlyByItsOwnException() throws {
        let policy: TransportPolicy = try load([
            "NSAllowsArbitraryLoads": true,
            "NSExceptionDomains": [
                "own.test": .http, "10.0.0.0/8": .http,
                "parent.test": ["NSIncludesSubdomains": true, "NSExceptionAllowsInsecureHTTPLoads": true],
            ],
            "Pinlatch": [
                "Domains": ["own.test": .pinned, "any.test": .pinned, "a.parent.test": .pinned, "10.0.0.1": .pinned]
            ],
        ])
        #expect(try policy.rules("own.test").allowsCleartext)
        #expect(try policy.rules("b.parent.test").allowsCleartext)
        for host in ["any.test", "a.parent.test", "10.0.0.1"] {
            let rules: HostRules = try policy.rules(host)
            #expect(rules.isPinned && !rules.allowsCleartext)
            #expect(rules.cleartextSource?.keyPath == "Pinlatch > Domains > \(host)")
        }
    }

    @Test func whatIsIgnoredLeavesTheDefaults() throws {
        let policy: TransportPolicy = try load(
            .exceptions([
                "example.com:80": .http, "*.example.com": .http,
                "example.com": ["NSExceptionAllowsInsecureHTTPLoads": "YES", "NSExceptionMinimumTLSVersion": "1.0"],
            ]))
        for host in ["example.com", "a.example.com"] {
            #expect(try !policy.rules(host).allowsCleartext && policy.rules(host).minimumTLS == .tls12)
        }
    }

    @Test func theLastOfARepeatedKeyWins() throws {
        let key: String = "NSAppTransportSecurity"
        let (open, shut): (PlistText, PlistText) = (["NSAllowsArbitraryLoads": true], [:])
        #expect(try load([key: shut, key: open]).rules("a.test").allowsCleartext)
        #expect(try !load([key: open, key: shut]).rules("a.test").allowsCleartext)
        #expect(try !load(.exceptions(["a.test": .http, "A.test.": [:]])).rules("a.test").allowsCleartext)
    }
}
