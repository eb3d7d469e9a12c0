import Foundation
import PinlatchTesting
import PinlatchTrust
import Testing

struct ServiceRuleTests {
    private static let key: String = "MCowBQYDK2VwAyEA11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo="
    private static let keys: PlistText = [PlistText(key)]

    private static func signed(by key: String) -> PlistText {
        .pinlatch(["Updates": ["URL": "https://u.test/p", "SigningKeys": [PlistText(key)]]])
    }

    @Test func theUpdateKeysAreRead() throws {
        let policy: TransportPolicy = try load(
            .pinlatch([
                "Updates": ["URL": " https://[::1]:8443/p ", "SigningKeys": Self.keys], "Serial": 7,
                "Expires": "2027-01-02",
            ]))
        #expect(policy.updates?.url.absoluteString == "https://[::1]:8443/p")
        #expect(policy.updates?.signingKeys.map(\.description) == [Self.key])
        #expect(policy.serial == 7 && policy.expires == newYear + 86_400 && policy.warnings.isEmpty)
    }

    @Test func theNearestEntryOfEachKindSaysWhereReportsGo() throws {
        let policy: TransportPolicy = try load([
            "Pinlatch": [
                "Domains": [
                    "a.test": ["Pins": .hashes, "IncludesSubdomains": true, "ReportURLs": ["https://r.test/1"]],
                    "quiet.a.test": .pinned,
                ]
            ],
            "TSKConfiguration": [
                "TSKPinnedDomains": [
                    "b.a.test": [
                        "TSKPublicKeyHashes": .hashes, "TSKReportUris": ["https://r.test/2", "https://r.test/1"],
                    ]
                ]
            ],
        ])
        let rules: HostRules = try policy.rules("b.a.test")
        #expect(rules.reporting?.urls.map(\.path) == ["/1", "/2"])
        #expect(rules.reporting?.domain.description == "a.test" && rules.reporting?.includesSubdomains == true)
        #expect(rules.pinSets.map { $0.reportURLs.map(\.path) } == [["/2", "/1"], ["/1"]])
        #expect(try policy.rules("quiet.a.test").reporting == nil)
    }

    @Test(arguments: ["http://r.test/", "r.test", "https://me:pw@r.test/"])
    func aTrustKitURIThatCannotBeUsedOnlyWarns(uri: String) throws {
        let policy: TransportPolicy = try load(
            .trustKit(["a.test": ["TSKPublicKeyHashes": .hashes, "TSKReportUris": [PlistText(uri)]]]))
        policy.warnings.expect("TSKReportUris[0]: gets no reports")
        #expect(try policy.rules("a.test").reporting == nil)
        #expect(try policy.pins("a.test") == [[1, 2]])
    }

    static let mistakes: [Mistake] = [
        Mistake("not an https URL", .domain(["ReportURLs": ["http://r.test/"]])),
        Mistake("user name or password", .domain(["ReportURLs": ["https://me:pw@r.test/"]])),
        Mistake("impossible port", .domain(["ReportURLs": ["https://r.test:70000/"]])),
        Mistake("has no host", .domain(["ReportURLs": ["https:///p"]])),
        Mistake("is not a URL", .domain(["ReportURLs": ["https://r.test/a b"]])),
        Mistake("build variable", .domain(["ReportURLs": ["https://r.test/$(A)"]])),
        Mistake("an <array>", .domain(["ReportURLs": "https://r.test/"])),
        Mistake("not an https URL", .pinlatch(["Updates": ["URL": "file:///p", "SigningKeys": keys]])),
        Mistake("add the key URL", .pinlatch(["Updates": ["SigningKeys": keys]])),
        Mistake("has no SigningKeys", .pinlatch(["Updates": ["URL": "https://u.test/"]])),
        Mistake("has no SigningKeys", .pinlatch(["Updates": ["URL": "https://u.test/", "SigningKeys": []]])),
        Mistake("did you mean SigningKeys", .pinlatch(["Updates": ["URL": "https://u.test/", "SigningKey": keys]])),
        Mistake("not base64", signed(by: "?")),
        Mistake("not an Ed25519 public key", signed(by: String(key.dropFirst(16)))),
        Mistake("anyone can sign", signed(by: "MCowBQYDK2VwAyEA" + Data(count: 32).base64EncodedString())),
        Mistake("is negative", .pinlatch(["Serial": -1])),
        Mistake("no higher number", .pinlatch(["Serial": PlistText(integerLiteral: .max)])),
        Mistake("an <integer>", .pinlatch(["Serial": "2"])),
        Mistake("a real date", .pinlatch(["Expires": "2027-02-30"])),
    ]

    @Test(arguments: mistakes)
    func aMistakeFails(mistake: Mistake) { errors(loading: mistake.plist.data).expect(mistake.words) }

    @Test func aPastedPrivateKeyIsNamedButNotShown() throws {
        let secret = try TestKey(.ed25519)
        for text in [secret.pem, secret.der.base64EncodedString()] {
            let findings: [PolicyFinding] = errors(loading: Self.signed(by: text).data)
            findings.expect("is a private key")
            #expect(!"\(findings)".contains(secret.der.base64EncodedString().suffix(20)))
        }
    }

    @Test func codeGetsTheSameChecks() throws {
        let url: URL = try #require(URL(string: "http://u.test/"))
        let error: PolicyError? = #expect(throws: PolicyError.self) {
            try TransportPolicy(
                domains: ["a.test": DomainPolicy(reportURLs: [url])], updates: UpdateSource(url: url, signingKeys: []),
                serial: -1)
        }
        #expect(
            error?.findings.map(\.keyPath) == [
                "Pinlatch > Domains > a.test > ReportURLs[0]", "Pinlatch > Updates > URL", "Pinlatch > Updates",
                "Pinlatch > Serial",
            ])
    }

    @Test(arguments: [true, false])
    func aServiceIsJudgedWithoutPinsAndByItsOwnEndedAnchors(isSelfSigned: Bool) throws {
        let authority = try TestAuthority()
        let server: TestIdentity = try isSelfSigned ? .selfSigned(for: "a.test") : authority.issue(for: "a.test")
        let anchor = Anchor(
            isSelfSigned ? server.certificate : authority.certificate, window: ValidityWindow(notAfter: Date() - 60))
        let policy = try TransportPolicy(
            domains: ["a.test": DomainPolicy(pins: [Pin(key: .of(1))], anchors: [anchor])])
        let host = try HostName("a.test")
        let roots = TrustRoots([try TestAuthority().certificate])
        _ = try TrustEvaluator(policy: policy.service(for: host), roots: roots).evaluate(server.chain, for: host)
        let other = TrustEvaluator(policy: policy.service(for: try HostName("b.test")), roots: roots)
        let refusal: Refusal? = #expect(throws: Refusal.self) { try other.evaluate(server.chain, for: host) }
        #expect(refusal?.code == .untrustedChain)
    }
}
