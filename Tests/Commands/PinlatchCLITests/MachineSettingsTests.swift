import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// OpenSSL and libcurl read these settings once for a process, so each case runs the command.
struct MachineSettingsTests {
    @Test(.enabled(if: Program.curl.isUsable))
    func noSessionKeysAreLogged() async throws {
        let bench = try Bench()
        let server = try TestServer(identity: bench.identity)
        let environment: [String: String?] = ["SSLKEYLOGFILE": try bench.folder.write("keys", "").path]
        #expect(try await fetch(server, on: bench, environment).status == 0)
        #expect(try bench.contents(of: "keys").isEmpty)
        try await curl(server, on: bench, environment)
        #expect(try !bench.contents(of: "keys").isEmpty)
    }

    @Test(
        .enabled(if: Program.curl.isUsable),
        arguments: [
            (TLSProtocolVersion.tls10, "ECDHE-ECDSA-AES128-SHA", "tls-version"),
            (.tls12, "ECDHE-ECDSA-NULL-SHA", "cipher-suite"),
        ])
    func aLooseOpenSSLConfigurationLoosensNothing(version: TLSProtocolVersion, suite: String, code: String) async throws
    {
        let bench = try Bench()
        let server = try TestServer(
            identity: bench.identity, versions: version...version, cipherSuites: [suite])
        let settings: String = """
            openssl_conf = top
            [top]
            ssl_conf = ssl
            [ssl]
            system_default = loose
            [loose]
            MinProtocol = TLSv1
            CipherString = ALL:eNULL:@SECLEVEL=0
            """
        let environment: [String: String?] = ["OPENSSL_CONF": try bench.folder.write("loose.cnf", settings).path]
        #expect(try await fetch(server, on: bench, environment).errors.contains("refused (\(code))"))
        try await curl(server, on: bench, environment)
        #expect(server.requests.count == 1)
    }

    @Test func aNarrowOpenSSLConfigurationDoesNotMakeAnOriginLookLikeAProxy() async throws {
        let bench = try Bench()
        let settings: String =
            "openssl_conf=a\n[a]\nssl_conf=b\n[b]\nsystem_default=c\n[c]\nCipherString=ECDHE-RSA-AES128-GCM-SHA256"
        let environment: [String: String?] = ["OPENSSL_CONF": try bench.folder.write("narrow.cnf", settings).path]
        #expect(try await fetch(TestServer(identity: bench.identity), on: bench, environment).status == 0)
    }

    @Test(arguments: [
        "ECDHE-ECDSA-AES256-SHA384", "ECDHE-ECDSA-AES128-SHA256", "ECDHE-RSA-AES256-SHA384", "ECDHE-RSA-AES128-SHA256",
    ])
    func aCBCSuiteIsOfferedUnlessTheMachineRulesItOut(suite: String) async throws {
        let bench = try Bench()
        let identity = try bench.authority.issue(
            for: Bench.host, key: suite.contains("RSA") ? TestKey(.rsa(bits: 2048)) : nil)
        let server = try TestServer(identity: identity, versions: .tls12 ... .tls12, cipherSuites: [suite])
        #expect(try await fetch(server, on: bench, machine("", on: bench)).status == 0)
        let errors = try await fetch(server, on: bench, machine("CipherString=ECDHE+AESGCM", on: bench)).errors
        #expect(errors.contains("refused (cipher-suite)") && errors.contains("rules out") && errors.contains(suite))
    }

    @Test(arguments: [
        ("MinProtocol=TLSv1.3", TLSProtocolVersion.tls12, "(tls-version)"),
        ("MaxProtocol=TLSv1.2", .tls13, "(tls-version)"), ("Protocol=-TLSv1.2", .tls12, "(tls-version)"),
        ("CipherString=DHE", .tls12, "(tls-version)"), ("Ciphersuites=TLS_AES_128_CCM_SHA256", .tls13, "(tls-version)"),
        ("Groups=P-384", .tls12, "(cipher-suite)"), ("SignatureAlgorithms=ECDSA+SHA384", .tls13, "(cipher-suite)"),
        ("CipherString=DEFAULT:@SECLEVEL=4", .tls13, "refused ("),
        ("MaxProtocol=TLSv1.1", .tls12, "no version of TLS in common"),
        ("CipherString=DHE\nCiphersuites=TLS_AES_128_CCM_SHA256", .tls12, "no cipher suite in common"),
        ("Groups=X448", .tls13, "no key exchange group in common"),
        ("Groups=brainpoolP256r1", .tls12, "no key exchange group in common"),
        ("SignatureAlgorithms=ed448", .tls13, "no signature algorithm in common"),
    ])
    func aStricterMachineIsObeyed(setting: String, version: TLSProtocolVersion, words: String) async throws {
        let bench = try Bench()
        let server = try TestServer(identity: bench.identity, versions: version...version)
        let errors = try await fetch(server, on: bench, machine(setting, on: bench)).errors
        #expect(errors.contains(words) && errors.contains("this machine"), "\(errors)")
        #expect(server.requests.isEmpty)
        #expect(try await fetch(server, on: bench, machine("", on: bench)).status == 0)
    }

