import Foundation
import PinlatchTrust
import Testing

struct TransparencyRuleTests {
    @Test func eitherKeyRequiresItOfItsOwnHosts() throws {
        let policy: TransportPolicy = try load(
            .logging(
                exceptions: [
                    "a.test": ["NSRequiresCertificateTransparency": true, "NSIncludesSubdomains": true],
                    "plain.a.test": .http, "10.0.0.0/8": .loggedException,
                ], domains: ["b.test": .logged]))
        #expect(policy.warnings.isEmpty)
        for host in ["a.test", "x.y.a.test", "10.1.2.3", "b.test"] {
            let rule: TransparencyRule = try #require(policy.rules(host).transparency)
            #expect(rule.logList.logs.count == 2 && rule.whenStale == .enforce && !rule.isReportOnly)
        }
        for host in ["plain.a.test", "x.b.test", "c.test"] { #expect(try policy.rules(host).transparency == nil) }
        #expect(try policy.droppedRules(for: HostName("plain.a.test")).map(\.kind) == [.transparency])
    }

    @Test func reportOnlyExcusesItsOwnEntryAndNoException() throws {
        let lax: PlistText = ["RequiresCertificateTransparency": true, "ReportOnly": true]
        let policy: TransportPolicy = try load(
            .logging(
                exceptions: ["both.test": .loggedException, "pins.test": .loggedException],
                domains: ["own.test": lax, "both.test": lax, "pins.test": ["Pins": .hashes, "ReportOnly": true]]))
        #expect(try policy.rules("own.test").transparency?.isReportOnly == true && policy.warnings.isEmpty)
        for host in ["both.test", "pins.test"] {
            let rule: TransparencyRule = try #require(policy.rules(host).transparency)
            #expect(!rule.isReportOnly && rule.source.keyPath.hasSuffix("NSRequiresCertificateTransparency"))
        }
    }

    @Test func aListIsStaleOnlyPastSeventyDays() throws {
        func policy(_ day: PlistText) throws -> TransportPolicy {
            try load(
                .logging(
                    domains: ["a.test": .logged],
                    settings: ["LogList": .undatedLogList, "LogListDate": day, "WhenStale": "refuse"]))
        }
        let rule: TransparencyRule = try #require(policy("2026-10-23").rules("a.test").transparency)
        #expect(rule.staleFrom > newYear && rule.staleFrom < newYear + 0.001 && rule.whenStale == .refuse)
        #expect(try policy("2026-10-23").warnings.isEmpty)
        try policy("2026-10-22T23:59:59Z").warnings.expect("is stale")
        let undated: TransportPolicy = try load(
            .logging(domains: ["a.test": .logged], settings: ["LogList": .undatedLogList]))
        #expect(try undated.rules("a.test").transparency?.staleFrom == .distantPast)
        let skipping = try load(
            .logging(domains: ["a.test": .logged], settings: ["LogList": .undatedLogList, "WhenStale": "skip"]))
        #expect(try skipping.rules("a.test").transparency?.isSkipped(at: .distantFuture) == false)
    }

    @Test func logListDateCannotFreshenADatedList() throws {
        let policy: TransportPolicy = try load(
            .logging(domains: ["a.test": .logged], settings: ["LogList": .logList, "LogListDate": "2030-01-01"]))
        #expect(try #require(policy.rules("a.test").transparency).staleFrom < newYear + 70 * 86_400)
        policy.warnings.expect("LogListDate has no effect")
    }

    private static func beside(_ key: String, _ value: PlistText) -> PlistText {
        .logging(exceptions: ["a.test": [key: value, "NSRequiresCertificateTransparency": true]])
    }

    private static let failing: [Mistake] = [
        Mistake("has no log list", .exception(.loggedException)), Mistake("has no log list", .domain(.logged)),
        Mistake("add the key LogList", .logging(settings: [:])),
        Mistake("write a <dict>", .logging(settings: "l.json")),
        Mistake("did you mean LogList?", .logging(settings: ["LogLists": .logList])),
        Mistake("belongs under Pinlatch > CertificateTransparency", .pinlatch(["LogList": .logList])),
        Mistake("did you mean refuse?", .logging(settings: ["LogList": .logList, "WhenStale": "Refuse"])),
        Mistake("a real date", .logging(settings: ["LogList": .undatedLogList, "LogListDate": "2026-13-01"])),
        Mistake("nothing is fetched", .logging(settings: ["LogList": "https://example.test/list.json"])),
        Mistake("can't read", .logging(settings: ["LogList": "/nonexistent/list.json"])),
        Mistake("LogList: line 1: the JSON ends", .logging(settings: ["LogList": PlistText(Data("{".utf8))])),
        Mistake("https://a.test", .logging(exceptions: ["https://a.test": .loggedException])),
        Mistake("*.a.test", .logging(exceptions: ["*.a.test": .loggedException])),
        Mistake("would be lost", .logging(exceptions: ["a.test": .loggedException, "A.test.": .http])),
        Mistake("would weaken", .logging(exceptions: ["a.test": .loggedException, "a.test": .http])),
        Mistake("would weaken", beside("NSIncludeSubdomains", true)),
        Mistake("would weaken", beside("NSIncludesSubdomains", "maybe")),
        Mistake("would weaken", .logging(exceptions: ["a.test": .loggedException, "NSIncludesSubdomains": true])),
        Mistake(
            "would weaken",
            .logging(ats: ["NSExceptionDomains": ["a.test": .loggedException], "NSIncludesSubdomains": true])),
        Mistake("would weaken", ["CertificateTransparency": ["LogList": .logList], "Pinlatch": [:]]),
        Mistake("would weaken", ["RequiresCertificateTransparency": true, "Pinlatch": [:]]),
        Mistake("would weaken", ["Stapling": "require", "Pinlatch": [:]]),
        Mistake(
            "drops the RequiresCertificateTransparency of a.test",
            .logging(domains: [
                "a.test": ["RequiresCertificateTransparency": true, "IncludesSubdomains": true],
                "b.a.test": ["RequiresCertificateTransparency": false],
            ])),
    ]

    @Test(arguments: failing)
    func aMistakeThatWouldLoosenFails(mistake: Mistake) { errors(loading: mistake.plist.data).expect(mistake.words) }

    @Test(arguments: [
        Mistake("counts as stale", .logging(settings: ["LogList": .undatedLogList])),
        Mistake("is enforced all the same", .logging(settings: ["LogList": .undatedLogList, "WhenStale": "skip"])),
        Mistake(
            "is not checked",
            .logging(settings: ["LogList": .undatedLogList, "LogListDate": "2020-01-01", "WhenStale": "skip"])),
        Mistake("in the future", .logging(settings: ["LogList": .undatedLogList, "LogListDate": "2062-01-01"])),
        Mistake("a complete list", .logging(settings: ["LogList": PlistText(Data(LogListText.list().utf8))])),
        Mistake(
            "has neither", .logging(exceptions: ["a.test": .loggedException], domains: ["a.test": ["ReportOnly": true]])
        ),
    ])
    func aRiskWarns(mistake: Mistake) throws { try load(mistake.plist).warnings.expect(mistake.words) }

    @Test func codeNeedsAListToo() throws {
        let domains: DomainEntries<DomainPolicy> = ["a.test": DomainPolicy(requiresCertificateTransparency: true)]
        let ats = AppTransportSecurity(
            exceptions: ["b.test": DomainException(requiresCertificateTransparency: true)])
        let error: PolicyError? = #expect(throws: PolicyError.self) {
            try TransportPolicy(domains: domains, appTransportSecurity: ats)
        }
        #expect(error?.findings.map { $0.message.contains("has no log list") } == [true, true])
        let list = try TransparencyLogList(json: Data(LogListText.twoOperators().utf8))
        let policy = try TransportPolicy(
            domains: domains, appTransportSecurity: ats, certificateTransparency: CertificateTransparency(logList: list)
        )
        for host in ["a.test", "b.test"] { #expect(try policy.rules(host).transparency?.logList == list) }
    }
}
