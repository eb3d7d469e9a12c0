import Foundation
import Pinlatch
import PinlatchTesting
import Testing

@Suite struct LiveRevocationListTests {
    @Test(arguments: bothVersions)
    func aServerOnACRLGetsNothing(version: TLSProtocolVersion) async throws {
        let set = try EvidenceStage(version)
        let policy = try set.policy(
            DomainPolicy(revocationLists: [set.issuer.revocationList(revoking: [set.bare.certificate]).list]))
        try await set.expectPasses(set.issuer.issue(for: api), policy)
        try await set.expectRefuses(set.bare, policy, .revoked, saying: "was revoked")
    }

    @Test(arguments: bothVersions)
    func aServerWithABlockedKeyGetsNothing(version: TLSProtocolVersion) async throws {
        let set = try EvidenceStage(version)
        let policy = try TransportPolicy(blockedKeys: [set.bare.key.hash])
        try await set.expectPasses(set.issuer.issue(for: api), policy)
        try await set.expectRefuses(set.bare, policy, .revoked, saying: "blocked key")
    }
}
