import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// OpenSSL and libcurl read these settings once for a process, so each case runs the command.
struct MachineSettingsTests {
    @Test(.enabled(if: Program.curl.isUsable))
    func noSessionKeysAreLogged() async throws {
        let bench: Bench = try Bench()
        let server: TestServer = try TestServer(identity: bench.identity)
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
        let bench: Bench = try Bench()
        let server: TestServer = try TestServer(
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
        let bench: Bench = try Bench()
        let settings: String =
            "openssl_conf=a\n[a]\nssl_conf=b\n[b]\nsystem_default=c\n[c]\nCipherString=ECDHE-RSA-AES128-GCM-SHA256"
        let environment: [String: String?] = ["OPENSSL_CONF": try bench.folder.write("narrow.cnf", settings).path]
        #expect(try await fetch(TestServer(identity: bench.identity), on: bench, environment).status == 0)
    }

    private func fetch(_ server: TestServer, on bench: Bench, _ environment: [String: String?]) async throws
        -> Program.Outcome
    {
        try await bench.run(
            ["fetch", bench.url(server), "--roots", "roots.pem"] + bench.route(to: server), environment: environment)
    }

    /// The control: curl obeys the same settings.
    private func curl(_ server: TestServer, on bench: Bench, _ environment: [String: String?]) async throws {
        try await Program.curl.output(
            ["-sk", "--tlsv1.0", bench.url(server)] + bench.route(to: server), environment: environment)
    }
}
