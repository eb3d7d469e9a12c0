import Foundation
import PinlatchOpenSSL
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// An operator's everyday commands.
struct OperatingTests {
    let bench: Bench

    init() throws { bench = try Bench() }

    private func updates(_ keys: [UpdateSigningKey], host: String = "u.test", extra: String = "") -> String {
        let list = keys.map { "<string>\($0.publicKey)</string>" }.joined()
        return Bench.dictionary(
            "Updates",
            "<key>URL</key><string>https://\(host)/p</string><key>SigningKeys</key><array>\(list)</array>" + extra)
    }

    private func domain(_ entry: String, host: String = Bench.host) -> String {
        Bench.dictionary("Domains", Bench.dictionary(host, entry))
    }

    private func anchors(_ files: String...) -> String {
        "<key>Anchors</key><array>\(files.map { "<string>\($0)</string>" }.joined())</array>"
    }

    @Test func anUpdateIsSignedTwiceExaminedAndInstalled() async throws {
        let keys = try [UpdateSigningKey(), UpdateSigningKey()]
        for (key, name) in zip(keys, ["a", "b"]) { try key.write(to: bench.folder.url.appending(path: name)) }
        let (old, spare, log) = (try TestKey().hash, try TestKey().hash, try TestLog())
        try bench.folder.write("logs.json", TestLogList([log]).json)
        let source = updates(keys, extra: "<key>Threshold</key><integer>2</integer>")
        try bench.writePolicy("app.plist", own: source + domain(Bench.pins(old, spare)))
        try bench.writePolicy(
            "next.plist",
            own: source + domain(Bench.pins(spare, bench.identity.key.hash))
                + Bench.dictionary("CertificateTransparency", "<key>LogList</key><string>logs.json</string>")
                + "<key>Serial</key><integer>1</integer><key>Expires</key><string>2999-01-01</string>")
        let signed = try await bench.shell(
            "pinlatch update sign next.plist --key a > one && pinlatch update sign one --key b > two")
        #expect(signed.status == 0 && signed.errors.contains("asks for 2 signatures"), "\(signed.errors)")

        let app = ["--policy", "app.plist", "--state", "state"]
        for command in ["verify", "install"] {
            let rejected = try await bench.run(["update", command, "one"] + app)
            #expect(rejected.status == 1 && rejected.errors.contains("rejected (bad-signature)"))
        }
        let shown = try await bench.run(["update", "show", "one"]).output
        #expect(
            shown.contains("not verified") && shown.contains("\(keys[0].publicKey)")
                && !shown.contains("\(keys[1].publicKey)"))

