import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct ProbeTests {
    private struct Findings: Decodable {
        struct Version: Decodable {
            let version: String
            let forwardSecrecy: Bool
        }
        struct Exception: Decodable {
            let minimumTLS: String
            let forwardSecrecy: Bool
            let plist: String
        }

        let verdict: String
        let code: String?
        let versions: [Version]
        let http2: Bool
        let chainVerified: Bool
        let exception: Exception?
        let furtherRefusal: String?
        let warnings: [String]
    }

    private let bench: Bench

    init() throws { bench = try Bench() }

    private func run(_ command: String, port: Int, scheme: String = "https", _ options: [String] = []) async throws
        -> Program.Outcome
    {
        let route: [String] = ["--roots", "roots.pem", "--resolve", "\(Bench.host):\(port):127.0.0.1"]
        return try await bench.run([command, "\(scheme)://\(Bench.host):\(port)/"] + route + options)
    }

    private func writeException(_ entry: String, to name: String) throws {
        let exceptions: String = Bench.dictionary("NSExceptionDomains", entry)
        try bench.writePolicy(name, own: "", beside: Bench.dictionary("NSAppTransportSecurity", exceptions))
    }

    @Test func aProtectedHostIsToldOfTheExceptionThatReachesIt() async throws {
        let server = try TestServer(identity: bench.identity)
        let own = Bench.dictionary("Domains", Bench.dictionary(Bench.host, "<key>Stapling</key><string>check</string>"))
        func probe(_ ats: String) async throws -> Program.Outcome {
            try bench.writePolicy("p.plist", own: own, beside: Bench.dictionary("NSAppTransportSecurity", ats))
            return try await run("probe", port: server.port, scheme: "http", ["--policy", "p.plist", "--json"])
        }
        let refused = try await probe("<key>NSAllowsArbitraryLoads</key><true/>").json(Findings.self)
        let exception = try #require(refused.exception)
        #expect(refused.code == "cleartext" && exception.minimumTLS == "1.2" && exception.forwardSecrecy)
        #expect(refused.warnings.contains { $0.contains("http goes around") })
        #expect(try await probe(Bench.dictionary("NSExceptionDomains", exception.plist)).status == 0)
    }

    @Test(arguments: [true, false])
    func aGoodServerIsAcceptedAndGetsNoRequest(speaksHTTP2: Bool) async throws {
        let server = try TestServer(identity: bench.identity, allowsHTTP2: speaksHTTP2)
        let outcome: Program.Outcome = try await run("probe", port: server.port, ["--policy", "right.plist"])
        #expect(outcome.status == 0 && outcome.errors == "")
        let expected: [String] = [
            "accepted: https://", "TLS 1.3  forward secret", "TLS 1.2  forward secret, TLS_ECDHE_ECDSA", "TLS 1.1  no",
            "TLS 1.0  no", "HTTP/2   \(speaksHTTP2 ? "yes" : "no")", "  verified chain\n    \(bench.identity.key.hash)",
        ]
        for line in expected { #expect(outcome.output.contains(line)) }
        try await server.waitUntilIdle()
        #expect(server.requests.isEmpty && (speaksHTTP2 || server.receivedByteCount == 0))
    }

    @Test(
        .enabled(if: Program.openssl.isUsable),
        arguments: [
            (TLSProtocolVersion.tls10, "ECDHE-RSA-AES128-SHA", "tls-version", true),
            (.tls11, "ECDHE-RSA-AES128-SHA", "tls-version", true), (.tls11, "AES128-SHA", "tls-version", false),
            (.tls12, "AES128-GCM-SHA256", "cipher-suite", false),
        ])
    func theExceptionIsTheNarrowestAndWorksWhenPasted(
        version: TLSProtocolVersion, suite: String, code: String, isForwardSecret: Bool
    ) async throws {
        let identity: TestIdentity = try bench.authority.issue(for: Bench.host, key: TestKey(.rsa(bits: 2048)))
        let server = try await OpenSSLServer(identity: identity, versions: .tls10...version, ciphers: suite)
        let outcome: Program.Outcome = try await run("probe", port: server.port, ["--json"])
        #expect(outcome.status == 1 && outcome.errors.hasPrefix("pinlatch: refused (\(code))"))
        let findings: Findings = try outcome.json(Findings.self)
        #expect(findings.versions.first?.version == "\(version)")
        #expect(findings.versions.allSatisfy { $0.forwardSecrecy == isForwardSecret })
        let exception: Findings.Exception = try #require(findings.exception)
        #expect(exception.minimumTLS == "\(version)" && exception.forwardSecrecy == isForwardSecret)
        #expect(server.requests.isEmpty)

        try writeException(exception.plist, to: "pasted.plist")
        #expect(try await run("fetch", port: server.port, ["--policy", "pasted.plist"]).output == "ok")
    }

    @Test(.enabled(if: Program.openssl.isUsable))
    func noExceptionIsOfferedForASuiteThatNoneAllows() async throws {
        let identity: TestIdentity = try bench.authority.issue(for: Bench.host, key: TestKey(.rsa(bits: 2048)))
        let server = try await OpenSSLServer(
            identity: identity, versions: .tls12 ... .tls12, ciphers: "ECDHE-RSA-CAMELLIA128-SHA256")
        let outcome: Program.Outcome = try await run("probe", port: server.port)
        #expect(outcome.status == 1 && outcome.output.contains("No exception can help: no handshake succeeded"))
    }

    @Test func aLoweredMinimumKeepsTheRestOfThePresentException() async throws {
        let server = try TestServer(identity: bench.identity, versions: .tls12 ... .tls12)
        let keys: String =
            "<key>NSIncludesSubdomains</key><true/><key>NSExceptionAllowsInsecureHTTPLoads</key><true/>"
            + "<key>NSExceptionMinimumTLSVersion</key><string>TLSv1.3</string>"
        try writeException(Bench.dictionary("example.test", keys), to: "strict.plist")
        let output: String = try await run("probe", port: server.port, ["--policy", "strict.plist"]).output
        #expect(output.contains("<string>TLSv1.2</string>") && output.contains("NSExceptionAllowsInsecureHTTPLoads"))
        #expect(!output.contains("NSIncludesSubdomains") && !output.contains("NSExceptionRequiresForwardSecrecy"))
    }

    @Test func anExceptionThatLeadsToAnotherRefusalIsNotOffered() async throws {
        let server = try TestServer(identity: bench.identity, versions: .tls11 ... .tls11)
        let wrong = try await run("probe", port: server.port, ["--json", "--policy", "wrong.plist"]).json(Findings.self)
        #expect(wrong.code == "tls-version" && wrong.furtherRefusal == "pin-mismatch" && wrong.exception == nil)
        let right = try await run("probe", port: server.port, ["--json", "--policy", "right.plist"]).json(Findings.self)
        #expect(right.furtherRefusal == nil && right.exception?.minimumTLS == "1.1")
    }

    @Test func anUntrustedServerIsSurveyedButItsChainIsMarked() async throws {
        let server = try TestServer(identity: .selfSigned(for: Bench.host))
        let outcome: Program.Outcome = try await run("probe", port: server.port)
        #expect(outcome.status == 1 && outcome.errors.hasPrefix("pinlatch: refused (untrusted-chain)"))
        for line in ["TLS 1.2  forward secret", "unverified chain", "No exception can help"] {
            #expect(outcome.output.contains(line))
        }
        try await server.waitUntilIdle()
        #expect(server.handshakes.isEmpty)
    }

    @Test func httpNeedsTheCleartextException() async throws {
        let server = try TestServer(identity: nil)
        let findings: Findings = try await run("probe", port: server.port, scheme: "http", ["--json"])
            .json(Findings.self)
        #expect(findings.code == "cleartext")
        try writeException(#require(findings.exception).plist, to: "pasted.plist")
        #expect(try await run("probe", port: server.port, scheme: "http", ["--policy", "pasted.plist"]).status == 0)
        #expect(try await run("pin", port: server.port, scheme: "http").errors.contains("use https"))
        try await server.waitUntilIdle()
        #expect(server.connectionCount == 2 && server.receivedByteCount == 0)
    }

    @Test func pinsThatAreAllOnTheLiveChainAreWarnedOf() async throws {
        let server = try TestServer(identity: bench.identity)
        try bench.writePolicy("live.plist", entry: Bench.pins(bench.identity.key.hash, bench.authority.key.hash))
        let outcome: Program.Outcome = try await run("probe", port: server.port, ["--policy", "live.plist"])
        #expect(outcome.status == 0 && outcome.errors.contains("lies outside the live chain"))
    }

    @Test(arguments: [TLSProtocolVersion.tls12, .tls13])
    func aServerThatDemandsAClientCertificateGetsNone(version: TLSProtocolVersion) async throws {
        let client: TestIdentity = try bench.authority.issueClient()
        try bench.folder.write("client.pem", client.chainPEM + client.key.pem)
        let files: String = ["Certificate", "PrivateKey"].map { "<key>\($0)</key><string>client.pem</string>" }.joined()
        try bench.writePolicy("m.plist", own: Bench.dictionary("ClientIdentities", Bench.dictionary(Bench.host, files)))
        let server = try TestServer(
            identity: bench.identity, versions: version...version,
            clientCertificates: .require([bench.authority.certificate]))
        let outcome: Program.Outcome = try await run("probe", port: server.port, ["--policy", "m.plist"])
        #expect(outcome.status == 0 && outcome.output.contains("asks for a client certificate"))
        #expect(try await run("pin", port: server.port, ["--policy", "m.plist"]).status == 0)
        try await server.waitUntilIdle()
        #expect(server.clientCertificatesSeen.isEmpty)
        #expect(try await bench.fetch(server, ["--policy", "m.plist"]).status == 0)
        #expect(server.clientCertificatesSeen.first == client.certificate)
    }

    @Test(arguments: [true, false])
    func aFailedPinIsNotReported(isReportOnly: Bool) async throws {
        let server = try TestServer(identity: bench.identity)
        let collector = try TestServer(identity: bench.authority.issue(for: "127.0.0.1"))
        let reporting: String =
            "<key>ReportOnly</key><\(isReportOnly)/>"
            + "<key>ReportURLs</key><array><string>\(try collector.url())</string></array>"
        try bench.writePolicy("told.plist", entry: Bench.pins(TestKey().hash, TestKey().hash) + reporting)
        for command in ["probe", "pin"] {
            let outcome: Program.Outcome = try await run(command, port: server.port, ["--policy", "told.plist"])
            #expect(outcome.status == (isReportOnly ? 0 : 1) && outcome.errors.contains("pin-mismatch"))
        }
        #expect(collector.connectionCount == 0)
        _ = try await bench.fetch(server, ["--policy", "told.plist"])
        #expect(collector.requests.count == 1)
    }

    @Test func anInterceptingProxyIsRefused() async throws {
        let server = try TestServer(identity: bench.identity)
        let proxy = try RogueProxy(
            authority: bench.authority, resolve: ["\(Bench.host):\(server.port)": server.address])
        let options: [String] = ["--proxy", proxy.url.absoluteString, "--policy", "right.plist"]
        for command in ["probe", "pin"] {
            let outcome: Program.Outcome = try await run(command, port: server.port, options)
            #expect(outcome.status == 1 && outcome.errors.hasPrefix("pinlatch: refused (pin-mismatch)"))
        }
        #expect(proxy.capturedRequests.isEmpty)
    }

    @Test func aServerThatCannotBeReachedIsANetworkFailure() async throws {
        let server = try TestServer(identity: bench.identity)
        let proxy = try TestServer(identity: nil) { _ in TestResponse(status: 502) }
        let outcome: Program.Outcome = try await run(
            "probe", port: server.port, ["--json", "--proxy", "http://127.0.0.1:\(proxy.port)"])
        #expect(outcome.status == 3)
        #expect(try outcome.json([String: String].self)["verdict"] == "failed")
    }
}
