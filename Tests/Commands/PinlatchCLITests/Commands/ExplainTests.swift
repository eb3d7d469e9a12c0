import PinlatchTestSupport
import PinlatchTesting
import Testing

struct ExplainTests {
    private struct Result: Decodable {
        struct Item: Decodable {
            let topic: String
            let keyPath: String?
        }

        let host: String
        let minimumTLS: String
        let allowsCleartext: Bool
        let forwardSecrecy: Bool
        let pinned: Bool
        let requiresTransparency: Bool
        let weakenings: [Item]
    }

    @Test(arguments: [("HTTPS://API.Example.test./x", Bench.host), ("https://bücher.test:8443/", "xn--bcher-kva.test")])
    func theDefaultsApplyToTheCanonicalHost(url: String, host: String) async throws {
        let result: Result = try await Bench().run(["explain", url, "--json"]).json(Result.self)
        #expect(result.host == host && result.minimumTLS == "1.2" && result.forwardSecrecy)
        #expect(!result.allowsCleartext && !result.pinned && !result.requiresTransparency && result.weakenings.isEmpty)
    }

    @Test func eachRuleNamesItsKey() async throws {
        let bench = try Bench()
        let exception: String = Bench.dictionary(
            Bench.host, "<key>NSExceptionMinimumTLSVersion</key><string>TLSv1.3</string>")
        try bench.writePolicy(
            "p.plist",
            own: Bench.dictionary("Domains", Bench.dictionary(Bench.host, Bench.pins(bench.identity.key.hash))),
            beside: Bench.dictionary("NSAppTransportSecurity", Bench.dictionary("NSExceptionDomains", exception)))
        let output: String = try await bench.run(["explain", "https://\(Bench.host)", "--policy", "p.plist"]).output
        #expect(
            output.contains("minimum TLS: 1.3\n    from NSAppTransportSecurity > NSExceptionDomains > \(Bench.host)"))
        #expect(output.contains("\(bench.identity.key.hash)\n    from Pinlatch > Domains > \(Bench.host)"))
    }

    @Test func everyWeakeningIsShown() async throws {
        let bench = try Bench()
        let subdomains: String = "<key>IncludesSubdomains</key><true/>"
        let parent: String = """
            \(subdomains)<key>ReportOnly</key><true/><key>WhenPinsExpire</key><string>unpin</string>
            <key>Pins</key><array><dict><key>Certificate</key><string>chain.pem</string>
            <key>NotAfter</key><string>2999-01-01</string></dict></array>
            """
        let child: String = subdomains + "<key>InsecureDropsParentRules</key><true/>"
        try bench.writePolicy(
            "p.plist",
            own: Bench.dictionary("Domains", Bench.dictionary("a.test", parent) + Bench.dictionary("b.a.test", child))
                + "<key>AdditionalAnchors</key><array><string>roots.pem</string></array>")
        func explain(_ host: String, _ flags: String...) async throws -> Program.Outcome {
            try await bench.run(["explain", "https://\(host)", "--policy", "p.plist"] + flags)
        }
        let pinned: Result = try await explain("x.a.test", "--json").json(Result.self)
        #expect(pinned.pinned && pinned.weakenings.map(\.topic) == ["ReportOnly", "unpin", "AdditionalAnchors"])
        #expect(try await !explain("a.test", "--json", "--at=2999-01-01").json(Result.self).pinned)
        for host in ["b.a.test", "d.c.b.a.test"] {
            let dropped: Result = try await explain(host, "--json").json(Result.self)
            #expect(
                !dropped.pinned && dropped.weakenings.map(\.topic) == ["AdditionalAnchors", "InsecureDropsParentRules"])
            #expect(dropped.weakenings.last?.keyPath == "Pinlatch > Domains > b.a.test")
            #expect(try await explain(host).output.contains("InsecureDropsParentRules: drops the Pins of"))
        }
    }
}
