import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import PinlatchURLSession
import Testing

/// Each part of a policy, through plain URLSession.
@Suite(OwnProcess()) struct SessionPolicyTests {
    @Test func eachRuleRefusesAndItsControlPasses() async throws {
        let set = try EvidenceStage(.tls12)
        let (stage, issuer, open) = (set.stage, set.issuer, TransportPolicy())
        let own = try TestAuthority(name: "Private Root")
        let rsa = try issuer.issue(for: api, key: TestKey(.rsa(bits: 2048)))
        let enforcement = try stage.enforce()
        func expect(
            _ code: Refusal.Code, of server: TestServer, under strict: TransportPolicy = TransportPolicy(),
            butNotUnder lenient: TransportPolicy? = nil, orAs identity: TestIdentity? = nil,
            at place: SourceLocation = #_sourceLocation
        ) async throws {
            try enforcement.replacePolicy(strict)
            try await URLSession.shared.expectRefuses(server, code, at: place)
            if let lenient { try enforcement.replacePolicy(lenient) }
            if let identity { try server.replaceIdentity(identity) }
            try await URLSession.shared.expectReaches(server, at: place)
        }
        try await expect(
            .cleartext, of: TestServer(identity: nil),
            butNotUnder: .excepting(DomainException(allowsInsecureHTTPLoads: true)))
        try await expect(
            .tlsVersion, of: TestServer(identity: set.bare, versions: .tls10 ... .tls10),
            butNotUnder: .excepting(DomainException(minimumTLS: .tls10)))
        try await expect(
            .cipherSuite,
            of: TestServer(identity: rsa, versions: .tls12 ... .tls12, cipherSuites: ["AES128-GCM-SHA256"]),
            butNotUnder: .excepting(DomainException(requiresForwardSecrecy: false)))
        try await expect(
            .unlistedHost, of: stage.server(),
            under: TransportPolicy(domains: [other: DomainPolicy()], unlistedDomains: .refuse), butNotUnder: open)
        try await expect(
            .untrustedChain, of: stage.server(own.issue(for: api)), butNotUnder: .anchoring(own.certificate))
        try await expect(.untrustedChain, of: stage.server(), under: .anchoring(own.certificate), butNotUnder: open)
        try await expect(
            .pinMismatch, of: stage.server(), under: .pinning(.stranger()), butNotUnder: .pinning(stage.pin))
        try await expect(.hostMismatch, of: stage.server(issuer.issue(for: other)), orAs: set.bare)
        try await expect(.expired, of: stage.server(issuer.issue(for: api, validity: .expired)), orAs: set.bare)
        try await expect(
            .weakKey, of: stage.server(issuer.issue(for: api, key: TestKey(.rsa(bits: 1024)))), orAs: set.bare)
        try await expect(
            .transparency, of: stage.server(), under: set.policy(), orAs: set.logged(by: .tlsExtension))
        try await expect(
            .revoked, of: stage.server(set.stapled(.revoked)), under: set.policy(DomainPolicy(stapling: .require)),
            orAs: set.stapled())
        let list = try issuer.revocationList(revoking: [set.bare.certificate]).list
        try await expect(
            .revoked, of: stage.server(), under: set.policy(DomainPolicy(revocationLists: [list])),
            orAs: issuer.issue(for: api))
    }

    @Test func theIdentityGoesOnlyToAServerThatPassed() async throws {
        let mutual = try MutualStage(.tls12)
        let (honest, rogue) = (try mutual.server(), try mutual.server(as: mutual.stage.issuer.issue(for: api)))
        try URLSession.enforce(following: mutual.client(.pinning(mutual.stage.pin)))
        try await URLSession.shared.expectReaches(honest)
        try await URLSession.shared.expectRefuses(rogue, .pinMismatch)
        #expect(honest.clientCertificatesSeen.first == mutual.device.certificate)
        #expect(rogue.clientCertificatesSeen.isEmpty)
        let error = try await #require(throws: URLError.self) {
            try await URLSession.shared.data(from: honest.url(host: other))
        }
        #expect(Refusal(error) == nil && error.localizedDescription.contains("client certificate"))
    }

    @Test func checksAndReportsRunOnceForEachConnection() async throws {
        struct Unwanted: Error {}
        let (stage, calls) = (try Stage(), Locked(0))
        let (server, collector) = (try stage.server(), try stage.server())
        let check = CustomCheck("second") { _ in
            if calls.withLock({
                $0 += 1
                return $0
            }) == 1 {
                throw Unwanted()
            }
        }
        let enforcement = try stage.enforce { $0.checks = [check] }
        try await URLSession.shared.expectRefuses(server, .customCheck)
        try await URLSession.shared.expectReaches(server)
        try await enforcement.client.expectReaches(server)
        #expect(calls.current == 3)

        try enforcement.replacePolicy(.failing(reportingTo: collector.reportURL(), reportOnly: true))
        try await URLSession.shared.expectReaches(server)
        #expect(stage.events.suffix(2).map(\.kind) == [.reportOnlyFailure, .accepted])
        #expect(try await collector.reports(from: enforcement.client).map(\.code) == ["pin-mismatch"])
    }

    @Test func aSignedUpdateRescuesTheSession() async throws {
        let fleet = try Fleet()
        let enforcement = try URLSession.enforce(following: fleet.client())
        try await URLSession.shared.expectRefuses(fleet.server, .pinMismatch)
        fleet.serve(try fleet.update(serial: 2))
        #expect(try await enforcement.refreshPolicy().isNew && enforcement.policy.serial == 2)
        try await URLSession.shared.expectReaches(fleet.server)
    }

    @Test func theFirstTaskWaitsForAnOverdueCheck() async throws {
        let fleet = try Fleet()
        fleet.serve(try fleet.update(serial: 2))
        try URLSession.enforce(
            following: fleet.client {
                $0.updates.interval = .seconds(3600)
                $0.updates.startupWait = .seconds(60)
                $0.onEvent = { _ in pauseThread(for: .milliseconds(300)) }
            })
        #expect(try await URLSession.shared.status(of: fleet.server.url(host: api)) == 200)
        #expect(fleet.server.requests.map(\.path) == ["/update", "/"])
    }

    @Test func aDamagedStoredUpdateStopsTasks() async throws {
        let fleet = try Fleet()
        fleet.serve(try fleet.update(serial: 2))
        try await fleet.client().refreshPolicy()
        try Data("damaged".utf8).write(to: fleet.storedFile)
        let enforcement = try URLSession.enforce(following: fleet.client())
        let error = try await #require(throws: URLError.self) {
            try await URLSession.shared.data(from: fleet.server.url(host: other))
        }
        #expect(error.localizedDescription.contains("the stored update"))
        try await enforcement.refreshPolicy()
        try await URLSession.shared.expectReaches(fleet.server, as: other)
    }

    @Test func aPooledConnectionNeedsACurrentVerdict() async throws {
        let stage = try Stage()
        let (enforcement, session) = (try stage.enforce(), URLSession.shared)
        for (allowsHTTP2, days) in [(false, 1.0), (true, 3.0)] {
            let server = try TestServer(identity: stage.identity, allowsHTTP2: allowsHTTP2)
            let next = try stage.issuer.issue(for: api)
            let ending = Pin(
                key: stage.identity.key.hash, window: ValidityWindow(notAfter: Date() + days * secondsInADay))
            try enforcement.replacePolicy(.pinning(ending, Pin(key: next.key.hash)))
            for _ in 1...2 { try await session.expectReaches(server) }
            #expect(server.connectionCount == 1)
            #expect(server.requests.allSatisfy { $0.version.contains("2") == allowsHTTP2 })
            try server.replaceIdentity(next)
            stage.advanceClock(by: 2 * secondsInADay)
            try await session.expectReaches(server)
            #expect(server.requests.last?.connection != server.requests.first?.connection)
            try enforcement.replacePolicy(.pinning(stage.pin))
            try await session.expectRefuses(server, .pinMismatch)
        }
    }

    @Test func aNewPolicyEndsOnlyTheTransfersThatItRefuses() async throws {
        let (stage, gate) = (try Stage(), try ReplyGate())
        let server = try stage.server { _ in
            TestResponse(body: Data(count: 1000)).held(by: gate, afterBodyBytes: 10)
        }
        let enforcement = try stage.enforce(.pinning(stage.pin))
        let recorders = [Recorder(), Recorder()]
        let tasks = try zip(recorders, [api, other]).map { recorder, host in
            let url = try server.url(host: host)
            return Task { try await recorder.run { $0.dataTask(with: url) } }
        }
        for _ in 0..<3000 where recorders.contains(where: { $0.received.current < 10 }) {
            try await Task.sleep(for: .milliseconds(10))
        }
        try enforcement.replacePolicy(.pinning(.stranger()))
        gate.open()
        #expect(try await expectSessionRefusal(.pinMismatch) { try await tasks[0].value }.wasUnderWay)
        try await tasks[1].value
        #expect(recorders.map(\.received.current) == [10, 1000])
    }
}
