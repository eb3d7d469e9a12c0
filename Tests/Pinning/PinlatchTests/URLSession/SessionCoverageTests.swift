import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import PinlatchURLSession
import Testing

/// Each way in which Foundation reaches the network.
@Suite(OwnProcess()) struct SessionCoverageTests {
    @Test func everyFormOfTaskIsJudged() async throws {
        let (stage, scratch) = (try Stage(), try ScratchFolder())
        let (honest, rogue) = (try stage.server(), try stage.server(stage.issuer.issue(for: api)))
        let (file, body) = (try scratch.write("upload", "s3cret"), Data("s3cret".utf8))
        let session = URLSession(configuration: .default)
        try stage.enforce(.pinning(stage.pin))
        let forms: [(URL) async throws -> Void] = [
            { _ = try await URLSession.shared.data(from: $0) },
            { _ = try await session.data(for: secretRequest(to: $0)) },
            { _ = try await session.upload(for: secretRequest(to: $0), from: body) },
            { _ = try await session.upload(for: secretRequest(to: $0), fromFile: file) },
            { try await FileManager.default.removeItem(at: session.download(from: $0).0) },
            { url in try await complete { end in session.dataTask(with: url) { end($2) } } },
            { url in try await complete { end in session.downloadTask(with: url) { end($2) } } },
            { url in
                try await complete { end in session.uploadTask(with: secretRequest(to: url), from: body) { end($2) }
                }
            },
            { url in try await Recorder().run { $0.dataTask(with: url) } },
            { url in try await Recorder().run { $0.downloadTask(with: url) } },
            { url in try await Recorder().run { $0.uploadTask(with: secretRequest(to: url), fromFile: file) } },
        ]
        for form in forms {
            try await form(honest.url(host: api))
            try await expectSessionRefusal(.pinMismatch) { try await form(rogue.url(host: api)) }
        }
        #expect(try await BlockingQueue().run { try Data(contentsOf: honest.url(host: api)) } == Data("ok".utf8))
        let wrapped = try await #require(throws: CocoaError.self) {
            try await BlockingQueue().run { try Data(contentsOf: rogue.url(host: api)) }
        }
        #expect(Refusal(wrapped)?.code == .pinMismatch)
        try await rogue.waitUntilIdle()
        #expect(honest.requests.count == forms.count + 1 && rogue.receivedByteCount == 0)
        #expect(stage.events.count { $0.kind == .refused } == forms.count + 1)
    }

    @Test func aConnectionFromBeforeTheCallIsNotReused() async throws {
        let stage = try Stage()
        let servers = try [false, true].map { try TestServer(identity: stage.identity, allowsHTTP2: $0) }
        try stage.trustWithoutAPolicy()
        for server in servers + servers { try await URLSession.shared.expectReaches(server, as: "127.0.0.1") }
        #expect(servers.map(\.connectionCount) == [1, 1])
        let enforcement = try stage.enforce(
            TransportPolicy(domains: ["127.0.0.1": DomainPolicy(pins: [.stranger()])]))
        // Not by its bytes: libcurl still keeps up HTTP/2's windows on the old connection.
        for server in servers {
            try await expectSessionRefusal(.pinMismatch) { try await URLSession.shared.data(from: server.url()) }
            #expect(server.requests.count == 2 && server.connectionCount == 2)
        }
        try enforcement.replacePolicy(TransportPolicy())
        for server in servers { try await URLSession.shared.expectReaches(server, as: "127.0.0.1") }
        #expect(servers.allSatisfy { $0.requests.last?.connection != $0.requests.first?.connection })
    }

    @Test func eachRedirectIsJudgedByItsOwnHost() async throws {
        let stage = try Stage()
        let (rogue, plain) = (try stage.server(stage.issuer.issue(for: api)), try TestServer(identity: nil))
        let targets = ["/rogue": try rogue.url(host: api), "/plain": try plain.url(host: other)]
        let server = try stage.server { targets[$0.path].map { .redirect(to: $0) } ?? .ok }
        try stage.enforce(
            TransportPolicy(
                domains: [api: DomainPolicy(pins: [stage.pin])],
                appTransportSecurity: AppTransportSecurity(allowsArbitraryLoads: true)))
        let session = URLSession.shared
        try await expectSessionRefusal(.pinMismatch) {
            try await session.data(from: server.url(host: other, path: "/rogue"))
        }
        // The broad exemption doesn't reach a redirect from a pinned host.
        try await expectSessionRefusal(.cleartext) {
            try await session.data(from: server.url(host: api, path: "/plain"))
        }
        #expect(rogue.receivedByteCount == 0 && plain.connectionCount == 0)
        #expect(try await session.status(of: server.url(host: other, path: "/plain")) == 200)
        #expect(plain.requests.count == 1)
    }

    @Test func theAnswerToAChallengeIsJudgedAnew() async throws {
        let stage = try Stage()
        let server = try stage.server {
            var challenge = TestResponse(status: 401, headers: ["WWW-Authenticate": "Basic realm=\"r\""])
            challenge.closesConnection = true
            return $0.header("Authorization") == nil ? challenge : .ok
        }
        let (url, impostor) = (try server.url(host: api), try stage.issuer.issue(for: api))
        try stage.enforce(.pinning(stage.pin))
        try await Recorder().run { $0.dataTask(with: url) }
        #expect(server.requests.map { $0.header("Authorization") != nil } == [false, true])
        try await expectSessionRefusal(.pinMismatch) {
            try await Recorder { try? server.replaceIdentity(impostor) }.run { $0.dataTask(with: url) }
        }
        #expect(server.requests.map { $0.header("Authorization") != nil } == [false, true, false])
    }

    @Test func otherSchemesAndSpellings() async throws {
        let (stage, scratch) = (try Stage(), try ScratchFolder())
        let (honest, rogue) = (try stage.server(), try stage.server(stage.issuer.issue(for: api)))
        let session = URLSession.shared
        try stage.enforce(.pinning(stage.pin))
        try await expectSessionRefusal(.cleartext) {
            try await session.data(from: url("ftp://\(api):\(rogue.port)/"))
        }
        #expect(rogue.connectionCount == 0)
        #expect(try Data(contentsOf: scratch.write("file", "local")) == Data("local".utf8))
        #expect(try await session.data(from: url("data:,inline")).0 == Data("inline".utf8))
        for authority in ["API.Example.COM", "\(api).", "u:p@\(api)", "\(other)@\(api)"] {
            #expect(try await session.status(of: url("https://\(authority):\(honest.port)/a%20b?c#d")) == 200)
            try await expectSessionRefusal(.pinMismatch) {
                try await session.data(from: url("https://\(authority):\(rogue.port)/"))
            }
        }
        #expect(honest.requests.allSatisfy { $0.target == "/a%20b?c" })
        #expect(honest.requests[2].header("Authorization") == "Basic dTpw")
    }

    @Test func ftpThatThePolicyAllowsIsTunnelledThroughAProxy() async throws {
        let (stage, proxy) = (try Stage(), try TunnelProxy())
        let closed = try stage.server()
        closed.stop()
        try stage.enforce(.excepting(DomainException(allowsInsecureHTTPLoads: true))) { $0.proxy = .server(proxy.url) }
        let error = try await #require(throws: URLError.self) {
            try await URLSession.shared.data(from: url("ftp://\(api):\(closed.port)/"))
        }
        #expect(Refusal(error) == nil && proxy.requests.map(\.method) == ["CONNECT"])
    }

    @Test func aRogueProxyReadsOnlyUnpinnedRequests() async throws {
        let stage = try Stage()
        let server = try stage.server()
        let proxy = try RogueProxy(
            upstreamRoots: [stage.root.certificate], resolve: ["\(api):\(server.port)": server.address])
        let enforcement = try stage.enforce(.pinning(stage.pin), trusting: [proxy.authority.certificate]) {
            $0.proxy = .server(proxy.url)
        }
        try await URLSession.shared.expectRefuses(server, .pinMismatch)
        try await proxy.waitUntilIdle()
        #expect(proxy.capturedRequests.isEmpty)
        try enforcement.replacePolicy(TransportPolicy())
        try await URLSession.shared.expectReaches(server)
        #expect(proxy.capturedRequests.contains("Bearer s3cret"))
    }

    @Test func anHTTPSProxyIsJudgedByTheDefaultRules() async throws {
        let stage = try Stage()
        let (server, identity) = (try stage.server(), try stage.issuer.issue(for: "127.0.0.1"))
        let proxy = try TunnelProxy(identity: identity, replyHeaders: ["Set-Cookie": "from=proxy"])
        let enforcement = try stage.enforce(.pinning(Pin(key: identity.key.hash))) { $0.proxy = .server(proxy.url) }
        let session = URLSession(configuration: .ephemeral)
        try await session.expectRefuses(server, .pinMismatch)
        try enforcement.replacePolicy(.pinning(stage.pin))
        for _ in 1...2 { try await session.expectReaches(server) }
        #expect(proxy.requests.count == 2 && server.requests.allSatisfy { $0.header("Cookie") == nil })
        try enforcement.replacePolicy(TransportPolicy(blockedKeys: [identity.key.hash]))
        #expect(try await session.expectRefuses(server, .revoked).host.description == "127.0.0.1")
        #expect(proxy.requests.count == 2)
    }

    @Test(.enabled(if: Program.mitmdump.isUsable))
    func mitmproxyReadsOnlyUnpinnedRequests() async throws {
        let stage = try Stage()
        let server = try stage.server()
        let proxy = try await Mitmproxy(upstreamRoots: [stage.root.certificate])
        defer { proxy.stop() }
        let enforcement = try stage.enforce(.pinning(stage.pin), trusting: [proxy.authority]) {
            $0.proxy = .server(proxy.url)
        }
        try await URLSession.shared.expectRefuses(server, .pinMismatch)
        try await proxy.waitForRefusals(1)
        #expect(try proxy.requests.isEmpty)
        try enforcement.replacePolicy(TransportPolicy())
        try await URLSession.shared.expectReaches(server)
        #expect(try proxy.requests.map { $0.headers["authorization"] } == ["Bearer s3cret"])
    }
}
