import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct ProtocolScenarios {
    @Test func httpNeedsItsOwnDomainsException() async throws {
        let stage = try Stage()
        let server = try TestServer(identity: nil)
        let client = try stage.client(.excepting(DomainException(allowsInsecureHTTPLoads: true)))
        for host in [other, "127.0.0.1", "localhost"] { try await client.expectRefuses(server, as: host, .cleartext) }
        #expect(server.connectionCount == 0)
        try await client.expectReaches(server)
    }

    @Test(arguments: [TLSProtocolVersion.tls10, .tls11])
    func oldVersionsNeedTheirOwnDomainsException(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let server = try stage.server()
        let client = try stage.client(.excepting(DomainException(minimumTLS: version)))
        try await client.expectRefuses(server, as: other, .tlsVersion)
        try await client.expectReaches(server)
        #expect(server.handshakes.map(\.version) == [version])
    }

    @Test func aResetOrAnotherProtocolIsNoRefusal() async throws {
        let stage = try Stage()
        let plain = try TestServer(identity: nil)
        let address = try url("https://\(api):\(plain.port)/")
        let client = try stage.client { $0.timeouts.connect = .seconds(2) }
        await #expect(throws: NetworkError.self) { try await client.get(address) }
    }

    @Test(
        .enabled(if: Program.openssl.isUsable),
        arguments: [
            (TLSProtocolVersion.tls10, "ECDHE-RSA-AES128-SHA", Refusal.Code.tlsVersion, true),
            (.tls11, "AES128-SHA", .tlsVersion, true),
            (.tls12, "AES128-GCM-SHA256", .cipherSuite, true),
            (.tls12, "AES256-SHA", .cipherSuite, true),
            (.tls12, "ECDHE-RSA-CAMELLIA128-SHA256", .cipherSuite, false),
            (.tls12, "ECDHE-RSA-NULL-SHA", .cipherSuite, false),
            (.tls12, "AECDH-AES128-SHA", .cipherSuite, false),
        ])
    func opensslsServerIsRefusedUntilAnExceptionCoversIt(
        version: TLSProtocolVersion, suite: String, code: Refusal.Code, hasException: Bool
    ) async throws {
        let stage = try Stage()
        let identity = try stage.issuer.issue(for: api, key: TestKey(.rsa(bits: 2048)))
        let server = try await OpenSSLServer(identity: identity, versions: version...version, ciphers: suite)
        let address = try server.url(host: api)
        try await expectRefusal(code) { try await stage.client().get(address) }
        let lenient = try stage.client(.excepting(DomainException(minimumTLS: .tls10, requiresForwardSecrecy: false)))
        if hasException {
            #expect(try await lenient.get(address).status == 200)
        } else {
            try await expectRefusal(code) { try await lenient.get(address) }
            try await Program.curl.output([
                "-sk", "--ciphers", suite + ":@SECLEVEL=0", "--tls-max", "1.2", server.url().absoluteString,
            ])
        }
        #expect(server.requests.count == 1)
    }

    @Test(.enabled("OpenSSL has DHE suites") { try await hasCipherSuite("DHE-RSA-AES128-GCM-SHA256") })
    func noExceptionCoversFiniteFieldKeyExchange() async throws {
        try await opensslsServerIsRefusedUntilAnExceptionCoversIt(
            version: .tls12, suite: "DHE-RSA-AES128-GCM-SHA256", code: .cipherSuite, hasException: false)
    }

    @Test(.enabled(if: Program.nginx.isUsable))
    func nginxOnHTTP2MeetsTheSameRefusals() async throws {
        let stage = try Stage()
        let nginx = try await Nginx(identity: stage.identity, versions: [.tls12])
        let cases: [(TransportPolicy, String, Refusal.Code)] = [
            (try .pinning(.stranger()), api, .pinMismatch),
            (try .anchoring(TestAuthority().certificate), api, .untrustedChain),
            (try .excepting(DomainException(minimumTLS: .tls13)), api, .tlsVersion),
            (TransportPolicy(), "third.example", .hostMismatch),
        ]
        for (policy, host, code) in cases {
            try await expectRefusal(code) { try await stage.client(policy, hosts: [host]).get(nginx.url(host: host)) }
        }
        _ = try await stage.client(.pinning(stage.pin)).get(nginx.url(host: api, path: "/?control"))
        #expect(try await nginx.waitForRequests(1).map { [$0.target, $0.httpVersion] } == [["/?control", "HTTP/2.0"]])
    }

    @Test(.enabled(if: Program.mitmdump.isUsable))
    func mitmproxyReadsOnlyUnpinnedRequests() async throws {
        let stage = try Stage()
        let server = try stage.server()
        let proxy = try await Mitmproxy(upstreamRoots: [stage.root.certificate])
        func client(_ policy: TransportPolicy) throws -> PinnedClient {
            try stage.client(policy, trusting: [proxy.authority]) { $0.proxy = .server(proxy.url) }
        }
        try await client(.pinning(stage.pin)).expectRefuses(server, .pinMismatch)
        try await client(.anchoring(stage.root.certificate)).expectRefuses(server, .untrustedChain)
        try await proxy.waitForRefusals(2)
        _ = try await client(TransportPolicy()).get(server.url(host: api), headers: ["Authorization": "Bearer open"])
        #expect(try proxy.requests.map { $0.headers["authorization"] } == ["Bearer open"])
    }
}
