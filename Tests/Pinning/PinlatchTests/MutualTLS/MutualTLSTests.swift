import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct MutualTLSTests {
    @Test(arguments: bothVersions, [TestKey.Algorithm.p256, .p384, .p521, .ed25519, .rsa(bits: 2048)])
    func theNamedHostGetsTheWholeChain(version: TLSProtocolVersion, key: TestKey.Algorithm) async throws {
        let mutual = try MutualStage(version, key: key)
        let server = try mutual.server()
        try await mutual.client(.pinning(mutual.stage.pin)).expectReaches(server)
        #expect(server.handshakes.map(\.clientChain) == [mutual.device.chain])
    }

    @Test(arguments: bothVersions, [Refusal.Code.pinMismatch, .hostMismatch, .expired, .untrustedChain])
    func aRefusedServerSeesNoCertificate(version: TLSProtocolVersion, code: Refusal.Code) async throws {
        let mutual = try MutualStage(version)
        let (issuer, key) = (mutual.stage.issuer, mutual.stage.identity.key)
        let flawed: TestIdentity =
            switch code {
            case .pinMismatch: try issuer.issue(for: api)
            case .hostMismatch: try issuer.issue(for: other, key: key)
            case .expired: try issuer.issue(for: api, key: key, validity: .expired)
            default: try TestAuthority().issue(for: api, key: key)
            }
        let server = try mutual.server(.request, as: flawed)
        let client = try mutual.client(.pinning(mutual.stage.pin))
        try await client.expectRefuses(server, code)
        #expect(server.connectionCount == 1 && server.clientCertificatesSeen.isEmpty)

        let control = try mutual.server(.request)
        try await client.expectReaches(control)
        #expect(control.clientCertificatesSeen == mutual.device.chain)
    }

    @Test(arguments: bothVersions)
    func aPolicyReplacedDuringTheHandshakeTakesItsIdentityWithIt(version: TLSProtocolVersion) async throws {
        let mutual = try MutualStage(version)
        let server = try mutual.server(.request)
        let pending = Locked<PinnedClient?>(nil)
        // The check comes between the pins and the client's answer.
        let policy = try TransportPolicy.pinning(.stranger(), reportOnly: true)
            .adding(clientIdentities: [api: DomainIdentity(ClientIdentity(reading: mutual.device))])
        let client = try mutual.stage.client(policy) {
            $0.checkPatience = .seconds(60)
            $0.checks = [
                CustomCheck("swap") { _ in try pending.withLock { $0.take() }?.replacePolicy(TransportPolicy()) }
            ]
        }
        pending.withLock { $0 = client }
        try await client.expectReaches(server)
        #expect(server.connectionCount == 2 && server.clientCertificatesSeen.isEmpty)
    }

    @Test(arguments: bothVersions)
    func reportOnlyLetsTheIdentityThroughWithTheRequest(version: TLSProtocolVersion) async throws {
        let mutual = try MutualStage(version)
        try await mutual.client(.pinning(.stranger(), reportOnly: true)).expectReaches(mutual.server())
        #expect(mutual.stage.events.contains { $0.kind == .reportOnlyFailure })
    }

    @Test(arguments: bothVersions)
    func aRedirectsOtherHostGetsNoCertificateEvenOnTheSameServer(version: TLSProtocolVersion) async throws {
        let mutual = try MutualStage(version)
        let server = try mutual.server(.request) { request in
            let authority: String = request.header("Host") ?? ""
            return authority.hasPrefix(api) ? .redirect(to: "https://\(authority.replacing(api, with: other))/") : .ok
        }
        #expect(try await mutual.client().get(server.url(host: api)).status == 200)
        #expect(server.serverNames == [api, other])
        #expect(server.handshakes.map(\.clientChain) == [mutual.device.chain, []])
    }

    @Test(arguments: bothVersions)
    func anHTTPSProxyGetsNoCertificateEvenIfItsHostIsNamed(version: TLSProtocolVersion) async throws {
        let mutual = try MutualStage(version)
        let server = try mutual.server()
        let proxy = try TunnelProxy(identity: mutual.stage.identity)
        let entry = DomainIdentity(try ClientIdentity(reading: mutual.device))
        let policy = try TransportPolicy(clientIdentities: [api: entry, "127.0.0.1": entry])
        try await mutual.stage.client(policy) { $0.proxy = .server(proxy.url) }.expectReaches(server)
        #expect(proxy.requests.count == 1 && proxy.clientCertificatesSeen.isEmpty)
        #expect(server.clientCertificatesSeen == mutual.device.chain)
    }

    @Test(arguments: bothVersions)
    func aNewPolicyNeverUsesAConnectionOfTheOldIdentity(version: TLSProtocolVersion) async throws {
        let mutual = try MutualStage(version)
        let server = try mutual.server(.request)
        let client = try mutual.client()
        try await client.expectReaches(server)
        try await client.expectReaches(server)
        try client.replacePolicy(TransportPolicy())
        try await client.expectReaches(server)
        #expect(server.handshakes.map(\.clientChain) == [mutual.device.chain, []])
    }

    @Test(arguments: bothVersions, [TestKey.Algorithm.p256, .p384, .p521])
    func aKeyMaySignElsewhere(version: TLSProtocolVersion, key: TestKey.Algorithm) async throws {
        let mutual = try MutualStage(version, key: key)
        let signatures = Locked<Int>(0)
        let identity = try ClientIdentity(chain: mutual.device.chain) { [key = mutual.device.key] digest, _ in
            signatures.withLock { $0 += 1 }
            return try key.material.signature(ofDigest: digest)
        }
        let server = try mutual.server()
        try await mutual.client(.pinning(.stranger()), showing: identity).expectRefuses(server, .pinMismatch)
        #expect(signatures.current == 0)
        try await mutual.client(showing: identity).expectReaches(server)
        #expect(signatures.current == 1)
        #expect(server.handshakes.map(\.clientChain) == [mutual.device.chain])
    }

    @Test(.enabled(if: Program.nginx.isUsable), arguments: bothVersions, [false, true])
    func nginxVerifiesTheClient(version: TLSProtocolVersion, http2: Bool) async throws {
        let mutual = try MutualStage(version)
        let folder = try ScratchFolder()
        defer { withExtendedLifetime(folder) {} }
        let nginx = try await Nginx(
            identity: mutual.stage.identity, http2: http2, versions: [version],
            configuration: """
                ssl_client_certificate "\(try folder.write("clients.pem", mutual.clientRoot.certificate.pem).path)";
                ssl_verify_client on;
                ssl_verify_depth 2;
                add_header X-Client "$ssl_client_verify $ssl_client_s_dn" always;
                """)
        func answer(_ client: PinnedClient, host: String = api) async throws -> String {
            let response = try await client.get(nginx.url(host: host))
            return "\(response.status) \(response.headers["X-Client"] ?? "")"
        }
        let elsewhere = try ClientIdentity(chain: mutual.device.chain) { [key = mutual.device.key] digest, _ in
            try key.material.signature(ofDigest: digest)
        }
        let stranger = try ClientIdentity(reading: TestAuthority().issueClient())
        let client = try mutual.client()
        #expect(try await answer(client) == "200 SUCCESS CN=device")
        #expect(try await answer(client, host: other).hasPrefix("400 NONE"))
        #expect(try await answer(mutual.client(showing: elsewhere)) == "200 SUCCESS CN=device")
        #expect(try await answer(mutual.client(showing: stranger)).hasPrefix("400 FAILED"))
        #expect(try await nginx.waitForRequests(1).first?.httpVersion == (http2 ? "HTTP/2.0" : "HTTP/1.1"))
    }
}
