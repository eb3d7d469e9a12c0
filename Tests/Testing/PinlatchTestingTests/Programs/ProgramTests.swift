import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct ProgramTests {
    let shell: Program = .named("sh")

    @Test func aRunGivesItsStatusAndBothStreams() async throws {
        let outcome: Program.Outcome = try await shell.run(
            ["-c", "cat; echo $WORD >&2; exit 3"], input: Data("in".utf8), environment: ["WORD": "err"])
        #expect((outcome.status, outcome.output, outcome.errors) == (3, "in", "err\n"))
        #expect(try await shell.run(["-c", "kill -TERM $$"]).status == 143)
    }

    @Test func aMissingProgramOrASlowOneIsAnError() async throws {
        await #expect(throws: TestKitError("no-such-program is not installed")) {
            try await Program.named("no-such-program").run([])
        }
        let error: TestKitError? = await #expect(throws: TestKitError.self) {
            try await shell.run(["-c", "sleep 60"], timeLimit: .milliseconds(50))
        }
        #expect(error?.description.contains("waited") == true)
    }

    @Test(.enabled(if: Program.curl.isUsable))
    func droppingAProcessEndsItsChildren() async throws {
        let gate = try ReplyGate()
        let server = try TestServer(identity: nil) { _ in .ok.held(by: gate) }
        let parent = try ChildProcess(shell, ["-c", "curl -q -s \(server.url()) & wait"])
        try await server.waitForRequests(1)
        #expect(server.openConnectionCount == 1)
        _ = consume parent
        try await server.waitUntilIdle()
    }
}

@Suite(.enabled(if: hasOutsideClients))
struct OutsideServerTests {
    let root: TestAuthority
    let identity: TestIdentity

    init() throws {
        root = try TestAuthority()
        identity = try root.intermediate().issue(for: "a.test")
    }

    @Test(.enabled(if: Program.nginx.isUsable), arguments: [true, false])
    func nginxServesAndLogs(http2: Bool) async throws {
        let nginx = try await Nginx(
            identity: identity, http2: http2, versions: [.tls12], configuration: "location /tea { return 418; }")
        #expect(try await curl(nginx.url(host: "a.test"), trusting: [root.certificate]).output == "ok")
        _ = try await curl(nginx.url(host: "a.test", path: "/tea"), trusting: [root.certificate])
        let version: String = http2 ? "HTTP/2.0" : "HTTP/1.1"
        #expect(
            try await nginx.waitForRequests(2).map { "\($0.target) \($0.status) \($0.httpVersion) \($0.tlsVersion)" }
                == ["/ 200 \(version) TLSv1.2", "/tea 418 \(version) TLSv1.2"])
    }

    @Test(.enabled(if: Program.nginx.isUsable))
    func aBadNginxConfigurationIsReported() async {
        let error: TestKitError? = await #expect(throws: TestKitError.self) {
            try await Nginx(identity: identity, configuration: "nonsense on;")
        }
        #expect(error?.description.contains("unknown directive") == true)
    }

    @Test(arguments: [TLSProtocolVersion.tls10, .tls12, .tls13])
    func openSSLServesAndRecords(version: TLSProtocolVersion) async throws {
        let server = try await OpenSSLServer(identity: identity, versions: version...version)
        let options: [String] = ["--tlsv1.0", "--ciphers", "DEFAULT:@SECLEVEL=0"]
        #expect(
            try await curl(server.url(host: "a.test"), trusting: [TestAuthority().certificate], options).status == 60)
        for path in ["/one", "/two"] {
            #expect(
                try await curl(server.url(host: "a.test", path: path), trusting: [root.certificate], options).output
                    == "ok")
        }
        #expect(server.requests.map { $0.prefix(8) } == ["GET /one", "GET /two"])
    }

    @Test(.enabled(if: Program.mitmdump.isUsable))
    func mitmproxyCapturesOnlyAClientThatTrustsIt() async throws {
        let server = try TestServer(identity: identity)
        let proxy = try await Mitmproxy(upstreamRoots: [root.certificate])
        let url: URL = try server.url(host: "a.test")
        #expect(try await curl(url, trusting: [root.certificate], proxy: proxy.url).status == 60)
        try await proxy.waitForRefusals(1)
        #expect(try proxy.requests.isEmpty)

        let options: [String] = ["-H", "Authorization: token", url.absoluteString]
        #expect(try await curl(url, trusting: [proxy.authority], proxy: proxy.url, options).output == "okok")
        #expect(try proxy.requests.map { $0.headers["authorization"] } == ["token", "token"])
        #expect(server.requests.count == 2)
    }
}
