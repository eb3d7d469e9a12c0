import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite(.timeLimit(.minutes(2))) struct RefreshTests {
    private let fleet: Fleet

    init() throws {
        fleet = try Fleet()
    }

    @Test func anUpdateAppliesToTheNextRequestAndToPooledConnections() async throws {
        let client = try fleet.client(isStoring: false)
        try await client.expectRefuses(fleet.server, .pinMismatch)
        fleet.serve(try fleet.update(serial: 2))
        #expect(try await client.refreshPolicy().isNew)
        try await client.expectReaches(fleet.server)
        #expect(try await !client.refreshPolicy().isNew)
        fleet.serve(try fleet.update(serial: 3, pin: TestKey().hash))
        #expect(try await client.refreshPolicy().serial == 3)
        try await client.expectRefuses(fleet.server, .pinMismatch)
        #expect(fleet.checks.map { $0.header("If-None-Match") != nil } == [false, true, true])
        #expect(fleet.updateEvents == [.updateTaken, .updateTaken])
    }

    @Test(arguments: ["rollback", "same serial", "signer", "app", "expired", "cut", "flipped", "missing"])
    func aBadUpdateChangesNothing(fault: String) async throws {
        let client = try fleet.client()
        fleet.serve(try fleet.update(serial: 5))
        try await client.refreshPolicy()
        let stored = try Data(contentsOf: fleet.storedFile)
        let wrong = try TestKey().hash
        var bad: Data? = try fleet.update(serial: 6, pin: wrong)
        var code: UpdateRejection.Code?
        switch fault {
        case "rollback": (bad, code) = (try fleet.update(serial: 4, pin: wrong), .notNewer)
        case "same serial": (bad, code) = (try fleet.update(serial: 5, pin: wrong), .notNewer)
        case "signer": (bad, code) = (try fleet.update(serial: 6, pin: wrong, by: UpdateSigningKey()), .badSignature)
        case "app": (bad, code) = (try fleet.update(serial: 6, pin: wrong, path: "/other"), .wrongApp)
        case "cut": (bad, code) = (bad?.dropLast(20), .malformed)
        case "flipped":
            let text = String(decoding: try #require(bad), as: UTF8.self)
            (bad, code) = (Data(text.replacing("PD94", with: "PD95", maxReplacements: 1).utf8), .badSignature)
        case "expired":
            fleet.stage.advanceClock(by: 31 * 86_400)
            code = .expired
        default: bad = nil
        }
        fleet.serve(bad)
        let error = await #expect(throws: (any Error).self) { try await client.refreshPolicy() }
        #expect(code == nil ? (error as? UnexpectedResponse)?.status == 404 : (error as? UpdateRejection)?.code == code)
        #expect(fleet.updateEvents.prefix(2) == [.updateTaken, .updateRejected])
        #expect(try client.policy.serial == 5 && Data(contentsOf: fleet.storedFile) == stored)
        try await client.expectReaches(fleet.server)
    }

    @Test func aRefusalStartsOneCheckInFiveMinutes() async throws {
        var rejections: AsyncStream<TrustEvent>?
        let client = try fleet.client {
            $0.updates.refreshesAfterRefusal = true
            rejections = $0.watch(.updateRejected)
        }
        var events = try #require(rejections).makeAsyncIterator()
        for round in 1...2 {
            for _ in 1...5 {
                try await expectRefusal(.pinMismatch) { try await client.get(fleet.server.url(host: api)) }
            }
            _ = await events.next()
            #expect(fleet.checks.count == round)
            fleet.stage.advanceClock(by: 301)
        }
    }

    @Test(arguments: [false, true])
    func theTimerOrARefusalBringsTheUpdate(byTimer: Bool) async throws {
        fleet.serve(try fleet.update(serial: 2))
        var taken: AsyncStream<TrustEvent>?
        let client = try fleet.client(isStoring: false) {
            $0.updates = UpdateSettings(storesUpdates: false, interval: byTimer ? .seconds(1) : nil)
            taken = $0.watch(.updateTaken)
        }
        if !byTimer { try await expectRefusal(.pinMismatch) { try await client.get(fleet.server.url(host: api)) } }
        for await _ in try #require(taken) { break }
        #expect(try await client.get(fleet.server.url(host: api)).status == 200)
        if byTimer { try await fleet.server.waitForRequests(3) }
    }

    @Test func anUpdateThatShutsOutItsOwnServerCanBeMended() async throws {
        let client = try fleet.client()
        let block = "<key>BlockedKeys</key><array><string>\(fleet.stage.root.key.hash)</string></array>"
        fleet.serve(try fleet.update(serial: 2, extra: block))
        try await client.refreshPolicy()
        try await client.expectRefuses(fleet.server, .revoked)
        fleet.serve(try fleet.update(serial: 3))
        try await client.refreshPolicy()
        try await client.expectReaches(fleet.server)
    }

    @Test func aCheckFollowsNoRedirect() async throws {
        let front = try fleet.stage.server { _ in .redirect(to: try fleet.server.url(host: other)) }
        let plist = Fleet.plist(pins: [try TestKey().hash], serial: 1, from: try front.url(host: api), by: fleet.key)
        let client = try fleet.stage.client(TransportPolicy(plist: plist)) { $0.updates.interval = nil }
        #expect(await #expect(throws: UnexpectedResponse.self) { try await client.refreshPolicy() }?.status == 302)
        #expect(fleet.server.connectionCount == 0)
    }

    @Test(arguments: [true, false])
    func replacingThePolicyDuringACheckLosesNoUpdate(keepsURL: Bool) async throws {
        let (gate, key, pin) = (try ReplyGate(), fleet.key, fleet.stage.identity.key.hash)
        let server = try fleet.stage.server { request in
            let source = try url("https://\(request.header("Host") ?? "")\(request.path)")
            let serial = request.path == "/a" ? 7 : 8
            return TestResponse(
                body: try key.sign(plist: Fleet.plist(pins: [pin], serial: serial, from: source, by: key))
            )
            .held(by: gate)
        }
        func bundled(_ path: String) throws -> TransportPolicy {
            try TransportPolicy(
                plist: Fleet.plist(pins: [TestKey().hash], serial: 1, from: server.url(host: api, path: path), by: key))
        }
        let client = try fleet.stage.client(bundled("/a")) { $0.updates.interval = nil }
        async let outcome = client.refreshPolicy()
        try await server.waitForRequests(1)
        try client.replacePolicy(bundled(keepsURL ? "/a" : "/b"))
        gate.open()
        let serial = try await outcome.serial
        #expect(serial == (keepsURL ? 7 : 8) && client.policy.serial == serial)
        try await client.expectReaches(fleet.server)
    }

    @Test func anUpdateEndsTheStreamOfAKeyThatItRevokes() async throws {
        let gate = try ReplyGate()
        let stolen = try fleet.stage.issuer.issue(for: other)
        let server = try fleet.stage.server(stolen) { _ in TestResponse(text: "ab").held(by: gate, afterBodyBytes: 1) }
        let client = try fleet.client()
        let response = try await client.stream(PinnedRequest(server.url(host: other)))
        fleet.serve(
            try fleet.update(
                serial: 2, extra: "<key>BlockedKeys</key><array><string>\(stolen.key.hash)</string></array>"))
        try await client.refreshPolicy()
        try await expectRefusal(.revoked) { try await response.body.collect(upTo: 2) }
    }

    @Test func aRogueProxySeesNothingOfTheAppsAndCannotForge() async throws {
        let proxy = try RogueProxy(
            upstreamRoots: [fleet.stage.root.certificate], resolve: ["\(api):\(fleet.server.port)": "127.0.0.1"])
        let bearer = try BearerTokenMiddleware(origin: fleet.server.url(host: api, path: "")) { "s3cret" }
        let client = try fleet.client(trusting: [proxy.authority.certificate]) {
            ($0.proxy, $0.middleware, $0.keepsCookies) = (.server(proxy.url), [bearer], true)
        }
        try await client.expectRefuses(fleet.server, .pinMismatch)
        fleet.serve(try fleet.update(serial: 9, pin: proxy.authority.key.hash, by: UpdateSigningKey()))
        await #expect(throws: UpdateRejection.self) { try await client.refreshPolicy() }
        fleet.serve(try fleet.update(serial: 2))
        #expect(try await client.refreshPolicy().serial == 2)
        try await client.expectRefuses(fleet.server, .pinMismatch)
        #expect(proxy.capturedRequests.contains("GET /update") && !proxy.capturedRequests.contains("s3cret"))
    }

    @Test func aCheckCarriesNoCookieOrIdentityAndHasItsOwnConnection() async throws {
        let (stage, key) = (fleet.stage, fleet.key)
        let server = try TestServer(identity: stage.identity, clientCertificates: .request) { _ in
            TestResponse(headers: ["Set-Cookie": "id=1"])
        }
        let own = try stage.issuer.issueClient()
        let identity = try ClientIdentity(certificates: Data(own.chainPEM.utf8), privateKey: Data(own.key.pem.utf8))
        let plist = Fleet.plist(pins: [stage.identity.key.hash], serial: 1, from: try server.url(host: api), by: key)
        let policy = try TransportPolicy(plist: plist).adding(clientIdentities: [api: DomainIdentity(identity)])
        let client = try stage.client(policy) { ($0.keepsCookies, $0.updates.interval) = (true, nil) }
        for _ in 1...2 { try await client.expectReaches(server) }
        await #expect(throws: UpdateRejection.self) { try await client.refreshPolicy() }
        #expect(server.requests.map { $0.header("Cookie") != nil } == [false, true, false])
        #expect(server.requests.map { $0.handshake?.clientChain.isEmpty } == [false, false, true])
    }

    @Test func anUpdateCanBringALogList() async throws {
        let list = try TestLogList([TestLog()]).json.base64EncodedString()
        let settings = "<key>CertificateTransparency</key><dict><key>LogList</key><data>\(list)</data></dict>"
        let plist = Fleet.plist(
            pins: [fleet.stage.identity.key.hash], serial: 2, from: try fleet.server.url(host: api, path: "/update"),
            by: fleet.key, extra: settings)
        let strict = String(decoding: plist, as: UTF8.self).replacing(
            "<key>Pins</key>", with: "<key>RequiresCertificateTransparency</key><true/><key>Pins</key>")
        fleet.serve(try fleet.key.sign(plist: Data(strict.utf8)))
        let client = try fleet.client()
        try await client.refreshPolicy()
        #expect(try client.policy.rules(for: HostName(api)).transparency?.logList.logs.count == 1)
        try await client.expectRefuses(fleet.server, .transparency)
    }
}