        struct Report: Decodable { let signers, changes: [String] }
        let report = try await bench.run(["update", "verify", "two", "--json"] + app).json(Report.self)
        let pins = "Pinlatch > Domains > \(Bench.host) > Pins: "
        #expect(report.signers == keys.map { "\($0.publicKey)" })
        #expect(
            report.changes.filter { $0.contains(pins) } == ["- \(pins)\(old)", "+ \(pins)\(bench.identity.key.hash)"])
        #expect(report.changes.contains { $0.hasPrefix("+") && $0.contains(log.id.base64EncodedString()) })

        let explain = ["explain", "https://\(Bench.host)/"] + app
        #expect(try await bench.run(explain).output.contains("\(old)"))
        #expect(try await bench.run(["update", "install", "two"] + app).output == "update 1 is installed\n")
        let explained = try await bench.run(explain).output
        #expect(explained.contains("stored update") && !explained.contains("\(old)"))
        #expect(try await bench.run(["update", "verify", "two"] + app).errors.contains("not-newer"))
        #expect(
            try await bench.run(["update", "install", "two", "--policy", "app.plist", "--state", "a/x"]).status == 2)
    }

    @Test func aBundleNeedsNoFileAndLeaksNoKeyUnasked() async throws {
        let device = try bench.authority.issueClient()
        try bench.folder.write("device.pem", device.chainPEM + device.key.pem)
        let files = "<key>Certificate</key><string>device.pem</string><key>PrivateKey</key><string>device.pem</string>"
        try bench.writePolicy(
            "app.plist",
            own: domain(anchors("roots.pem"), host: "bücher.test")
                + Bench.dictionary("ClientIdentities", Bench.dictionary("bücher.test", files)))
        let unasked = try await bench.run(["bundle", "app.plist"])
        #expect(unasked.status == 2 && unasked.output.isEmpty && unasked.errors.contains("--identities"))
        for choice in ["include", "omit"] {
            let plist = try await bench.run(["bundle", "app.plist", "--identities", choice]).outputData
            let rules = try TransportPolicy(plist: plist).rules(for: HostName("xn--bcher-kva.test"))
            #expect(
                plist.allSatisfy { $0 < 0x80 }
                    && rules.anchors?.anchors.map(\.certificate) == [bench.authority.certificate])
            #expect(rules.clientIdentity?.certificate == (choice == "include" ? device.certificate : nil))
        }
    }

    @Test func aBundleIsNeverLooserThanItsSource() async throws {
        let loose = Bench.dictionary("NSAppTransportSecurity", "<key>NSAllowsArbitraryLoads</key><true/>")
        for (stray, status) in [("", 0), ("<key>NSAllowsLocalNetworking</key><true/>", 2)] {
            try bench.folder.write(
                "Info.plist", "<plist><dict>\(loose)\(stray)<key>CFBundleName</key><string>a</string></dict></plist>")
            #expect(try await bench.run(["bundle", "Info.plist"]).status == status)
        }
    }

    @Test func lintFindsWhatWouldStrandTheApp() async throws {
        let certificates = [
            "old": try TestAuthority(validity: .expired), "weak": try TestAuthority(key: TestKey(.rsa(bits: 1024))),
            "spare": try TestAuthority(),
        ]
        for (name, authority) in certificates { try bench.folder.write(name, authority.certificate.pem) }
        let device = try bench.authority.issueClient()
        try bench.folder.write("device.pem", device.chainPEM + device.key.pem)
        try bench.folder.write("plain", TestAuthority { $0.extensions = [:] }.certificate.pem)
        let identity =
            "<key>Certificate</key><string>device.pem</string><key>PrivateKey</key><string>device.pem</string>"
        let source = updates([try UpdateSigningKey()], host: Bench.host)
        let cases: [(String, String?)] = [
            (domain(anchors("old")), "every anchor had expired"), (domain(anchors("old", "roots.pem")), nil),
            (
                domain("<key>Pins</key><array><dict><key>Certificate</key><string>old</string></dict></array>"),
                "every pinned certificate"
            ),
            (domain(anchors("weak", "roots.pem")), "too weak"), (domain(anchors("plain")), "no CA"),
            (source + domain(anchors("roots.pem")), "out of reach"),
            (source + domain(anchors("roots.pem", "spare")), nil),
            (
                source + Bench.dictionary("ClientIdentities", Bench.dictionary(Bench.host, identity)),
                "no client certificate"
            ),
        ]
        for (own, finding) in cases {
            try bench.writePolicy("p.plist", own: own)
            let outcome = try await bench.run(["lint", "--strict", "p.plist"])
            #expect(
                finding.map { outcome.status == 1 && outcome.output.contains($0) } ?? (outcome.status == 0),
                "\(outcome.output)")
        }
    }

    @Test func verifyNamesTheUsualMistakes() async throws {
        func verify(_ chain: String, host: String = Bench.host, policy: String = "right.plist") async throws -> String {
            let outcome = try await bench.run([
                "verify", "--host", host, "--chain", chain, "--roots", "roots.pem", "--policy", policy,
            ])
            return outcome.output + outcome.errors
        }
        try bench.writePolicy("p.plist", entry: Bench.pins(SPKIHash(bench.identity.certificate.der.sha256().hex)))
        #expect(try await verify("chain.pem", policy: "p.plist").contains("fingerprint"))
        #expect(try await !verify("chain.pem", policy: "wrong.plist").contains("fingerprint"))
        for (name, host, mend) in [
            ("DNS:192.0.2.7", "192.0.2.7", "with IP:192.0.2.7"), ("URI:https://a.test/", "a.test", "with DNS:a.test"),
        ] {
            try bench.folder.write(
                "odd.pem",
                bench.authority.issue(for: "x") { ($0.names, $0.extensions["subjectAltName"]) = ([], name) }.chainPEM)
            #expect(try await verify("odd.pem", host: host).contains(mend))
        }
        try bench.folder.write("other.pem", bench.authority.issue(for: "other.test").chainPEM)
        #expect(try await verify("other.pem", host: "other.test").contains("not pinned"))
        #expect(try await !verify("chain.pem").contains("not pinned"))
    }

    @Test func fetchContinuesAfterBeingKilled() async throws {
        let (gate, body) = (try ReplyGate(), TestResponse.generatedBytes(in: 0..<1000))
        let server = try TestServer(identity: bench.identity) { request in
            request.header("Range") == nil
                ? TestResponse(headers: ["ETag": "\"1\""], body: body).held(by: gate, afterBodyBytes: 400)
                : TestResponse(status: 206, headers: ["Content-Range": "bytes 400-999/1000"], body: Data(body[400...]))
        }
        let flags = ["-o", "out", "--continue", "--sha256", try body.sha256().hex]
        let first = try ChildProcess(
            .at(Bench.binary), ["fetch", bench.url(server), "--roots", "roots.pem"] + bench.route(to: server) + flags,
            in: bench.folder.url)
        try await first.wait(for: "a part") {
            (try? bench.contents(of: "out.pinlatch-part"))?.count == 400 ? true : nil
        }
        first.signal(SIGKILL)
        _ = try await first.waitForExit()
        #expect(try await bench.fetch(server, flags).status == 0 && bench.contents(of: "out") == body)
        #expect(
            try await bench.fetch(server, ["-o", "out", "-H", "Range: bytes=400-"]).status == 2
                && bench.contents(of: "out") == body)
        #expect(try await bench.fetch(server, ["--continue"]).status == 2 && server.requests.count == 3)
    }
}
