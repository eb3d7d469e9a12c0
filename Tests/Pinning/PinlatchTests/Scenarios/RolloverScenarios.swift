import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct RolloverScenarios {
    @Test(arguments: bothVersions)
    func theBackupKeyPassesAndAThirdIsNamedInTheRefusal(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let (second, third) = (try stage.issuer.issue(for: api), try stage.issuer.issue(for: api))
        let server = try stage.server()
        let client = try stage.client(.pinning(stage.pin, Pin(key: second.key.hash)))
        try await client.expectReaches(server)
        try await server.move(to: second)
        try await client.expectReaches(server)
        try await server.move(to: third)
        let refusal = try await client.expectRefuses(server, .pinMismatch)
        #expect(
            refusal.description == """
                refused (pin-mismatch): no pinned key is in the certificate chain of \(api)
                  verified chain
                    \(third.key.hash)  CN=\(api)
                    \(stage.issuer.key.hash)  \(stage.issuer.certificate.subject)
                    \(stage.root.key.hash)  \(stage.root.certificate.subject)
                  pinned by Pinlatch > Domains > \(api)
                    \(stage.identity.key.hash)
                    \(second.key.hash)
                  Either something intercepts this connection, or the server's key changed. Nothing was sent.
                """)
        #expect(refusal.presentedChain == third.chain)
        #expect(stage.events.map(\.kind) == [.accepted, .backupPinInUse, .accepted, .refused])
    }

    @Test(arguments: bothVersions)
    func renewalKeepsAKeyPinButNotACertificatePin(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let renewed = try stage.server(stage.issuer.issue(for: api, key: stage.identity.key))
        let whole = try stage.client(.pinning(Pin(certificate: stage.identity.certificate)))
        #expect(try await whole.expectRefuses(renewed, .pinMismatch).description.contains("renewed"))
        try await whole.expectReaches(stage.server())
        try await stage.client(.pinning(stage.pin)).expectReaches(renewed)
    }

    @Test(arguments: bothVersions)
    func aPooledConnectionIsJudgedByTheNewWindow(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let next = try stage.issuer.issue(for: api)
        let server = try stage.server()
        let client = try stage.client(handover(from: stage.identity, to: next))
        try await client.expectReaches(server)
        stage.advanceClock(by: 7200)
        try await client.expectRefuses(server, .pinMismatch)
        try server.replaceIdentity(next)
        try await client.expectReaches(server)
    }

    @Test(arguments: bothVersions)
    func aStaleConnectionGivesWayToANewOneWithTheNewKey(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let next = try stage.issuer.issue(for: api)
        let server = try stage.server()
        let client = try stage.client(handover(from: stage.identity, to: next))
        try await client.expectReaches(server)
        try server.replaceIdentity(next)
        stage.advanceClock(by: 7200)
        #expect(try await client.post(server.url(host: api), body: Data([1])).status == 200)
        #expect(server.requests.map(\.connection).count == 2)
        #expect(server.requests.first?.connection != server.requests.last?.connection)
        #expect(!stage.events.contains { $0.kind == .refused })
    }

    @Test(.enabled(if: Program.nginx.isUsable))
    func anHTTP2ConnectionIsJudgedByTheNewWindow() async throws {
        let stage = try Stage()
        let nginx = try await Nginx(identity: stage.identity)
        let client = try stage.client(handover(from: stage.identity, to: stage.issuer.issue(for: api)))
        #expect(try await client.get(nginx.url(host: api, path: "/?1")).httpVersion == "2")
        stage.advanceClock(by: 7200)
        for _ in 1...2 { try await expectRefusal(.pinMismatch) { try await client.get(nginx.url(host: api)) } }
        stage.advanceClock(by: -7200)
        _ = try await client.get(nginx.url(host: api, path: "/?2"))
        #expect(try await nginx.waitForRequests(2).map(\.target) == ["/?1", "/?2"])
    }

    @Test func aPooledConnectionEndsWithItsCertificate() async throws {
        let stage = try Stage()
        let server = try stage.server()
        let client = try stage.client()
        try await client.expectReaches(server)
        stage.advanceClock(by: 366 * 86_400)
        try await client.expectRefuses(server, .expired)
    }

    @Test(arguments: bothVersions)
    func endedPinsRefuseOrUnpinWithAnEventEitherWay(version: TLSProtocolVersion) async throws {
        for expiry in [PinExpiry.refuse, .unpin] {
            let stage = try Stage(version)
            let pin = Pin(key: stage.identity.key.hash, window: ValidityWindow(notAfter: Date() + 3600))
            let client = try stage.client(.pinning(pin, expiry: expiry))
            let server = try stage.server()
            try await client.expectReaches(server)
            #expect(!stage.events.contains { $0.kind == .pinsExpired })
            stage.advanceClock(by: 7200)
            if expiry == .refuse {
                try await client.expectRefuses(server, .pinsExpired)
            } else {
                try await client.expectReaches(server)
                try await client.expectReaches(stage.server(stage.issuer.issue(for: api)))
                try await client.expectRefuses(stage.server(.selfSigned(for: api)), .untrustedChain)
            }
            #expect(stage.events.contains { $0.kind == .pinsExpired })
        }
    }

    /// The first key is pinned for another hour, and the second from then on.
    private func handover(from first: TestIdentity, to second: TestIdentity) throws -> TransportPolicy {
        let edge = Date() + 3600
        return try .pinning(
            Pin(key: first.key.hash, window: ValidityWindow(notAfter: edge)),
            Pin(key: second.key.hash, window: ValidityWindow(notBefore: edge)))
    }
}

extension TestServer {
    /// Changes the certificate as a restart would.
    func move(to identity: TestIdentity) async throws {
        try replaceIdentity(identity)
        closeConnections()
        try await waitUntilIdle()
    }
}
