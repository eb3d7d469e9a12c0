import Foundation
import PinlatchTesting
import PinlatchTrust
import Testing

struct SigningTests {
    private typealias XML = UpdateBench
    private let bench: UpdateBench

    init() throws { bench = try UpdateBench() }

    @Test func everyFileGoesInlineAndNoPrivateKeyDoes() throws {
        let first = try TestAuthority()
        let second = try TestAuthority()
        let crl: TestRevocationList = try first.revocationList()
        let logs = try TestLogList([TestLog()])
        let mixed: String = first.certificate.pem + first.key.pem
        try bench.folder.write("one.pem", mixed)
        try bench.folder.write("two.pem", mixed + second.certificate.pem)
        try bench.folder.write("crl.pem", crl.pem + first.key.pem)
        try bench.folder.write("logs.json", logs.json)
        let inline: String = "<key>Certificate</key><data>\(Data(mixed.utf8).base64EncodedString())</data>"
        let entry: String =
            XML.array("Anchors", "one.pem", "two.pem") + XML.array("RevocationLists", "crl.pem")
            + "<key>Pins</key><array><dict>\(inline)</dict></array><key>RequiresCertificateTransparency</key><true/>"
        let identity: String = XML.string("Certificate", "absent.pem") + XML.string("PrivateKey", "absent.key")
        let plist: Data = bench.plist(
            own: XML.dict("Domains", XML.dict("a.test", entry)) + XML.array("AdditionalAnchors", "one.pem")
                + XML.dict("CertificateTransparency", XML.string("LogList", "logs.json"))
                + XML.dict("ClientIdentities", XML.dict("a.test", identity)),
            beside: XML.string("APIToken", "hunter2"))
        let update: Data = try bench.key.sign(policyAt: bench.folder.write("Info.plist", plist))

        let next: TransportPolicy = try bench.bundled.applying(update: update, over: 0)
        let rules: HostRules = next.rules(for: try HostName("a.test"))
        #expect(rules.anchors?.anchors.map(\.certificate) == [first, first, second].map(\.certificate))
        #expect(rules.pinSets.first?.pins == [Pin(certificate: first.certificate)])
        #expect(rules.revocationLists == [crl.list] && rules.transparency?.logList == logs.list)
        #expect(next.additionalAnchors == [first.certificate])

        let payload = String(decoding: try EnvelopeFields(update).plist(), as: UTF8.self)
        #expect(!payload.contains("hunter2") && !payload.contains("ClientIdentities"))
        let files: [Data] = payload.matches(of: #/<data>([^<]*)/#).compactMap { Data(base64Encoded: String($0.1)) }
        let both = Data((first.certificate.pem + second.certificate.pem).utf8)
        #expect(
            files == [first.certificate.der, both, crl.der, first.certificate.der, first.certificate.der, logs.json])
    }

