import Foundation
import PinlatchTestSupport
import PinlatchTesting
import PinlatchTrust
import Testing

struct PolicyLintTests {
    enum Dialect: CaseIterable {
        case own, trustKit, apple, bareApple

        func entry(_ domain: String, subdomains: Bool = true) throws -> String {
            let hashes: [String] = try (0..<2).map { _ in "<string>\(try TestKey().hash)</string>" }
            func nested(_ keys: [String], flag: String, list: String, _ items: [String]) -> String {
                (keys + [domain]).reversed().reduce(
                    "<key>\(flag)</key><\(subdomains)/><key>\(list)</key><array>\(items.joined())</array>"
                ) { "<key>\($1)</key><dict>\($0)</dict>" }
            }
            switch self {
            case .own: return nested(["Pinlatch", "Domains"], flag: "IncludesSubdomains", list: "Pins", hashes)
            case .trustKit:
                return nested(
                    ["TSKConfiguration", "TSKPinnedDomains"], flag: "TSKIncludeSubdomains", list: "TSKPublicKeyHashes",
                    hashes)
            case .apple, .bareApple:
                return nested(
                    (self == .apple ? ["NSAppTransportSecurity"] : []) + ["NSPinnedDomains"],
                    flag: "NSIncludesSubdomains", list: "NSPinnedCAIdentities",
                    hashes.map { "<dict><key>SPKI-SHA256-BASE64</key>\($0)</dict>" })
            }
        }
    }

    private func list(_ text: String) throws -> PublicSuffixList {
        let folder = try ScratchFolder()
        defer { withExtendedLifetime(folder) {} }
        return try PublicSuffixList(contentsOf: folder.write("list.dat", text))
    }

    private func lint(_ contents: String, _ suffixes: PublicSuffixList? = nil) -> PolicyLint {
        PolicyLint(plist: Data("<plist><dict>\(contents)</dict></plist>".utf8), publicSuffixes: suffixes)
    }

    @Test(arguments: Dialect.allCases)
    func aPublicSuffixIsFlaggedOnlyWithItsSubdomains(dialect: Dialect) throws {
        let suffixes: PublicSuffixList = try list("uk\nco.uk")
        for (domain, subdomains, count) in [("CO.uk.", true, 1), ("co.uk", false, 0), ("shop.co.uk", true, 0)] {
            let result: PolicyLint = lint(try dialect.entry(domain, subdomains: subdomains), suffixes)
            #expect(result.findings.count { $0.message.contains("public suffix") } == count)
            #expect(!result.hasErrors && result.uncheckedDomains.isEmpty)
        }
        #expect(lint(try dialect.entry("co.uk")).uncheckedDomains == [try HostName("co.uk")])
    }

    @Test(arguments: [Dialect.apple, .bareApple])
    func applesSubdomainPinsAreFlaggedUnlessDeeperHostsArePinnedToo(dialect: Dialect) throws {
        let apple: String = try dialect.entry("api.example.com")
        let findings: [PolicyFinding] = lint(apple).findings
        #expect(findings.count == 1 && findings.first?.message.contains("not b.a.api.example.com") == true)
        #expect(lint(try dialect.entry("api.example.com", subdomains: false)).findings.isEmpty)
        for (domain, subdomains, count) in [
            ("api.example.com", true, 0), ("example.com", true, 0), ("api.example.com", false, 1),
        ] {
            #expect(lint(apple + (try Dialect.own.entry(domain, subdomains: subdomains))).findings.count == count)
        }
    }

    @Test(arguments: [
        ("com", true), ("example.com", false), ("ck", true), ("co.ck", true), ("shop.co.ck", false), ("www.ck", false),
        ("xn--55qx5d.cn", true), ("公司.cn", true), ("shop.公司.cn", false), ("internal", false), ("10.0.0.1", false),
    ])
    func everyKindOfRuleIsRead(host: String, isSuffix: Bool) throws {
        let suffixes: PublicSuffixList = try list("// example.com\r\ncom and a remark\r\n\n*.ck\n!www.ck\n公司.cn")
        #expect(suffixes.contains(try HostName(host)) == isSuffix)
    }

    @Test(arguments: [("// nothing", "it has no rules"), ("com\n<html>", "list.dat:2: error: this is no rule")])
    func anotherKindOfFileIsNoList(text: String, reason: String) {
        let error: PolicyError? = #expect(throws: PolicyError.self) { try list(text) }
        #expect(error?.description.contains(reason) == true)
    }

    @Test(.enabled(if: PublicSuffixList.system != nil || Locations.isCI))
    func theSystemsListIsTheDefault() throws {
        for (domain, count) in [
            ("co.uk", 1), ("github.io", 1), ("a.kawasaki.jp", 1), ("city.kawasaki.jp", 0), ("рф", 1), ("مصر", 1),
            ("example.com", 0),
        ] {
            let plist = Data("<plist><dict>\(try Dialect.own.entry(domain))</dict></plist>".utf8)
            #expect(PolicyLint(plist: plist).findings.map(\.severity) == Array(repeating: .warning, count: count))
        }
    }
}
