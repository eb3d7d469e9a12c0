import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct ReuseScenarios {
    @Test(arguments: bothVersions)
    func aNewPolicyAppliesToPooledConnections(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let server = try stage.server()
        let client = try stage.client(.pinning(stage.pin))
        for _ in 1...2 { try await client.expectReaches(server) }
        #expect(server.connectionCount == 1)
        try client.replacePolicy(.pinning(.stranger()))
        for _ in 1...2 { try await client.expectRefuses(server, .pinMismatch) }
        try await server.waitUntilIdle()
    }

    @Test(.enabled(if: Program.nginx.isUsable), arguments: bothVersions)
    func aNewPolicyAppliesToHTTP2Connections(version: TLSProtocolVersion) async throws {
        let stage = try Stage()
        let nginx = try await Nginx(identity: stage.identity, versions: [version])
        let client = try stage.client(.pinning(stage.pin))
        #expect(try await client.get(nginx.url(host: api, path: "/?1")).httpVersion == "2")
        try client.replacePolicy(.pinning(.stranger()))
        try await expectRefusal(.pinMismatch) { try await client.get(nginx.url(host: api)) }
        try client.replacePolicy(.pinning(stage.pin))
        _ = try await client.get(nginx.url(host: api, path: "/?2"))
        #expect(try await nginx.waitForRequests(2).map(\.target) == ["/?1", "/?2"])
    }

    @Test func aRequestThatWasWaitingItsTurnIsJudgedByTheNewPolicy() async throws {
        let stage = try Stage()
        let gate = try ReplyGate()
        let server = try stage.server { _ in .ok.held(by: gate) }
        let client = try stage.client(.pinning(stage.pin)) { $0.maximumConnectionsPerHost = 1 }
        let outcomes = try await withThrowingTaskGroup(of: Refusal.Code?.self) { group in
            for _ in 1...8 {
                group.addTask {
                    do { _ = try await client.get(server.url(host: api)) } catch let refusal as Refusal {
                        return refusal.code
                    }
                    return nil
                }
            }
            try await server.waitForRequests(1)
            try client.replacePolicy(.pinning(.stranger()))
            gate.open()
            return try await group.reduce(into: []) { $0.append($1) }
        }
        #expect(outcomes.count { $0 == .pinMismatch } == 8)
        #expect(server.requests.count == 1)
    }

    @Test(arguments: bothVersions)
    func sessionsAreNeverResumed(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let server = try stage.server()
        let client = try stage.client(.pinning(stage.pin))
        for _ in 1...2 {
            try await client.expectReaches(server)
            try await server.move(to: stage.identity)
        }
        try client.replacePolicy(.pinning(.stranger()))
        try await client.expectRefuses(server, .pinMismatch)
        #expect(server.handshakes.map(\.isResumed) == [false, false])
    }

    @Test func renegotiationIsDeclined() async throws {
        let stage = try Stage(.tls12)
        let server = try stage.server { $0.path == "/again" ? .ok.afterRenegotiating() : .ok }
        let client = try stage.client()
        try await expectFailure(.connectionLost) { try await client.get(server.url(host: api, path: "/again")) }
        try await server.waitUntilIdle()
        #expect(server.renegotiations == [.declined])
        try await client.expectReaches(server)
    }

    @Test(arguments: bothVersions)
    func clientsDoNotAffectEachOther(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let server = try stage.server()
        let right = try stage.client(.pinning(stage.pin))
        let wrong = try stage.client(.pinning(.stranger()))
        let reporting = try stage.client(.pinning(.stranger(), reportOnly: true))
        for _ in 1...2 {
            try await wrong.expectRefuses(server, .pinMismatch)
            try await right.expectReaches(server)
            try await reporting.expectReaches(server)
        }
        #expect(stage.events.filter { $0.kind == .reportOnlyFailure }.map(\.refusal?.code) == [.pinMismatch])
    }

    @Test(arguments: bothVersions)
    func twoHostsOnOneCertificateAreEachJudgedByTheirOwnPins(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let server = try stage.server()
        let client = try stage.client(
            TransportPolicy(domains: [api: DomainPolicy(pins: [stage.pin]), other: DomainPolicy(pins: [.stranger()])]))
        for _ in 1...2 {
            try await client.expectReaches(server, as: api)
            try await client.expectRefuses(server, as: other, .pinMismatch)
        }
    }
}
