import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

extension PinnedStream {
    func read(count: Int) async throws -> Data {
        var bytes = Data()
        while bytes.count < count { bytes += try #require(try await read(timeLimit: .seconds(60))) }
        return bytes
    }

    func expectEcho(_ text: String = "s3cret", at place: SourceLocation = #_sourceLocation) async throws {
        try await write(text)
        #expect(try await read(count: text.utf8.count) == Data(text.utf8), sourceLocation: place)
    }
}

extension PinnedClient {
    func connect(to server: TestServer, as host: String = api) async throws -> PinnedStream {
        try await connect(host: host, port: server.port)
    }
}

@Suite struct StreamTests {
    let stage: Stage

    init() throws { stage = try Stage() }

    @Test(arguments: bothVersions)
    func aRogueGetsNoByteAndNoCertificate(version: TLSProtocolVersion) async throws {
        let mutual = try MutualStage(version)
        let (honest, rogue) = try [mutual.stage.identity, mutual.stage.issuer.issue(for: api)].map {
            try TestServer.stream(identity: $0, versions: version...version, clientCertificates: .request)
        }.pair
        let client = try mutual.client(.pinning(mutual.stage.pin))
        try await expectRefusal(.pinMismatch) { try await client.connect(to: rogue) }
        try await rogue.waitUntilIdle()
        #expect(rogue.receivedByteCount == 0 && rogue.clientCertificatesSeen.isEmpty)
        #expect(mutual.stage.events.map(\.kind) == [.refused])

        let stream = try await client.connect(to: honest)
        try await stream.expectEcho()
        #expect(stream.tls.version == version && stream.tls.chain.leaf == mutual.stage.identity.certificate)
        #expect(honest.handshakes.map(\.serverName) == [api])
        #expect(honest.clientCertificatesSeen.first == mutual.device.certificate)
    }

    @Test(arguments: [true, false])
    func whatTheKernelStillHoldsDoesNotGoToARefusedPeer(isRefused: Bool) async throws {
        let (mayRead, taken) = (Locked(false), Locked(0))
        let server = try TestServer.stream(identity: stage.identity) { peer in
            for _ in 0..<12_000 where !mayRead.current { usleep(5000) }
            while let bytes = peer.read() { taken.withLock { $0 += bytes.count } }
        }
        let client = try stage.client()
        let stream = try await client.connect(to: server)
        // More than the peer's first window, and less than the kernel takes.
        try await stream.write(Data(count: 1 << 20))
        try client.replacePolicy(.pinning(isRefused ? .stranger() : stage.pin))
        if isRefused {
            try await expectRefusal(.pinMismatch) { try await stream.read() }
        } else {
            try await stream.finishWriting()
        }
        mayRead.withLock { $0 = true }
        try await server.waitUntilIdle()
        #expect((taken.current == 1 << 20) != isRefused)
    }

    @Test func theProtocolRulesAndTheListOfHostsHold() async throws {
        let old = try TestServer.stream(identity: stage.identity, versions: .tls10 ... .tls10)
        try await expectRefusal(.tlsVersion) { try await stage.client().connect(to: old) }
        try await stage.client(.excepting(DomainException(minimumTLS: .tls10))).connect(to: old).expectEcho()

        let server = try TestServer.stream(identity: stage.identity)
        let closed = try TransportPolicy(domains: [api: DomainPolicy(pins: [stage.pin])], unlistedDomains: .refuse)
        try await expectRefusal(.unlistedHost) { try await stage.client(closed).connect(to: server, as: other) }
        #expect(server.connectionCount == 0)
        try await stage.client(closed).connect(to: server).expectEcho()
    }

    @Test func aMissingClientCertificateIsNamed() async throws {
        let server = try TestServer.stream(
            identity: stage.identity, clientCertificates: .require([stage.root.certificate]))
        try await expectFailure(.clientCertificateRequired) { try await stage.client().connect(to: server).read() }
    }

