import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct ClientIdentityRuleTests {
    private let folder: ScratchFolder
    private let device: TestIdentity
    private static let files: PlistText = ["Certificate": "device.pem", "PrivateKey": "device.key"]

    init() throws {
        folder = try ScratchFolder()
        device = try TestAuthority().issueClient(key: TestKey(.ed25519), validity: Self.days(-1, 365))
        try folder.write("device.pem", device.chainPEM)
        try folder.write("device.key", device.key.pem)
        try folder.write("other.key", TestKey().pem)
    }

    private static func days(_ start: Double, _ end: Double) -> TestValidity {
        TestValidity(notBefore: newYear + start * 86_400, notAfter: newYear + end * 86_400)
    }

    private func plist(_ hosts: PlistText) -> PlistText { .pinlatch(["ClientIdentities": hosts]) }

    @Test func theNearestEntryDecides() throws {
        let second = try TestAuthority().issueClient(validity: Self.days(-1, 365))
        let wide: PlistText = [
            "Certificate": PlistText(second.certificate.der), "PrivateKey": PlistText(second.key.der),
            "IncludesSubdomains": true,
        ]
        let policy = try load(
            plist(["API.example.com.": Self.files, "example.com": wide, "lone.test": Self.files]), in: folder.url)
        let expected: [String: TestIdentity?] = [
            "api.example.com": device, "example.com": second, "a.api.example.com": second, "lone.test": device,
            "a.lone.test": nil, "my-example.com": nil, "example.com.other.test": nil,
        ]
        for (host, identity) in expected {
            #expect(try policy.rules(host).clientIdentity?.chain == identity?.chain, "\(host)")
        }
        #expect(
            try policy.rules("a.example.com").clientIdentitySource?.keyPath
                == "Pinlatch > ClientIdentities > example.com")
        #expect(policy.warnings.isEmpty)
    }

    @Test func anIdentityListsNoHostAndDropsNoPin() throws {
        let parent: PlistText = ["example.com": ["Pins": .hashes, "IncludesSubdomains": true]]
        let hosts: PlistText = ["api.example.com": Self.files, "lone.test": Self.files]
        let policy = try load(
            .pinlatch(["Domains": parent, "ClientIdentities": hosts, "UnlistedDomains": "refuse"]), in: folder.url)
        #expect(try policy.pins("api.example.com") == [[1, 2]])
        #expect(try policy.rules("lone.test").unlistedRefusal != nil)
    }

    @Test func aMistakeIsAnErrorThatShowsNoKey() {
        let secret: String = device.key.der.base64EncodedString()
        func key(_ value: PlistText) -> PlistText {
            plist(["a.test": ["Certificate": "device.pem", "PrivateKey": value]])
        }
        let mistakes: [Mistake] = [
            Mistake("needs both", plist(["a.test": ["Certificate": "device.pem"]])),
            Mistake("did you mean PrivateKey?", plist(["a.test": ["PrivatKey": "device.key"]])),
            Mistake("holds no passphrase", plist(["a.test": ["Passphrase": PlistText(secret)]])),
            Mistake("*.a.test", plist(["*.a.test": Self.files])),
            Mistake("names the same host", plist(["a.test": Self.files, "A.test": Self.files])),
            Mistake("write a <dict>", plist(["a.test": PlistText(secret)])),
            Mistake(
                "belongs directly under Pinlatch",
                ["Pinlatch": [:], "CFBundleName": "A", "ClientIdentities": ["a.test": Self.files]]),
            Mistake("not the key of", key("other.key")), Mistake("absent.key", key("absent.key")),
            Mistake("put them in <data>", key(PlistText(device.key.pem))),
            Mistake("put them in <data>", key(PlistText(secret))),
            Mistake("no private key found", key(PlistText(Data(secret.utf8)))),
        ]
        for mistake in mistakes {
            let found: [PolicyFinding] = errors(loading: mistake.plist.data, in: folder.url)
            found.expect(mistake.words)
            #expect(!"\(found)".contains(secret.suffix(20)), "\(mistake.words)")
        }
    }

    @Test(arguments: [(-9.0, -1.0, "expired at"), (-9, 29, "expires at"), (1, 90, "not valid until")])
    func aCertificateThatIsNotCurrentIsWarnedOf(start: Double, end: Double, words: String) throws {
        let identity = try ClientIdentity(reading: TestAuthority().issueClient(validity: Self.days(start, end)))
        try TransportPolicy(clientIdentities: ["a.test": DomainIdentity(identity)], at: newYear).warnings.expect(words)
    }

    @Test func addingKeepsTheRestAndReplacesNothing() throws {
        let entry = DomainIdentity(try ClientIdentity(reading: device))
        let base = try load(
            .pinlatch(["Domains": ["a.test": .pinned], "ClientIdentities": ["a.test": Self.files]]), in: folder.url)
        let policy = try base.adding(clientIdentities: ["b.test": entry])
        #expect(try policy.rules("a.test") == base.rules("a.test"))
        #expect(try policy.rules("b.test").clientIdentity == entry.identity)
        #expect(try base.rules("b.test").clientIdentity == nil)
        let error = #expect(throws: PolicyError.self) { try base.adding(clientIdentities: ["a.test": entry]) }
        (error?.findings ?? []).expect("names the same host")
    }
}
