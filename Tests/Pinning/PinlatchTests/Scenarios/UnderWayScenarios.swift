import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// What becomes of a transfer that has begun, when the policy changes or its verdict ends.
@Suite(.timeLimit(.minutes(2))) struct UnderWayScenarios {
    private let stage: Stage
    private let gate: ReplyGate

    init() throws {
        stage = try Stage(.tls12)
        gate = try ReplyGate()
    }

    @Test(arguments: [Refusal.Code.pinMismatch, .revoked, .untrustedChain, .unlistedHost, .tlsVersion], [false, true])
    func aNewPolicyEndsTheStreamsThatItRefusesAndNoOthers(code: Refusal.Code, usesHTTP2: Bool) async throws {
        let doomed = try server(usesHTTP2: usesHTTP2)
        let spared = try server(stage.issuer.issue(for: other), versions: .tls13 ... .tls13, usesHTTP2: usesHTTP2)
        let client = try stage.client()
        let first = try await client.stream(PinnedRequest(doomed.url(host: api)))
        let second = try await client.stream(PinnedRequest(spared.url(host: other)))
        let policy: TransportPolicy =
            switch code {
            case .pinMismatch: try .pinning(.stranger())
            case .revoked: try TransportPolicy(blockedKeys: [stage.identity.key.hash])
            case .untrustedChain: try .anchoring(TestAuthority().certificate)
            case .unlistedHost: try TransportPolicy(domains: [other: DomainPolicy()], unlistedDomains: .refuse)
            default: try .excepting(DomainException(minimumTLS: .tls13))
            }
        try client.replacePolicy(policy)

        // The server is silent, so only the change of policy can end this.
        let refusal = try await expectRefusal(code) { try await first.body.collect(upTo: 100) }
        #expect(
            refusal.wasUnderWay && !refusal.description.contains("Nothing was sent"))
        #expect(stage.events.compactMap(\.refusal?.code) == [code])
        gate.open()
        #expect(try await second.body.collect(upTo: 100) == Data("abcdef".utf8))
    }

    @Test(arguments: [Refusal.Code.cleartext, .cipherSuite])
    func anExceptionThatIsWithdrawnEndsItsStreams(code: Refusal.Code) async throws {
        let identity = try stage.issuer.issue(for: api, key: TestKey(.rsa(bits: 2048)))
        let server = try TestServer(
            identity: code == .cleartext ? nil : identity, versions: .tls12 ... .tls12, cipherSuites: ["AES128-SHA"]
        ) { [gate] _ in TestResponse(text: "abcdef").held(by: gate, afterBodyBytes: 3) }
        let lax = try TransportPolicy.excepting(
            DomainException(allowsInsecureHTTPLoads: true, requiresForwardSecrecy: false))
        let (strict, control) = (try stage.client(lax), try stage.client(lax))
        let ended = try await strict.stream(PinnedRequest(server.url(host: api)))
        let kept = try await control.stream(PinnedRequest(server.url(host: api)))
        try strict.replacePolicy(TransportPolicy())
        try control.replacePolicy(lax)
        try await expectRefusal(code) { try await ended.body.collect(upTo: 100) }
        gate.open()
        #expect(try await kept.body.collect(upTo: 100).count == 6)
    }

    @Test func aStreamThatOutlivesOnePolicyIsJudgedByTheNext() async throws {
        let server = try server()
        let client = try stage.client()
        let response = try await client.stream(PinnedRequest(server.url(host: api)))
        try client.replacePolicy(.pinning(.stranger(), reportOnly: true))
        _ = try await client.stream(PinnedRequest(server.url(host: api)))
        #expect(stage.events.count { $0.kind == .reportOnlyFailure } == 2)
        try client.replacePolicy(.pinning(.stranger()))
        try await expectRefusal(.pinMismatch) { try await response.body.collect(upTo: 100) }
    }

    @Test(arguments: [false, true])
    func requestsThatAwaitTheirReplyEndToo(usesHTTP2: Bool) async throws {
        let server = try server(usesHTTP2: usesHTTP2)
        let client = try stage.client { $0.middleware = [RetryMiddleware()] }
        let calls = (1...3).map { _ in Task { try await client.get(server.url(host: api)) } }
        try await server.waitForRequests(3)
        try client.replacePolicy(.pinning(.stranger()))
        for call in calls { try await expectRefusal(.pinMismatch) { try await call.value } }
        #expect(server.requests.count == 3)
    }

    @Test(arguments: [true, false])
    func anUploadSendsNoMoreToAServerThatIsNowRefused(isRefused: Bool) async throws {
        let server = try stage.server()
        let client = try stage.client()
        let (chunks, feed) = AsyncStream<Data>.makeStream()
        let (progress, note) = AsyncStream<Void>.makeStream()
        var request = PinnedRequest(try server.url(host: api), method: .put, body: .stream(chunks))
        request.onProgress = { _ in note.yield() }
        let call = Task { [request] in try await client.send(request) }
        feed.yield(Data("public".utf8))
        for await _ in progress { break }
        try client.replacePolicy(.pinning(isRefused ? .stranger() : stage.pin))
        feed.yield(Data(count: 10_000))
        feed.finish()
        if isRefused {
            try await expectRefusal(.pinMismatch) { try await call.value }
        } else {
            _ = try await call.value
        }
        if isRefused { try await server.waitUntilIdle() }
        #expect((server.receivedByteCount < 10_000) == isRefused)
    }

    @Test(arguments: [true, false])
    func aVerdictThatEndsUnderWayIsGivenAgain(hasLaterPin: Bool) async throws {
        let server = try server()
        let ending = Pin(key: stage.identity.key.hash, window: ValidityWindow(notAfter: Date() + 3600))
        let client = try stage.client(.pinning(ending, hasLaterPin ? Pin(key: stage.issuer.key.hash) : .stranger()))
        let response = try await client.stream(PinnedRequest(server.url(host: api)))
        stage.advanceClock(by: 7200)
        gate.open()
        if hasLaterPin {
            #expect(try await response.body.collect(upTo: 100).count == 6)
        } else {
            try await expectRefusal(.pinMismatch) { try await response.body.collect(upTo: 100) }
        }
    }

    @Test func aCertificateThatRunsOutStopsOnlyLaterRequests() async throws {
        let server = try server(stage.issuer.issue(for: api, validity: .days(from: -1, to: 1)))
        let client = try stage.client()
        let response = try await client.stream(PinnedRequest(server.url(host: api)))
        stage.advanceClock(by: 2 * 86_400)
        gate.open()
        #expect(try await response.body.collect(upTo: 100).count == 6)
        try await expectRefusal(.expired) { try await client.stream(PinnedRequest(server.url(host: api))) }
    }

    @Test func aTunnelEndsWhenItsProxysKeyIsBlocked() async throws {
        let proxyIdentity = try stage.issuer.issue(for: other)
        let (server, proxy) = (
            try server(), try TunnelProxy(identity: proxyIdentity)
        )
        let address = try url("https://\(other):\(proxy.port)")
        let client = try stage.client { $0.proxy = .server(address) }
        let response = try await client.stream(PinnedRequest(server.url(host: "127.0.0.1")))
        try client.replacePolicy(TransportPolicy(blockedKeys: [proxyIdentity.key.hash]))
        let refusal = try await expectRefusal(.revoked) { try await response.body.collect(upTo: 100) }
        #expect(refusal.host.description == other)
    }

    /// It sends half of each body, and the rest once the gate opens.
    private func server(
        _ identity: TestIdentity? = nil, versions: ClosedRange<TLSProtocolVersion> = .tls12 ... .tls12,
        usesHTTP2: Bool = false
    ) throws -> TestServer {
        try TestServer(identity: identity ?? stage.identity, versions: versions, allowsHTTP2: usesHTTP2) { [gate] _ in
            TestResponse(text: "abcdef").held(by: gate, afterBodyBytes: 3)
        }
    }
}
