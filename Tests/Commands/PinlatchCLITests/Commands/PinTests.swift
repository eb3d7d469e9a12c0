import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct PinTests {
    private static let opensslPin: String =
        "openssl pkey -in key.pem -pubout -outform DER | openssl dgst -sha256 -binary | openssl base64"

    private func pins(in outcome: Program.Outcome) -> [String] {
        outcome.output.split(separator: "\n").map { String($0.prefix { $0 != " " }) }
    }

    @Test(.enabled(if: Program.openssl.isUsable), arguments: [TestKey.Algorithm.p256, .rsa(bits: 2048), .ed25519])
    func everyFormOfAKeyHasThePinThatOpenSSLComputes(algorithm: TestKey.Algorithm) async throws {
        let bench = try Bench()
        try bench.folder.write("key.pem", TestKey(algorithm).pem)
        try bench.folder.write("pass", "open sesame\n")
        let request: String = "req -key key.pem -subj /CN=a.test"
        var forms: [String] = [
            "pkey -in key.pem", "pkey -in key.pem -outform DER", "pkey -in key.pem -pubout -text",
            "pkey -in key.pem -pubout -outform DER", "pkey -in key.pem -aes256 -passout file:pass",
            "pkcs8 -topk8 -in key.pem -outform DER -passout file:pass", "\(request) -new", "\(request) -new -newhdr",
            "\(request) -new -outform DER", "\(request) -x509 -text", "\(request) -x509 -outform DER",
            "\(request) -x509 | openssl x509 -addtrust serverAuth",
        ]
        if algorithm != .ed25519 {
            forms += ["pkey -in key.pem -traditional", "pkey -in key.pem -traditional -aes128 -passout file:pass"]
        }
        if algorithm == .rsa(bits: 2048) {
            forms += ["rsa -in key.pem -RSAPublicKey_out", "rsa -in key.pem -RSAPublicKey_out -outform DER"]
        }
        let script: String = forms.enumerated().map { "openssl \($1) >\($0) && " }.joined() + Self.opensslPin
        let made: Program.Outcome = try await bench.shell(script)
        try #require(made.status == 0, "\(made.errors)")

        let outcome: Program.Outcome = try await bench.run(
            ["pin", "--passphrase-file", "pass"] + forms.indices.map(String.init))
        #expect(outcome.errors == "")
        #expect(pins(in: outcome) == forms.map { _ in "sha256/" + made.output.dropLast() })
        #expect(outcome.output.components(separatedBy: "  CN=a.test\n").count == 7)
    }

    @Test(arguments: [String.Encoding.utf8, .utf16])
    func aMixedFileListsEachKeyOnceInOrder(encoding: String.Encoding) async throws {
        let bench = try Bench()
        let spare = try TestKey()
        let text: String =
            "Bag Attributes\n-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n"
            + bench.identity.key.pem + bench.identity.certificate.pem + bench.authority.certificate.pem + spare.pem
        try bench.folder.write("mixed", #require(text.replacing("\n", with: "\r\n  ").data(using: encoding)))
        #expect(
            try await bench.run(["pin", "mixed"]).output == """
                \(bench.identity.key.hash)  CN=\(Bench.host)
                \(bench.authority.key.hash)  \(bench.authority.certificate.subject)
                \(spare.hash)  (P-256 private key)

                """)
        let listing = try await bench.run(["pin", "mixed", "--json"]).json([String: [[String: String?]]].self)
        #expect(listing["keys"]?.map { $0["kind"] } == ["certificate", "certificate", "private-key"])
    }

    @Test(
        .enabled(if: Program.openssl.isUsable),
        arguments: [
            ("pinlatch pin", "at least one FILE or URL"), ("pinlatch pin right.plist", "no key found"),
            (": >f; pinlatch pin f", "no key found"), ("pinlatch pin key.pem none", "can't read"),
            ("(cat roots.pem; head -3 key.pem) >f; pinlatch pin f", "PEM block 2 has no END line"),
            ("(cat key.pem; sed 1d roots.pem) >f; pinlatch pin f", "PEM block 2 has no BEGIN line"),
            ("(cat key.pem; sed 3d roots.pem) >f; pinlatch pin f", "PEM block 2: can't read the certificate"),
            ("sed s/CERTIFICATE/OTHER/ roots.pem >f; pinlatch pin f", "OTHER can't be read"),
            ("openssl pkey -in key.pem -aes256 -passout pass:a >f; pinlatch pin f", "--passphrase-file"),
            ("openssl pkcs8 -topk8 -in key.pem -outform DER -passout pass:a >f; pinlatch pin f", "--passphrase-file"),
            (
                "openssl pkey -in key.pem -aes256 -passout pass:a >f; echo b >p; pinlatch pin f --passphrase-file p",
                "passphrase of the private key is wrong"
            ),
            (
                "openssl req -new -key key.pem -subj /CN=aaaa -outform DER | LC_ALL=C sed s/aaaa/aaab/ >f; pinlatch pin f",
                "no key found"
            ),
            (
                "openssl genpkey -genparam -algorithm DH -pkeyopt group:ffdhe2048 | sed /---/d | base64 -d >f; pinlatch pin f",
                "no key found"
            ),
            ("pinlatch pin key.pem --plist", "needs --host"), ("pinlatch pin key.pem --host a.test", "give both"),
            ("pinlatch pin key.pem --plist --json", "not both"), ("pinlatch pin key.pem --roots roots.pem", "to a URL"),
            ("pinlatch pin key.pem --with-cas", "give both"),
        ])
    func badInputPrintsNoPinAndSaysWhy(command: String, reason: String) async throws {
        let bench = try Bench()
        try bench.folder.write("key.pem", bench.identity.key.pem)
        let outcome: Program.Outcome = try await bench.shell(command)
        #expect(outcome.status == 2 && outcome.output.isEmpty)
        #expect(outcome.errors.contains(reason))
    }

    @Test func aNewKeyIsPrivateAndNeverOverwrites() async throws {
        let bench = try Bench()
        let made: Program.Outcome = try await bench.shell("umask 0; pinlatch pin --new-key spare.key")
        let saved: Data = try bench.contents(of: "spare.key")
        #expect(
            try made.output == "\(TestKey(pem: String(decoding: saved, as: UTF8.self)).hash)  (P-256 private key)\n")
        #expect(try await bench.shell("stat -c %a spare.key").output == "600\n")

        for command in ["pinlatch pin --new-key spare.key", "ln -s gone link; pinlatch pin --new-key link"] {
            let again: Program.Outcome = try await bench.shell(command)
            #expect(again.status == 2 && again.output.isEmpty && again.errors.contains("never overwritten"))
        }
        #expect(try bench.contents(of: "spare.key") == saved)
        #expect(try await bench.shell("pinlatch pin none --new-key other.key; test -e other.key").status == 1)
    }

    @Test func aPastedEntryPinsTheServerWhateverItsSubject() async throws {
        let bench = try Bench()
        let identity: TestIdentity = try bench.authority.issue(for: Bench.host) { $0.subject = [("CN", "a---> <b> -")] }
        try bench.folder.write("leaf.pem", identity.certificate.pem)
        let entry: [String] = ["pin", "leaf.pem", "--plist", "--host", Bench.host]
        #expect(try await bench.run(entry).errors.contains("no backup"))
        let outcome: Program.Outcome = try await bench.run(entry + ["--new-key", "spare.key"])
        #expect(outcome.errors == "" && !outcome.output.contains("a--"))
        try bench.writePolicy("pasted.plist", own: Bench.dictionary("Domains", outcome.output))
        #expect(try await bench.fetch(TestServer(identity: identity), ["--policy", "pasted.plist"]).status == 0)
        let other = try await bench.fetch(TestServer(identity: bench.identity), ["--policy", "pasted.plist"])
        #expect(other.errors.contains("refused (pin-mismatch)"))
    }

    @Test(arguments: [true, false])
    func anEntryPinsAChainsCAsOnlyWhenAsked(isURL: Bool) async throws {
        let bench = try Bench()
        let server = try TestServer(identity: bench.identity)
        try bench.folder.write("full.pem", bench.identity.certificate.pem + bench.authority.certificate.pem)
        let source = isURL ? [bench.url(server), "--roots", "roots.pem"] + bench.route(to: server) : ["full.pem"]
        let entry = ["--plist", "--host", Bench.host]
        let ca = "\(bench.authority.key.hash)"

        let plain = try await bench.run(["pin"] + source + entry)
        #expect(plain.output.contains("\(bench.identity.key.hash)") && !plain.output.contains(ca))
        #expect(plain.errors.contains("--with-cas pins them too") && plain.errors.contains("no backup"))
        for asking in ["--with-cas", "roots.pem"] {
            #expect(try await bench.run(["pin", asking] + source + entry).output.contains(ca))
        }
    }

    @Test func aServerGivesOnlyItsVerifiedChainAndGetsNoByte() async throws {
        let bench = try Bench()
        let stray: X509Certificate = try TestAuthority().certificate
        let server = try TestServer(identity: bench.identity.sending([stray]))
        let command: [String] = ["pin", bench.url(server)] + bench.route(to: server)
        let outcome: Program.Outcome = try await bench.run(command + ["--roots", "roots.pem"])
        #expect(pins(in: outcome) == ["\(bench.identity.key.hash)", "\(bench.authority.key.hash)"])

        let cases: [([String], String)] = [
            ([], "untrusted-chain"), (["--roots", "roots.pem", "--policy", "wrong.plist"], "pin-mismatch"),
        ]
        for (options, code) in cases {
            let refused: Program.Outcome = try await bench.run(command + options)
            #expect(refused.status == 1 && refused.output.isEmpty && refused.errors.contains("refused (\(code))"))
        }
        try await server.waitUntilIdle()
        #expect(server.connectionCount == 3 && server.receivedByteCount == 0)
    }
}
