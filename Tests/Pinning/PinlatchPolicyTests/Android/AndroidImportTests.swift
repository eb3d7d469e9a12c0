import Foundation
import PinlatchTestSupport
import PinlatchTesting
import PinlatchTrust
import Testing

struct AndroidImportTests {
    private static let hash: String = "qBRjZmOmkSNJL0p70zek7odSIzqs/muR4Jk9xYyCP+E="
    private static let pin: String = "<pin digest='SHA-256'>\(hash)</pin>"
    private static let pins: String = "<pin-set>\(pin)</pin-set>"
    private static let transparency: String = "<certificateTransparency enabled='true'/>"

    private let folder: ScratchFolder
    private let ca: X509Certificate

    init() throws {
        folder = try ScratchFolder()
        ca = try TestAuthority().certificate
        try folder.write("res/raw/ca.pem", ca.pem)
    }

    private static func config(_ host: String, _ body: String = "", below: Bool = true, http: Bool? = nil) -> String {
        "<domain-config\(http.map { " cleartextTrafficPermitted='\($0)'" } ?? "")>"
            + "<domain includeSubdomains='\(below)'>\(host)</domain>\(body)</domain-config>"
    }

    private static func trust(_ sources: String...) -> String {
        "<trust-anchors>\(sources.map { "<certificates src='\($0)'/>" }.joined())</trust-anchors>"
    }

    private static func base(_ body: String) -> String { "<base-config>\(body)</base-config>" }

    /// The body starts on line 2.
    private func imported(_ body: String, raw: URL? = nil, logList: URL? = nil) throws -> AndroidImport {
        let file: URL = try folder.write(
            "res/xml/config.xml", "<network-security-config>\n\(body)\n</network-security-config>")
        return try AndroidImport(contentsOf: file, rawFolder: raw, logList: logList)
    }

