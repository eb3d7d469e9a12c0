import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// A pooled connection is judged again when something that its verdict rested on has changed.
@Suite struct PooledEvidenceTests {
    @Test(arguments: bothVersions, [false, true])
    func aStapleRunsOutAndANewOneMendsIt(version: TLSProtocolVersion, http2: Bool) async throws {
        let set = try EvidenceStage(version)
        let server = try TestServer(identity: set.stapled(days: 1), versions: version...version, allowsHTTP2: http2)
        let client = try await pooled(server, set, set.policy(DomainPolicy(stapling: .require)))
        set.stage.advanceClock(by: 2 * secondsInADay)
        try await expectStale(client, server, http2: http2)
        try server.replaceIdentity(set.stapled(days: 4))
        try await client.expectReaches(server)
    }

    /// Otherwise every long-lived client would fail a request each time that a staple ran out.
    @Test(arguments: bothVersions, [false, true])
    func aServerThatRenewedItsStapleIsNeverRefused(version: TLSProtocolVersion, http2: Bool) async throws {
        let set = try EvidenceStage(version)
        let server = try TestServer(identity: set.stapled(days: 1), versions: version...version, allowsHTTP2: http2)
        let client = try await pooled(server, set, set.policy(DomainPolicy(stapling: .require)))
        try server.replaceIdentity(set.stapled(days: 4))
        set.stage.advanceClock(by: 2 * secondsInADay)
        try await client.expectReaches(server)
        #expect(server.connectionCount == 2)
    }

    @Test(arguments: bothVersions, [false, true])
    func aCRLRunsOut(version: TLSProtocolVersion, http2: Bool) async throws {
        let set = try EvidenceStage(version)
        let server = try TestServer(identity: set.bare, versions: version...version, allowsHTTP2: http2)
        let list = try set.issuer.revocationList(nextUpdate: Date() + secondsInADay).list
        let client = try await pooled(server, set, set.policy(DomainPolicy(revocationLists: [list])))
        set.stage.advanceClock(by: 2 * secondsInADay)
        try await expectStale(client, server, http2: http2)
    }

    @Test(arguments: bothVersions, StaleLogList.allCases)
    func aLogListGoesStale(version: TLSProtocolVersion, whenStale: StaleLogList) async throws {
        let set = try EvidenceStage(version)
        let server = try set.stage.server(set.logged(by: .tlsExtension))
        let client = try await pooled(server, set, set.policy(whenStale: whenStale))
        #expect(!set.stage.events.contains { $0.kind == .staleLogList })
        set.stage.advanceClock(by: 71 * secondsInADay)
        if whenStale == .refuse {
            let refusal = try await client.expectRefuses(server, .transparency)
            #expect(refusal.description.contains("stale"), "\(refusal)")
        } else {
            try await client.expectReaches(server)
            #expect(server.connectionCount == 1)
        }
        #expect(set.stage.events.contains { $0.kind == .staleLogList })
    }

    /// The connections were made under a policy that had no use for SCTs or staples.
    @Test(arguments: bothVersions)
    func aNewPolicyAsksForEvidence(version: TLSProtocolVersion) async throws {
        let set = try EvidenceStage(version)
        var identity = try set.logged(by: .tlsExtension)
        identity.staple = try set.stapled().staple
        let (good, bare) = (try set.stage.server(identity), try set.stage.server(set.bare))
        let client = try await pooled(good, set, TransportPolicy())
        try await client.expectReaches(bare)
        try client.replacePolicy(set.policy(DomainPolicy(requiresCertificateTransparency: true, stapling: .require)))
        try await client.expectReaches(good)
        try await client.expectRefuses(bare, .revoked)
    }

    @Test(arguments: bothVersions)
    func aNewPolicyChecksAStapleThatWasIgnored(version: TLSProtocolVersion) async throws {
        let set = try EvidenceStage(version)
        let server = try set.stage.server(set.stapled(.unknown))
        let client = try await pooled(server, set, TransportPolicy())
        try client.replacePolicy(set.policy(DomainPolicy(stapling: .check)))
        try await client.expectRefuses(server, .revoked)
    }

    @Test(arguments: bothVersions, [false, true])
    func aRootLeavesTheSystemsBundle(version: TLSProtocolVersion, http2: Bool) async throws {
        let set = try EvidenceStage(version)
        let scratch = try ScratchFolder()
        let (root, other) = (set.stage.root.certificate.pem, try TestAuthority().certificate.pem)
        let bundle = try scratch.write("roots.pem", root + other)
        let server = try TestServer(identity: set.bare, versions: version...version, allowsHTTP2: http2)
        let client = try set.stage.client {
            $0.roots = TrustRoots(environment: ["SSL_CERT_FILE": bundle.path], interval: .zero)
        }
        try await client.expectReaches(server)
        try scratch.write("roots.pem", root)
        try await client.expectReaches(server)
        #expect(server.connectionCount == 1)
        try scratch.write("roots.pem", other + other)
        _ = try await expectRefusal(.untrustedChain) { try await client.get(server.url(host: api)) }
        #expect(server.requests.count == 2)
        withExtendedLifetime(scratch) {}
    }

    /// Closing an HTTP/2 connection takes a few control frames, which are far shorter than this request's head.
    private func expectStale(_ client: PinnedClient, _ server: TestServer, http2: Bool) async throws {
        let before: Int = server.receivedByteCount
        let secret: String = (1...20).map { _ in UUID().uuidString }.joined()
        let refusal: Refusal = try await expectRefusal(.revoked) {
            try await client.get(server.url(host: api), headers: ["X-Token": secret])
        }
        #expect(refusal.description.contains("stale"), "\(refusal)")
        try await server.waitUntilIdle()
        #expect(server.receivedByteCount - before <= (http2 ? 64 : 0))
        #expect(server.requests.count == 2)
    }

    private func pooled(_ server: TestServer, _ set: EvidenceStage, _ policy: TransportPolicy) async throws
        -> PinnedClient
    {
        let client: PinnedClient = try set.stage.client(policy)
        for _ in 1...2 { try await client.expectReaches(server) }
        #expect(server.connectionCount == 1)
        return client
    }
}