    @Test func whatBothAllowIsUsed() async throws {
        let bench = try Bench()
        let server = try TestServer(identity: bench.identity)
        let settings = "Ciphersuites=TLS_CHACHA20_POLY1305_SHA256\nGroups=P-384\nSignatureAlgorithms=ECDSA+SHA256"
        #expect(try await fetch(server, on: bench, machine(settings, on: bench)).status == 0)
        #expect(server.handshakes.map(\.cipherSuite) == ["TLS_CHACHA20_POLY1305_SHA256"])
    }

    @Test func theMachinesSecurityLevelHoldsForTheChain() async throws {
        let bench = try Bench()
        let strict = try machine("CipherString=DEFAULT:@SECLEVEL=3", on: bench)
        let issuer = try bench.authority.intermediate(key: TestKey(.rsa(bits: 2048)))
        let server = try TestServer(identity: issuer.issue(for: Bench.host))
        let errors = try await fetch(server, on: bench, strict).errors
        #expect(errors.contains("refused (weak-key)") && errors.contains("security level 3"), "\(errors)")
        #expect(try await fetch(server, on: bench, machine("", on: bench)).status == 0)
        #expect(try await fetch(TestServer(identity: bench.identity), on: bench, strict).status == 0)
    }

    @Test(arguments: [
        (
            TLSProtocolVersion.tls10, "ECDHE-RSA-AES128-SHA",
            "<key>NSExceptionMinimumTLSVersion</key><string>TLSv1.0</string>"
        ),
        (.tls12, "AES128-GCM-SHA256", "<key>NSExceptionRequiresForwardSecrecy</key><false/>"),
    ])
    func onlyAnExceptionGoesBelowTheMachine(version: TLSProtocolVersion, suite: String, exception: String) async throws
    {
        let bench = try Bench()
        let identity = try bench.authority.issue(for: Bench.host, key: TestKey(.rsa(bits: 2048)))
        let server = try TestServer(identity: identity, versions: version...version, cipherSuites: [suite])
        func status(_ keys: String, _ settings: String) async throws -> Program.Outcome {
            try bench.writePolicy("ats.plist", own: "", beside: Bench.dictionary("NSAppTransportSecurity", keys))
            return try await fetch(server, on: bench, machine(settings, on: bench), ["--policy", "ats.plist"])
        }
        let strict = "MinProtocol=TLSv1.2\nCipherString=ECDHE+AESGCM"
        let named = Bench.dictionary("NSExceptionDomains", Bench.dictionary(Bench.host, exception))
        let broad = "<key>NSAllowsArbitraryLoads</key><true/>"
        #expect(try await status(named, strict).status == 0)
        #expect(try await status(broad, "").status == 0)
        #expect(try await status(broad, strict).errors.contains("this machine's OpenSSL configuration rules out"))
    }

    @Test(
        arguments: [
            ("CipherString=DEFAULT:@SECLEVEL=2", TLSProtocolVersion.tls10, nil, "(tls-version)"),
            ("CipherString=DEFAULT:@SECLEVEL=0", .tls10, nil, nil),
            (
                "CipherString=DEFAULT:@SECLEVEL=3", .tls13, "<key>NSExceptionRequiresForwardSecrecy</key><false/>",
                "level 3"
            ),
            ("MinProtocol=TLSv1.3", .tls12, "<key>NSExceptionMinimumTLSVersion</key><string>TLSv1.2</string>", nil),
            ("MinProtocol=TLSv1.3", .tls12, "<key>NSExceptionAllowsInsecureHTTPLoads</key><true/>", "(tls-version)"),
        ] as [(String, TLSProtocolVersion, String?, String?)])
    func aPolicyGoesBelowTheMachineOnlyInWhatItNames(
        setting: String, version: TLSProtocolVersion, exception: String?, words: String?
    ) async throws {
        let bench = try Bench()
        let identity = try bench.authority.issue(for: Bench.host, key: TestKey(.rsa(bits: 2048)))
        let server = try TestServer(identity: identity, versions: version...version)
        let keys = exception.map { Bench.dictionary("NSExceptionDomains", Bench.dictionary(Bench.host, $0)) }
        try bench.writePolicy(
            "ats.plist", own: "",
            beside: Bench.dictionary("NSAppTransportSecurity", keys ?? "<key>NSAllowsArbitraryLoads</key><true/>"))
        let outcome = try await fetch(server, on: bench, machine(setting, on: bench), ["--policy", "ats.plist"])
        #expect(words.map(outcome.errors.contains) ?? (outcome.status == 0), "\(outcome.errors)")
    }

    private func machine(_ settings: String, on bench: Bench) throws -> [String: String?] {
        let text = "openssl_conf=a\n[a]\nssl_conf=b\n[b]\nsystem_default=c\n[c]\nOptions=Bugs\n\(settings)\n"
        return ["OPENSSL_CONF": try bench.folder.write(UUID().uuidString, text).path]
    }

    private func fetch(
        _ server: TestServer, on bench: Bench, _ environment: [String: String?], _ options: [String] = []
    ) async throws
        -> Program.Outcome
    {
        try await bench.run(
            ["fetch", bench.url(server), "--roots", "roots.pem"] + options + bench.route(to: server),
            environment: environment)
    }

    /// The control: curl obeys the same settings.
    private func curl(_ server: TestServer, on bench: Bench, _ environment: [String: String?]) async throws {
        try await Program.curl.output(
            ["-sk", "--tlsv1.0", bench.url(server)] + bench.route(to: server), environment: environment)
    }
}