    @Test func anUpdateNamesItsHostsInASCII() throws {
        let pins = try UpdateBench.array("Pins", TestKey().hash.description)
        let exception = UpdateBench.dict("NSExceptionDomains", UpdateBench.dict("müller.test", ""))
        let plist = bench.plist(
            own: UpdateBench.dict("Domains", UpdateBench.dict("Bücher.test", pins)),
            beside: UpdateBench.dict("NSAppTransportSecurity", exception))
        let payload = try EnvelopeFields(bench.key.sign(plist: plist)).plist()
        #expect(payload.allSatisfy { $0 < 0x80 })
        for name in ["xn--bcher-kva.test", "xn--mller-kva.test"] {
            #expect(String(decoding: payload, as: UTF8.self).contains("<key>\(name)</key>"))
        }
        let error = #expect(throws: PolicyError.self) {
            try bench.key.sign(plist: bench.plist(url: "https://b%C3%BCcher.test/"))
        }
        #expect(error?.description.contains("write its xn-- form") == true)
    }

    @Test func aBareRootKeepsItsRulesAndItsText() throws {
        let exception: String = XML.dict("a.test", XML.string("NSExceptionMinimumTLSVersion", "TLSv1.3"))
        let reports: String = XML.dict("a.test", XML.array("ReportURLs", "https://r.test/?a=1&amp;b=2"))
        let plist: Data = bench.plist(
            expires: "2999-01-01T00:00:00.5Z", own: XML.dict("Domains", reports),
            beside: XML.dict("NSExceptionDomains", exception))
        let next: TransportPolicy = try bench.bundled.applying(update: bench.key.sign(plist: plist), over: 0)
        let rules: HostRules = next.rules(for: try HostName("a.test"))
        #expect(rules.minimumTLS == .tls13 && rules.reporting?.urls.first?.query == "a=1&b=2")
        #expect(try next.expires == TransportPolicy(plist: plist).expires)
    }

    @Test func whatNoAppWouldTakeOrMustNotBePublishedIsRefused() throws {
        let secret = try TestKey()
        let data: String = "<key>Note</key><data>\(secret.der.base64EncodedString())</data>"
        let cases: [(String, Data)] = [
            ("add Pinlatch > Updates", bench.plist(url: nil)),
            ("higher Pinlatch > Serial", bench.plist(serial: 0)),
            ("has no Pinlatch > Expires", bench.plist(expires: nil)),
            ("expired at 2020", bench.plist(expires: "2020-01-01")),
            ("can't read", bench.plist(own: XML.array("AdditionalAnchors", "absent.pem"))),
            ("would weaken", bench.plist(beside: XML.dict("NSPinnedDomain", ""))),
            (
                "holds a private key",
                bench.plist(beside: XML.dict("NSAppTransportSecurity", XML.string("Note", secret.pem)))
            ),
            ("may be a secret", bench.plist(beside: XML.dict("NSAppTransportSecurity", data))),
        ]
        for (words, plist) in cases {
            let error: PolicyError? = #expect(throws: PolicyError.self) {
                try bench.key.sign(plist: plist, relativeTo: bench.folder.url)
            }
            #expect(error?.description.contains(words) == true, "\(words): \(error?.description ?? "")")
        }
    }

    @Test func aKeyThatThePolicyDoesNotListIsWarnedOf() throws {
        var warnings: [String] = []
        _ = try bench.key.sign(plist: bench.plist()) { warnings.append($0.keyPath) }
        #expect(warnings.isEmpty)
        _ = try UpdateSigningKey().sign(plist: bench.plist()) { warnings.append($0.keyPath) }
        #expect(warnings == ["Pinlatch > Updates > SigningKeys"])
    }

    @Test func aKeyFileIsPrivateAndNeverOverwritten() throws {
        let file: URL = bench.folder.url.appending(path: "update.key")
        let link: URL = bench.folder.url.appending(path: "link.key")
        try bench.key.write(to: file)
        try FileManager.default.createSymbolicLink(atPath: link.path, withDestinationPath: "absent.key")
        for taken in [file, link] {
            let error: InvalidUpdateKey? = #expect(throws: InvalidUpdateKey.self) {
                try UpdateSigningKey().write(to: taken)
            }
            #expect(error?.description.contains("never overwritten") == true)
        }
        #expect(try FileManager.default.attributesOfItem(atPath: file.path)[.posixPermissions] as? Int == 0o600)
        #expect(try UpdateSigningKey(contentsOf: file).publicKey == bench.key.publicKey)
    }

    @Test func onlyAnEd25519PrivateKeyIsRead() throws {
        for text in [try TestKey().pem, try TestKey(.ed448).pem, "\(bench.key.publicKey)", ""] {
            let error: InvalidUpdateKey? = #expect(throws: InvalidUpdateKey.self) {
                try UpdateSigningKey(contentsOf: bench.folder.write("other.key", text))
            }
            #expect(error?.description.contains("Ed25519 private key") == true)
        }
    }

    @Test func aKeyShowsOnlyItsPublicHalf() {
        #expect(String(reflecting: bench.key) == "signing key for \(bench.key.publicKey)")
        #expect(Mirror(reflecting: bench.key).children.map(\.label) == ["publicKey"])
    }
}
