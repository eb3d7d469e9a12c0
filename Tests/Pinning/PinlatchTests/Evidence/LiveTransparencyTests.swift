import Foundation
import Pinlatch
import PinlatchTesting
import Testing

@Suite struct LiveTransparencyTests {
    @Test(arguments: bothVersions, SCTRoute.allCases)
    func eachRouteMeetsTheRuleUnlessItsSCTsFallShort(version: TLSProtocolVersion, route: SCTRoute) async throws {
        let set = try EvidenceStage(version)
        try await set.expectPasses(set.logged(by: route), set.policy())
        let changed = set.logs.map { $0.altering { $0[40] ^= 1 } }
        try await set.expectRefuses(
            set.logged(by: route, in: changed), set.policy(), .transparency, saying: "signature")
        try await set.expectRefuses(
            set.logged(by: route, in: [set.logs[0]]), set.policy(), .transparency, saying: set.logs[0].name)
    }

    @Test(arguments: bothVersions)
    func aServerWithoutSCTsGetsNothing(version: TLSProtocolVersion) async throws {
        let set = try EvidenceStage(version)
        try await set.expectRefuses(set.bare, set.policy(), .transparency, saying: "SCT")
        try await set.expectPasses(set.bare, TransportPolicy())
    }

    @Test(arguments: bothVersions, [SCTRoute.tlsExtension, .staple])
    func oneConnectionsSCTsDoNotVouchForTheNext(version: TLSProtocolVersion, route: SCTRoute) async throws {
        let set = try EvidenceStage(version)
        let server = try set.stage.server(set.logged(by: route)) { _ in TestResponse(headers: ["Connection": "close"]) }
        let client = try set.stage.client(set.policy())
        try await client.expectReaches(server)
        try server.replaceIdentity(set.bare)
        try await client.expectRefuses(server, .transparency)
    }

    @Test(arguments: bothVersions)
    func reportOnlyLetsItThroughWithAnEvent(version: TLSProtocolVersion) async throws {
        let set = try EvidenceStage(version)
        let policy = try set.policy(DomainPolicy(isReportOnly: true, requiresCertificateTransparency: true))
        try await set.expectPasses(set.logged(by: .tlsExtension), policy)
        #expect(!set.stage.events.contains { $0.kind == .reportOnlyFailure })
        try await set.expectPasses(set.bare, policy)
        #expect(set.stage.events.filter { $0.kind == .reportOnlyFailure }.map(\.refusal?.code) == [.transparency])
    }

    @Test(arguments: bothVersions)
    func aPathOfOneCertificateCannotMeetIt(version: TLSProtocolVersion) async throws {
        let set = try EvidenceStage(version)
        for identity in [try TestIdentity.selfSigned(for: api), set.bare] {
            let logged = try identity.sendingSCTs(from: set.logs)
            let anchors = [Anchor(identity.certificate)]
            try await set.expectPasses(logged, set.policy(DomainPolicy(anchors: anchors)))
            try await set.expectRefuses(
                logged, set.policy(DomainPolicy(anchors: anchors, requiresCertificateTransparency: true)),
                .transparency, saying: "its own anchor")
        }
    }

    @Test(arguments: bothVersions)
    func aBrokenListIsARefusalOnlyWhereItIsNeeded(version: TLSProtocolVersion) async throws {
        let set = try EvidenceStage(version)
        let whole = try #require(try set.logged(by: .tlsExtension).sctList)
        let lists: [Data] = [
            Data(), Data([0]), Data([0, 0]), whole.dropLast(), whole + [0], Data(repeating: 0xff, count: 9000),
            try TestLog.sctList([Data(), Data([0])]),
        ]
        for list in lists {
            var identity = set.bare
            identity.sctList = list
            try await set.expectRefuses(identity, set.policy(), .transparency, saying: "SCT")
            try await set.expectPasses(identity, TransportPolicy())
        }
    }

    @Test(arguments: bothVersions)
    func theOriginsSCTsAreJudgedThroughATunnel(version: TLSProtocolVersion) async throws {
        let set = try EvidenceStage(version)
        let logged = try set.logged(by: .tlsExtension)
        // The https proxy has the origin's certificate and good SCTs for it, which must not count for the origin.
        for proxy in [try TunnelProxy(), try TunnelProxy(identity: logged)] {
            let client = try set.stage.client(set.policy()) { $0.proxy = .server(proxy.url) }
            try await client.expectRefuses(set.stage.server(set.bare), .transparency)
            try await client.expectReaches(set.stage.server(logged))
            #expect(proxy.requests.count == 2)
        }
    }
}