    @Test func onlyNestedConfigsInheritAndTheMostSpecificDecides() throws {
        let other: SPKIHash = try TestKey().hash
        let nested: String =
            Self.config("heir.test", Self.config("grandchild.test")) + Self.config("free.a.test", "<pin-set/>")
            + Self.config("own.a.test", "<pin-set><pin digest='sha-256'>\(other.base64)</pin></pin-set>", below: false)
        let result: AndroidImport = try imported(
            Self.config("A.test", nested + Self.pins) + Self.config("apart.a.test"))
        for host in ["a.test", "x.y.a.test", "heir.test", "grandchild.test", "under.own.a.test"] {
            #expect(try result.pins(host) == [Self.hash], "\(host)")
        }
        #expect(try result.pins("own.a.test") == [other.base64])
        for host in ["free.a.test", "apart.a.test", "x.apart.a.test", "b.test"] { #expect(try result.pins(host) == []) }
        #expect(result.says("apart.a.test goes without the Pins of a.test"))
    }

    @Test(arguments: ["2027-04-01", "2027-4-1"])
    func expirationUnpins(day: String) throws {
        let result: AndroidImport = try imported(
            Self.config(
                "a.test", "<pin-set expiration='\(day)'>\(Self.pin)</pin-set>" + Self.config("b.test", Self.pins)))
        let set: PinSet = try #require(result.rules("a.test").pinSets.first)
        #expect(set.whenPinsExpire == .unpin && set.pins.map(\.window.notAfter) == [Date(iso8601: "2027-04-01")])
        #expect(try result.rules("b.test").pinSets.flatMap(\.pins).map(\.window) == [.always])
    }

    @Test(arguments: [false, true])
    func cleartextIsInherited(base: Bool) throws {
        let result: AndroidImport = try imported(
            Self.config("open.test", Self.config("heir.test") + Self.config("shut.open.test", http: false), http: true)
                + Self.config("apart.open.test") + Self.config("pinned.test", Self.pins)
                + Self.config("asked.test", Self.pins, http: true) + Self.config("one.test", below: false, http: !base)
                + "<base-config cleartextTrafficPermitted='\(base)'/>")
        let expected: [String: Bool] = [
            "x.open.test": true, "heir.test": true, "x.shut.open.test": false, "apart.open.test": base,
            "pinned.test": false, "asked.test": true, "x.asked.test": false, "one.test": !base, "x.one.test": base,
            "unlisted.test": base,
        ]
        for (host, allowed) in expected { #expect(try result.rules(host).allowsCleartext == allowed, "\(host)") }
        for rules in try expected.keys.map(result.rules) {
            #expect(rules.minimumTLS == .tls12 && rules.requiresForwardSecrecy, "\(rules.host)")
        }
        #expect(result.says("the cleartext that it inherits is left out") == base)
    }

    @Test(arguments: [
        ("<pin-set expiration='2099-01-01'>\(pin)</pin-set>", true), (pins, false),
        ("<trustkit-config enforcePinning='false'/>", true),
    ])
    func aChildWithWeakerPinsDecidesAlone(child: String, needsFlag: Bool) throws {
        let result = try imported(Self.config("a.test", Self.pins + Self.config("b.a.test", child)))
        #expect(try result.rules("b.a.test").pinSets.map(\.domain.description) == ["b.a.test"])
        #expect(String(decoding: result.plist, as: UTF8.self).contains("InsecureDropsParentRules") == needsFlag)
    }

    @Test func rawCertificatesAreAllThatTheirHostsTrust() throws {
        let result: AndroidImport = try imported(
            Self.config("a.test", Self.trust("@raw/ca") + Self.config("public.a.test", Self.trust("system")))
                + Self.config("both.test", Self.trust("system", "@raw/ca")))
        for host in ["a.test", "both.test"] { #expect(try result.rules(host).anchors?.anchors == [Anchor(ca)]) }
        #expect(try result.rules("public.a.test").anchors == nil && result.policy.additionalAnchors.isEmpty)
        #expect(result.says("the system's roots are left out"))
    }

    @Test func theBaseNeverWidensAnotherHostsTrust() throws {
        let base: String = Self.base(Self.trust("system", "@raw/ca")) + Self.config("a.test")
        let exact: AndroidImport = try imported(base)
        #expect(try exact.policy.additionalAnchors == [ca] && exact.notes.isEmpty && !exact.rules("a.test").isPinned)
        let narrowed: AndroidImport = try imported(base + Self.config("b.test", Self.trust("system")))
        #expect(narrowed.policy.additionalAnchors.isEmpty && narrowed.says("@raw certificates are left out"))
    }

    @Test func aBaseWithoutTheSystemsRootsRefusesUnlistedHosts() throws {
        let result: AndroidImport = try imported(Self.base(Self.trust("@raw/ca")) + Self.config("a.test"))
        #expect(try result.rules("a.test").anchors?.anchors == [Anchor(ca)])
        #expect(try result.rules("b.test").unlistedRefusal != nil && result.says("UnlistedDomains"))
    }

    @Test func rawFilesAreFoundBesideTheFileOrWhereTold() throws {
        let other: X509Certificate = try TestAuthority().certificate
        try folder.write("res/xml/near.cer", other.der)
        let elsewhere: URL = try folder.write("elsewhere/ca", other.der).deletingLastPathComponent()
        for (name, raw) in [("near", nil), ("ca", elsewhere)] {
            let result: AndroidImport = try imported(Self.config("a.test", Self.trust("@raw/\(name)")), raw: raw)
            #expect(try result.rules("a.test").anchors?.anchors == [Anchor(other)])
        }
        try folder.write("res/raw/ca.der", other.der)
        let error = #expect(throws: PolicyError.self) { try imported(Self.base(Self.trust("@raw/ca"))) }
        #expect(error?.description.contains("ca.der or ca.pem") == true)
    }

    @Test func transparencyIsInheritedExceptByPrivateRoots() throws {
        let result: AndroidImport = try imported(
            Self.base(Self.transparency) + Self.config("a.test", Self.config("own.a.test", Self.trust("@raw/ca")))
                + Self.config("off.test", "<certificateTransparency enabled='false'/>")
                + Self.config("kit.test", Self.pins + "<trustkit-config enforcePinning='false'/>"),
            logList: folder.write("logs.json", TestLogList([TestLog()]).json))
        for host in ["a.test", "kit.test"] { #expect(try result.rules(host).transparency?.isReportOnly == false) }
        for host in ["own.a.test", "off.test"] { #expect(try result.rules(host).transparency == nil) }
        #expect(try result.rules("b.test").unlistedRefusal != nil && result.rules("off.test").unlistedRefusal == nil)
    }

    @Test func trustKitsSettingsAreInheritedOneByOne() throws {
        let url: String = "https://reports.test/pins"
        let result: AndroidImport = try imported(
            Self.config(
                "a.test",
                Self.pins + "<trustkit-config enforcePinning='false'><report-uri>\(url)</report-uri></trustkit-config>"
                    + Self.config("b.test", "<trustkit-config enforcePinning='true'/>")))
        for (host, isReportOnly) in [("a.test", true), ("b.test", false)] {
            let set: PinSet = try #require(result.rules(host).pinSets.first)
            #expect(set.isReportOnly == isReportOnly && set.reportURLs.map(\.absoluteString) == [url])
        }
    }

    @Test(arguments: [
        ("<debug-overrides>\(trust("@raw/absent", "user"))</debug-overrides>", "no debug mode"),
        (base(trust("system", "user")), "user roots"),
        (base("<trust-anchors><certificates src='system' overridePins='true'/></trust-anchors>"), "overridePins"),
        (base("<domainEncryption mode='enabled'/>"), "Encrypted Client Hello"),
        ("<base-config hstsEnforced='true'/>", "hstsEnforced"), (config("10.0.2.2:8080", http: true), "port"),
        (config("b.test", pins + "<trustkit-config/>"), "the pins are enforced"),
        (config("b.test", "<trustkit-config><report-uri>http://r.test</report-uri></trustkit-config>"), "https URL"),
    ])
    func whatIsLeftOutIsNamedAndLoosensNothing(body: String, words: String) throws {
        let result: AndroidImport = try imported(body + "\n" + Self.config("a.test", Self.pins))
        #expect(result.notes.contains { $0.line == 2 && $0.message.contains(words) }, "\(result.notes)")
        #expect(try result.pins("a.test") == [Self.hash] && result.policy.additionalAnchors.isEmpty)
        #expect(try imported(Self.config("a.test", Self.pins)).notes.isEmpty)
    }

    @Test(arguments: [
        (config("a.test", "<pin-set><pin digest='SHA-256'>YOUR_PIN!</pin></pin-set>"), "is not a hash"),
        (config("a.test", "<pin-set><pin digest='SHA-1'>\(hash)</pin></pin-set>"), "SHA-256"),
        (config("a.test", "<pin-set expiration='2027-02-30'>\(pin)</pin-set>"), "is not a day"),
        (config("a.test", "<pinset>\(pin)</pinset>"), "did you mean <pin-set>?"),
        (config("a.test", pin), "can't stand in <domain-config>"), (base(pins), "can't stand in <base-config>"),
        (config("a.test", pins + "<pin-set/>"), "appears twice"), (base("") + base(""), "appears twice"),
        (config("a.test") + config("A.test."), "also named on line 2"), (config("*.a.test", pins), "wildcards"),
        ("<domain-config>\(pins)</domain-config>", "names no host"), ("<base-config></domain-config>", "is open"),
        ("<domain-config><domain includeSubDomains='true'>a.test</domain></domain-config>", "did you mean"),
        ("<domain-config includeSubdomains='true'><domain>a.test</domain></domain-config>", "on each <domain>"),
        ("<base-config cleartextTrafficPermitted='maybe'/>", "write true or false"),
        (config("a.test", trust("system", "@raw/absent")), "no such file"),
        (config("a.test", trust("@raw/../raw/ca")), "@raw/NAME"), (config("a.test", trust("user")), "no root"),
        (config("a.test", trust()), "no root"), (config("a.test", transparency), "--log-list"),
    ])
    func aMistakeFailsWithItsLine(body: String, words: String) throws {
        let error: PolicyError = try #require(throws: PolicyError.self) { try imported(body) }
        #expect(error.findings.contains { $0.line == 2 && $0.message.contains(words) }, "\(error)")
    }

    @Test func inheritanceCannotMultiplyWithoutBound() throws {
        let hosts: String = (0..<2000).map { "<domain>h\($0).test</domain>" }.joined()
        let body: String = Self.config(
            "a.test", hosts + "<pin-set>\(String(repeating: Self.pin, count: 1000))</pin-set>")
        #expect(#expect(throws: PolicyError.self) { try imported(body) }?.description.contains("32 MiB") == true)
    }

    /// The expected hosts and pins are picked out of the text, apart from the importer's reader.
    @Test(.enabled(if: Locations.usesCorpora)) func realAppsKeepTheirPins() throws {
        let files: [URL] = try FileManager.default.contentsOfDirectory(
            at: Locations.corpora.appending(path: "app-configs"), includingPropertiesForKeys: nil
        ).filter { $0.pathExtension == "xml" }
        var pinned: Int = 0
        for file in files {
            let result = try AndroidImport(contentsOf: file)
            for config in try String(contentsOf: file, encoding: .utf8).split(separator: "<domain-config").dropFirst() {
                let pins: [String] = try config.matches(of: #/>([^<>]+)</pin>/#).map {
                    try SPKIHash(String($0.1)).base64
                }
                for domain in config.matches(of: #/includeSubdomains="true">([^<>]+)</domain>/#) {
                    #expect(try result.pins(String(domain.1)) == pins && result.pins("x.y.\(domain.1)") == pins)
                    if !pins.isEmpty { pinned += 1 }
                }
            }
        }
        #expect(files.count >= 6 && pinned >= 8)
    }
}

extension AndroidImport {
    fileprivate func rules(_ host: String) throws -> HostRules { policy.rules(for: try HostName(host)) }

    fileprivate func pins(_ host: String) throws -> [String] {
        try rules(host).pinSets.flatMap(\.pins).map(\.keyHash.base64)
    }

    fileprivate func says(_ words: String) -> Bool { notes.contains { $0.message.contains(words) } }
}
