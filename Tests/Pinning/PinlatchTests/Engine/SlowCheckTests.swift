import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTesting
import Testing

/// A check that answers for `api` only when the test lets it.
private final class Umpire: Sendable {
    struct Objection: Error {}

    private let calls = Awaited(0)
    private let ruling = Locked<Bool?>(nil)

    var count: Int { calls.current }

    var check: CustomCheck {
        CustomCheck("umpire") { [self] chain in
            guard chain.host.description == api else { return }
            calls.update { $0 += 1 }
            for _ in 0..<12_000 where ruling.current == nil { usleep(5000) }
            if ruling.current != true { throw Objection() }
        }
    }

    func rule(_ passes: Bool?) { ruling.withLock { $0 = passes } }

    func waitForCalls(_ count: Int) async throws {
        try #require(await calls.wait(timeLimit: .seconds(60)) { $0 >= count })
    }
}

@Suite(.timeLimit(.minutes(2))) struct SlowCheckTests {
    private let umpire = Umpire()

    @Test(arguments: bothVersions, [true, false])
    func itHoldsUpOnlyItsOwnRequest(version: TLSProtocolVersion, passes: Bool) async throws {
        let mutual = try MutualStage(version)
        let (server, bystander) = (try mutual.server(.request), try mutual.stage.server())
        let policy = try TransportPolicy().adding(
            clientIdentities: [api: DomainIdentity(ClientIdentity(reading: mutual.device))])
        let client = try mutual.stage.client(policy) {
            ($0.checks, $0.timeouts.connect) = ([umpire.check], .seconds(90))
        }
        let held = Task { try await client.post(server.url(host: api), body: Data("s3cret".utf8)) }
        try await umpire.waitForCalls(1)
        try await client.expectReaches(bystander, as: other)
        #expect(server.receivedByteCount == 0 && server.clientCertificatesSeen.isEmpty)

        umpire.rule(passes)
        if passes {
            #expect(try await held.value.status == 200 && server.requests.map(\.text) == ["s3cret"])
        } else {
            #expect(try await expectRefusal(.customCheck) { try await held.value }.reason.contains("Objection"))
            try await server.waitUntilIdle()
            #expect(server.receivedByteCount == 0)
        }
        #expect(umpire.count == 1 && server.clientCertificatesSeen.isEmpty != passes)
        #expect(mutual.stage.events.count { $0.kind == .refused } == (passes ? 0 : 1))
    }

    @Test func aQuickAnswerServesOneConnection() async throws {
        let stage = try Stage()
        let server = try TestServer.stream(identity: stage.identity)
        let client = try stage.client { ($0.checks, $0.checkPatience) = ([umpire.check], .seconds(60)) }
        umpire.rule(true)
        try await client.connect(to: server).expectEcho()
        umpire.rule(false)
        try await expectRefusal(.customCheck) { try await client.connect(to: server) }
        #expect(umpire.count == 2 && server.connectionCount == 2)
    }

    @Test func aLatePassServesOnlyItsOwnPathAndPolicy() async throws {
        let stage = try Stage()
        let server = try TestServer.stream(identity: stage.identity)
        let sibling = try TestServer.stream(identity: stage.issuer.issue(for: api))
        let client = try stage.client {
            ($0.checks, $0.timeouts.connect) = ([CustomCheck("quick") { _ in }, umpire.check], .seconds(90))
        }
        let held = Task { try await client.connect(to: server).expectEcho() }
        try await umpire.waitForCalls(1)
        try await server.waitUntilIdle()
        umpire.rule(true)
        try await held.value
        #expect(umpire.count == 1 && server.connectionCount == 2)

        umpire.rule(false)
        try await expectRefusal(.customCheck) { try await client.connect(to: sibling) }
        try client.replacePolicy(TransportPolicy())
        try await expectRefusal(.customCheck) { try await client.connect(to: server) }
    }

    @Test func aLateRefusalIsRaisedThoughTheServerHasGone() async throws {
        let stage = try Stage()
        let server = try stage.server()
        let client = try stage.client { ($0.checks, $0.timeouts.connect) = ([umpire.check], .seconds(90)) }
        let held = Task { try await client.get(server.url(host: api)) }
        try await umpire.waitForCalls(1)
        try await server.waitUntilIdle()
        server.stop()
        umpire.rule(false)
        try await expectRefusal(.customCheck) { try await held.value }
        #expect(stage.events.map(\.kind) == [.refused])
    }

    @Test(arguments: [false, true])
    func aBurstSharesOneAnswer(http2: Bool) async throws {
        let stage = try Stage()
        let server = try TestServer(identity: stage.identity, allowsHTTP2: http2) { _ in .ok }
        let client = try stage.client { ($0.checks, $0.timeouts.connect) = ([umpire.check], .seconds(90)) }
        let burst = (0..<40).map { _ in Task { try await client.post(server.url(host: api), body: Data([1])).status } }
        try await umpire.waitForCalls(1)
        try await server.waitUntilIdle()
        umpire.rule(true)
        for request in burst { #expect(try await request.value == 200) }
        // An answer is shared for ten seconds, which a busy machine may pass.
        #expect(server.requests.count == 40 && umpire.count <= 3)
    }

    @Test func theWaitEndsWithTheLimitOrTheTask() async throws {
        let stage = try Stage()
        let server = try stage.server()
        let client = try stage.client { ($0.checks, $0.timeouts.connect) = ([umpire.check], .seconds(90)) }
        defer { umpire.rule(true) }
        let cancelled = Task { try await client.get(server.url(host: api)) }
        try await umpire.waitForCalls(1)
        try await server.waitUntilIdle()
        cancelled.cancel()
        await #expect(throws: CancellationError.self) { try await cancelled.value }

        var request = PinnedRequest(try server.url(host: api))
        request.timeouts = TimeLimits(connect: .seconds(3))
        #expect(try await expectFailure(.timedOut) { try await client.send(request) }.reason.contains("CustomCheck"))
        #expect(server.receivedByteCount == 0)
    }
}
