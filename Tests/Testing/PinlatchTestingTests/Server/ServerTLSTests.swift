import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite(.enabled(if: hasOutsideClients))
struct ServerTLSTests {
    let root: TestAuthority
    let identity: TestIdentity

    init() throws {
        root = try TestAuthority()
        identity = try root.intermediate().issue(for: "a.test")
    }

    @Test(arguments: [TLSProtocolVersion.tls10, .tls11, .tls12, .tls13])
    func onlyTheChosenVersionIsServed(version: TLSProtocolVersion) async throws {
        let server = try TestServer(identity: identity, versions: version...version)
        _ = try await openSSLClient(port: server.port, ["-min_protocol", "TLSv1", "-servername", "a.test"])
        _ = try await openSSLClient(port: server.port, [version == .tls12 ? "-tls1_3" : "-tls1_2"])
        try await server.waitUntilIdle()
        #expect(server.requests.map(\.handshake?.version) == [version])
        #expect(server.handshakes.map(\.serverName) == ["a.test"])
        #expect(
            server.handshakeFailures.map { $0.contains(/unsupported protocol|version/) } == [true],
            "\(server.handshakeFailures)")
    }

    @Test(arguments: [
        (TestKey.Algorithm.rsa(bits: 1024), "AES128-SHA"), (.rsa(bits: 1024), "NULL-SHA256"),
        (.p224, "ECDHE-ECDSA-AES128-SHA"), (.secp256k1, "ECDHE-ECDSA-AES128-SHA"),
        (.ed25519, "TLS_CHACHA20_POLY1305_SHA256"),
    ])
    func weakKeysAndSuitesAreReallyServed(algorithm: TestKey.Algorithm, suite: String) async throws {
        let weak: TestIdentity = try root.issue(for: "a.test", key: TestKey(algorithm), signature: .sha1)
        let server = try TestServer(identity: weak, cipherSuites: [suite])
        _ = try await openSSLClient(
            port: server.port,
            ["-groups", "X25519:P-224:secp256k1", "-sigalgs", "RSA+SHA256:DSA+SHA256:ECDSA+SHA256:ed25519"])
        #expect(server.requests.map(\.handshake?.cipherSuite) == [suite], "\(server.handshakeFailures)")
    }

    @Test(
        .enabled("OpenSSL has DHE suites") { try await hasCipherSuite("DHE-DSS-AES128-SHA") },
        arguments: [
            (TestKey.Algorithm.rsa(bits: 1024), "DHE-RSA-AES128-SHA"), (.dsa(bits: 1024), "DHE-DSS-AES128-SHA"),
        ])
    func finiteFieldSuitesAreReallyServed(algorithm: TestKey.Algorithm, suite: String) async throws {
        try await weakKeysAndSuitesAreReallyServed(algorithm: algorithm, suite: suite)
    }

    @Test(arguments: ["-tls1_2", "-tls1_3"])
    func theChainIsSentExactlyAsGiven(version: String) async throws {
        let stray: X509Certificate = try TestAuthority(signature: .sha1, validity: .expired).certificate
        for odd in [identity.sending([]), identity.sending([stray, root.certificate, stray, identity.certificate])] {
            let server = try TestServer(identity: odd)
            let shown: String = try await openSSLClient(port: server.port, ["-showcerts", version]).output
            #expect(try X509Certificate.all(in: Data(shown.utf8)) == odd.chain)
            #expect(server.requests.count == 1)
        }
    }

    @Test func aClientThatRefusesTheCertificateLeavesNoBytes() async throws {
        let server = try TestServer(identity: identity)
        #expect(try await curl(server.url(host: "a.test"), trusting: [TestAuthority().certificate]).status == 60)
        try await server.waitUntilIdle()
        #expect(server.receivedByteCount == 0)
        #expect(server.connectionCount == 1)
        #expect(server.serverNames == ["a.test"])

        _ = try await openSSLClient(port: server.port, request: "junk\r\n")
        #expect(server.receivedByteCount == 6)
        #expect(server.requests.isEmpty)
    }

    @Test func theIdentityChangesWhileItRuns() async throws {
        let server = try TestServer(identity: identity)
        let url: URL = try server.url(host: "a.test")
        let pin: [String] = ["--pinnedpubkey", "sha256//" + identity.key.hash.base64]
        #expect(try await curl(url, trusting: [root.certificate], pin).output == "ok")
        try server.replaceIdentity(root.issue(for: "a.test"))
        #expect(try await curl(url, trusting: [root.certificate], pin).status == 90)
        #expect(try await curl(url, trusting: [root.certificate]).output == "ok")
        #expect(server.requests.count == 2)
    }

    @Test(arguments: ["-tls1_2", "-tls1_3"])
    func sessionsResumeEvenAfterTheIdentityChanges(version: String) async throws {
        let scratch = try ScratchFolder()
        let server = try TestServer(identity: identity)
        _ = try await openSSLClient(port: server.port, [version, "-sess_out", scratch.url.path + "/session"])
        try server.replaceIdentity(root.issue(for: "a.test"))
        _ = try await openSSLClient(port: server.port, [version, "-sess_in", scratch.url.path + "/session"])
        withExtendedLifetime(scratch) {}
        #expect(server.handshakes.map(\.isResumed) == [false, true])
        #expect(server.resumedHandshakeCount == 1)
    }

    @Test(arguments: [
        (["-tls1_2"], RenegotiationOutcome.accepted), (["-tls1_2", "-no_renegotiation"], .declined),
        (["-tls1_3"], .unavailable),
    ])
    func theAnswerToRenegotiationIsRecorded(options: [String], expected: RenegotiationOutcome) async throws {
        let server = try TestServer(identity: identity) { _ in .ok.afterRenegotiating() }
        let output: String = try await openSSLClient(port: server.port, options).output
        try await server.waitUntilIdle()
        #expect(server.renegotiations == [expected])
        #expect(output.contains("HTTP/1.1 200") == (expected != .declined))
    }

    @Test func whatCannotBeServedIsAnError() throws {
        var reversed: TestIdentity = identity
        reversed.chain.reverse()
        let cases: [(String, () throws -> TestServer)] = [
            ("another key", { try TestServer(identity: reversed) }),
            ("NO-SUCH", { try TestServer(identity: identity, cipherSuites: ["AES128-SHA", "NO-SUCH"]) }),
            ("TLS_NO", { try TestServer(identity: identity, cipherSuites: ["TLS_AES_128_GCM_SHA256", "TLS_NO"]) }),
            (
                "versions",
                { try TestServer(identity: identity, versions: .tls13 ... .tls13, cipherSuites: ["AES128-SHA"]) }
            ),
        ]
        for (mark, start) in cases {
            let error: TestKitError? = #expect(throws: TestKitError.self) { try start() }
            #expect(error?.description.contains(mark) == true)
        }
    }
}