    @Test func alpnIsOfferedAndChecked() async throws {
        let (server, client) = (try TestServer.stream(identity: stage.identity, alpn: ["mqtt"]), try stage.client())
        #expect(
            try await client.connect(host: api, port: server.port, alpn: ["h2", "mqtt"]).negotiatedProtocol == "mqtt")
        #expect(try await client.connect(to: server).negotiatedProtocol == nil)
        let error = try await expectFailure(.tls) {
            try await client.connect(host: api, port: server.port, alpn: ["h2"])
        }
        #expect(error.reason.contains("no application protocol"))
        for (host, port, alpn) in [(api, 0, "a"), (api, 1, ""), ("a b", 1, "a"), ("\(api)/x", 1, "a")] {
            await #expect(throws: RequestError.self) { try await client.connect(host: host, port: port, alpn: [alpn]) }
        }
        let probe = try ServerProbe(configuration: client.configuration)
        #expect(try await probe.examine(server.url(host: api)).offers.map(\.version) == [.tls13, .tls12])
    }

    @Test func bothDirectionsMoveAtOnceAndCloseApart() async throws {
        let server = try TestServer.stream(identity: stage.identity)
        let stream = try await stage.client().connect(to: server)
        let bytes = TestResponse.generatedBytes(in: 0..<24_000_000)
        async let sent: Void = {
            try await stream.write(bytes)
            try await stream.finishWriting()
        }()
        #expect(try await stream.reduce(into: Data()) { $0 += $1 } == bytes)
        try await sent
        #expect(try await stream.read() == nil)
        await #expect(throws: RequestError.self) { try await stream.write("more") }
    }

