import CPinlatchOpenSSL
import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// From OpenSSL 3.6 a server sends no staple that it can't parse.
private let canServeAnyStaple = OpenSSL_version_num() < 0x3060_0000

@Suite struct LiveStapleTests {
    @Test(arguments: bothVersions, [Stapling.check, .require])
    func aRevokedServerGetsNothing(version: TLSProtocolVersion, stapling: Stapling) async throws {
        let set = try EvidenceStage(version)
        let policy = try set.policy(DomainPolicy(stapling: stapling))
        try await set.expectPasses(set.stapled(), policy)
        try await set.expectRefuses(set.stapled(.revoked), policy, .revoked, saying: "was revoked")
        try await set.expectPasses(set.stapled(), TransportPolicy())
        try await set.expectRefuses(set.stapled(.revoked), TransportPolicy(), .revoked, saying: "was revoked")
    }

    @Test(.enabled(if: canServeAnyStaple), arguments: bothVersions, [Stapling.check, .require])
    func anEmptyStapleIsARefusalWhereStaplesAreChecked(version: TLSProtocolVersion, stapling: Stapling) async throws {
        let set = try EvidenceStage(version)
        let policy = try set.policy(DomainPolicy(stapling: stapling))
        try await set.expectPasses(set.stapled(), policy)
        try await set.expectRefuses(set.bare.stapling(Data()), policy, .revoked, saying: "is empty")
    }

    @Test(.enabled(if: canServeAnyStaple), arguments: bothVersions, [0, 20_000])
    func aStapleThatOpenSSLCannotReadRefusesNoGoodServer(version: TLSProtocolVersion, size: Int) async throws {
        let set = try EvidenceStage(version)
        let identity = set.bare.stapling(Data(count: size))
        try await set.expectPasses(identity, TransportPolicy())
        let pinned = try set.policy(DomainPolicy(pins: [Pin(key: TestKey().hash)]))
        try await set.expectRefuses(identity, pinned, .pinMismatch, saying: "no pinned key")
        let proxy = try TunnelProxy(identity: identity)
        try await set.stage.client { $0.proxy = .server(proxy.url) }.expectReaches(set.stage.server(identity))
    }

    @Test(arguments: bothVersions)
    func aMustStapleServerNeedsItsStaple(version: TLSProtocolVersion) async throws {
        let set = try EvidenceStage(version)
        let strict = try set.issuer.issue(for: api) { $0.extensions["tlsfeature"] = "status_request" }
        let policy = try set.policy(DomainPolicy(stapling: .check))
        try await set.expectPasses(strict.stapling(set.issuer.staple(for: strict.certificate)), policy)
        try await set.expectRefuses(strict, policy, .revoked, saying: "must-staple")
    }

    @Test(arguments: bothVersions)
    func aMissingStapleMattersOnlyWhereOneIsRequired(version: TLSProtocolVersion) async throws {
        let set = try EvidenceStage(version)
        try await set.expectPasses(set.bare, set.policy(DomainPolicy(stapling: .check)))
        try await set.expectRefuses(
            set.bare, set.policy(DomainPolicy(stapling: .require)), .revoked, saying: "stapled no")
    }

    @Test(arguments: bothVersions)
    func reportOnlyDoesNotCoverRevocation(version: TLSProtocolVersion) async throws {
        let set = try EvidenceStage(version)
        let policy = try set.policy(DomainPolicy(pins: [set.stage.pin], isReportOnly: true, stapling: .require))
        try await set.expectPasses(set.stapled(), policy)
        try await set.expectRefuses(set.stapled(.revoked), policy, .revoked, saying: "was revoked")
    }

    @Test(arguments: bothVersions)
    func aBrokenStapleIsARefusalOnlyWhereItIsNeeded(version: TLSProtocolVersion) async throws {
        let set = try EvidenceStage(version)
        let whole = try #require(try set.stapled().staple)
        let forger = try TestKey()
        let unreadable: [Data] = [Data([0]), whole.dropLast(), Data(repeating: 0x30, count: 9000)]
        let staples: [Data] = [
            try set.issuer.staple(for: set.bare.certificate) { $0.responseStatus = 3 },
            try set.issuer.staple(for: set.bare.certificate) { $0.key = forger },
        ]
        for staple in staples + (canServeAnyStaple ? unreadable : []) {
            let identity = set.bare.stapling(staple)
            try await set.expectRefuses(
                identity, set.policy(DomainPolicy(stapling: .require)), .revoked, saying: "OCSP")
            try await set.expectRefuses(identity, set.policy(), .transparency, saying: "SCT")
            try await set.expectPasses(identity, TransportPolicy())
        }
    }

    @Test(.enabled(if: Program.nginx.isUsable), arguments: bothVersions)
    func nginxsStapleIsJudged(version: TLSProtocolVersion) async throws {
        let set = try EvidenceStage(version)
        let scratch = try ScratchFolder()
        defer { withExtendedLifetime(scratch) {} }
        func nginx(_ identity: TestIdentity) async throws -> Nginx {
            let file = try scratch.write(UUID().uuidString, #require(identity.staple))
            return try await Nginx(
                identity: identity, versions: [version],
                configuration: "ssl_stapling on; ssl_stapling_file \"\(file.path)\";")
        }
        let client = try set.stage.client(
            set.policy(DomainPolicy(requiresCertificateTransparency: true, stapling: .require)))
        let revoked = try await nginx(set.stapled(.revoked))
        let refusal = try await expectRefusal(.revoked) { try await client.get(revoked.url(host: api)) }
        #expect(refusal.description.contains("was revoked"), "\(refusal)")
        let good = try await nginx(set.logged(by: .staple))
        #expect(try await client.get(good.url(host: api)).status == 200)
        #expect(try await good.waitForRequests(1).count == 1)
        #expect(try revoked.requests.isEmpty)
    }

    @Test(arguments: bothVersions)
    func theOriginsStapleIsJudgedThroughATunnel(version: TLSProtocolVersion) async throws {
        let set = try EvidenceStage(version)
        // The https proxy has the origin's certificate and a good staple for it, which must not count for the origin.
        for proxy in [try TunnelProxy(), try TunnelProxy(identity: set.stapled())] {
            let client = try set.stage.client(set.policy(DomainPolicy(stapling: .require))) {
                $0.proxy = .server(proxy.url)
            }
            try await client.expectRefuses(set.stage.server(set.bare), .revoked)
            try await client.expectRefuses(set.stage.server(set.stapled(.revoked)), .revoked)
            try await client.expectReaches(set.stage.server(set.stapled()))
            #expect(proxy.requests.count == 3)
        }
    }
}