    @Test func aCutIsNotAnEnd() async throws {
        for cuts in [false, true] {
            let server = try TestServer.stream(identity: stage.identity) { stream in
                try stream.write("last words")
                if cuts { stream.cut() }
            }
            let stream = try await stage.client().connect(to: server)
            #expect(try await stream.read(count: 10) == Data("last words".utf8))
            for _ in 1...2 {
                if cuts {
                    #expect(
                        try await expectFailure(.connectionLost) { try await stream.read() }.reason.contains(
                            "close_notify"))
                } else {
                    #expect(try await stream.read() == nil)
                }
            }
        }
    }

    @Test func closingLosesNothingThatWasWritten() async throws {
        let server = try TestServer.stream(identity: stage.identity) { stream in
            try stream.write("never read")
            while stream.read() != nil { pauseThread(for: .microseconds(200)) }
        }
        let stream = try await stage.client().connect(to: server)
        try await stream.write(Data(count: 6 << 20))
        await stream.close()
        try await server.waitUntilIdle()
        #expect(server.receivedByteCount == 6 << 20)
        await #expect(throws: RequestError.self) { try await stream.read() }
    }

    @Test func aReadThatTimesOutOrIsCancelledLosesNothing() async throws {
        let server = try TestServer.stream(identity: stage.identity)
        let stream = try await stage.client().connect(to: server)
        try await expectFailure(.timedOut) { try await stream.read(timeLimit: .milliseconds(30)) }
        let reading = Task { try await stream.read() }
        try await Task.sleep(for: .milliseconds(20))
        reading.cancel()
        await #expect(throws: CancellationError.self) { try await reading.value }
        try await stream.expectEcho()
    }

    @Test func silentServersMeetTheTimeLimits() async throws {
        let (silent, client) = (try SilentServer(), try stage.client())
        try await expectFailure(.timedOut) {
            try await client.connect(
                host: api, port: #require(silent.url().port), timeouts: TimeLimits(connect: .milliseconds(100)))
        }
        let isOver = DispatchSemaphore(value: 0)
        defer { isOver.signal() }
        let deaf = try TestServer.stream(identity: stage.identity) { _ in isOver.wait() }
        let stream = try await client.connect(
            host: api, port: deaf.port, timeouts: TimeLimits(idle: .milliseconds(200)))
        try await expectFailure(.timedOut) { try await stream.write(Data(count: 64 << 20)) }
        try await expectFailure(.timedOut) { try await stream.read() }
    }

    @Test func writesFromManyTasksDoNotMix() async throws {
        let server = try TestServer.stream(identity: stage.identity)
        let stream = try await stage.client().connect(to: server)
        async let echoed = stream.read(count: 20 * 500_000)
        try await withThrowingDiscardingTaskGroup { group in
            for byte: UInt8 in 0..<20 {
                group.addTask { try await stream.write(Data(repeating: byte, count: 500_000)) }
            }
        }
        let all = try await echoed
        for start in stride(from: 0, to: all.count, by: 500_000) {
            #expect(all[start..<start + 500_000] == Data(repeating: all[start], count: 500_000))
        }
    }

    @Test(arguments: ["220 go ahead\r\n", "220 go ahead\r\n250 injected\r\n"])
    func startTLSNeedsAllCleartextRead(reply: String) async throws {
        let server = try TestServer.stream(
            identity: stage.identity,
            preamble: { stream in
                try stream.write("220 hello\r\n")
                if stream.readLine() == "STARTTLS" { try stream.write(reply) }
            })
        let escaped = Locked<Preamble?>(nil)
        func connect() async throws -> PinnedStream {
            try await stage.client().connect(host: api, port: server.port) { preamble in
                escaped.withLock { $0 = preamble }
                #expect(try await preamble.readLine() == "220 hello")
                try await preamble.write("STARTTLS\r\n")
                #expect(try await preamble.readLine() == "220 go ahead")
            }
        }
        guard !reply.contains("injected") else {
            #expect(try await expectFailure(.tls, of: connect).reason.contains("left unread"))
            return #expect(server.handshakes.isEmpty)
        }
        let stream = try await connect()
        await #expect(throws: RequestError.self) { try await escaped.current?.write("late") }
        try await stream.expectEcho()
    }

    @Test func aPreambleIsBounded() async throws {
        let server = try TestServer.stream(identity: stage.identity, preamble: { try $0.write(Data(count: 70_000)) })
        let error = try await expectFailure(.badResponse) {
            try await stage.client().connect(host: api, port: server.port) { preamble in
                for _ in 1...70 { _ = try await preamble.read(count: 1000) }
            }
        }
        #expect(error.reason.contains("64 KiB"))
    }

    @Test(.enabled(if: Microsocks.program.isUsable), arguments: ["http", "https", "socks5", "tinyproxy"])
    func eachKindOfProxyIsPassed(kind: String) async throws {
        let (honest, rogue) = try [stage.identity, stage.issuer.issue(for: "127.0.0.1")].map {
            try TestServer.stream(identity: $0) { stream in
                try stream.write("hello")
                try TestStream.echo(stream)
            }
        }.pair
        let login = ("ann", "s3cret")
        let own = try TunnelProxy(identity: kind == "https" ? stage.identity : nil, credentials: login)
        let socks = kind == "socks5" ? try await Microsocks(credentials: login) : nil
        let tiny = kind == "tinyproxy" ? try await Tinyproxy(credentials: login) : nil
        defer { withExtendedLifetime((own, socks, tiny)) {} }
        let address = try socks.map { try url("socks5://127.0.0.1:\($0.port)") } ?? tiny?.url ?? own.url
        func connect(to server: TestServer, as user: String) async throws -> PinnedStream {
            let proxy = try ProxySetting.at(address, userInfo: user)
            return try await stage.client(TransportPolicy(domains: ["127.0.0.1": DomainPolicy(pins: [stage.pin])])) {
                $0.proxy = proxy
            }.connect(to: server, as: "127.0.0.1")
        }
        try await expectFailure(.proxy) { try await connect(to: honest, as: "ann:wrong") }
        #expect(honest.connectionCount == 0)
        try await expectRefusal(.pinMismatch) { try await connect(to: rogue, as: "ann:s3cret") }
        try await rogue.waitUntilIdle()
        #expect(rogue.receivedByteCount == 0)
        let stream = try await connect(to: honest, as: "ann:s3cret")
        #expect(try await stream.read(count: 5) == Data("hello".utf8))
        try await stream.expectEcho(String(repeating: "x", count: 100_000))
    }

    @Test func anUntrustedSecureProxyGetsNoPassword() async throws {
        let proxy = try TunnelProxy(identity: TestAuthority().issue(for: "127.0.0.1"))
        let setting = try ProxySetting.at(proxy.url, userInfo: "ann:s3cret")
        try await expectRefusal(.untrustedChain) {
            try await stage.client { $0.proxy = setting }.connect(host: api, port: 1)
        }
        #expect(proxy.requests.isEmpty)
    }

    @Test func aNewPolicyEndsOnlyTheStreamsThatItRefuses() async throws {
        let (server, client) = (try TestServer.stream(identity: stage.identity), try stage.client())
        let (pinned, free) = (try await client.connect(to: server), try await client.connect(to: server, as: other))
        try client.replacePolicy(.pinning(stage.pin))
        try await pinned.expectEcho()
        let waiting = Task { try await pinned.read() }
        let before = server.receivedByteCount
        try client.replacePolicy(.pinning(.stranger()))
        try await expectRefusal(.pinMismatch) { try await pinned.write("s3cret") }
        #expect(try await expectRefusal(.pinMismatch) { try await waiting.value }.wasUnderWay)
        #expect(server.receivedByteCount == before && server.connectionCount == 2)
        try await free.expectEcho()
    }

    @Test func anIdleStreamIsJudgedAgainWhenItsVerdictEnds() async throws {
        let server = try TestServer.stream(identity: stage.identity)
        let first = Pin(key: stage.identity.key.hash, window: ValidityWindow(notAfter: Date() + 86_400))
        let stream = try await stage.client(.pinning(first, Pin(key: stage.issuer.key.hash))).connect(to: server)
        stage.advanceClock(by: 2 * 86_400)
        try await stream.expectEcho()
        stage.advanceClock(by: 400 * 86_400)
        try await server.waitUntilIdle()
        try await expectRefusal(.expired) { try await stream.read() }
    }

    @Test func droppingAStreamClosesIt() async throws {
        let server = try TestServer.stream(identity: stage.identity)
        try await stage.client().connect(to: server).expectEcho()
        try await server.waitUntilIdle()
        #expect(server.connectionCount == 1)
    }

    @Test func anotherStackCanEnforceTheProtocolRules() throws {
        let evaluator = TrustEvaluator(policy: TransportPolicy(), roots: TrustRoots([stage.root.certificate]))
        let cases: [(TLSProtocolVersion, String?, Refusal.Code?)] = [
            (.tls13, "TLS_AES_128_GCM_SHA256", nil), (.tls12, "ECDHE-ECDSA-AES128-GCM-SHA256", nil), (.tls12, nil, nil),
            (.tls12, "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384", nil), (.tls11, nil, .tlsVersion),
            (.tls12, "TLS_RSA_WITH_AES_128_GCM_SHA256", .cipherSuite), (.tls12, "ECDHE-RSA-RC4-SHA", .cipherSuite),
            (.tls12, "", .cipherSuite),
        ]
        for (version, suite, code) in cases {
            let outcome = Result {
                try evaluator.evaluate(stage.identity.chain, for: HostName(api), version: version, cipherSuite: suite)
            }
            if case .failure(let error) = outcome {
                #expect((error as? Refusal)?.code == code && code != nil)
            } else {
                #expect(code == nil)
            }
        }
    }
}

extension Array {
    var pair: (Element, Element) { (self[0], self[1]) }
}
